"""The kernel of `pl.kernel` or `plgpu.kernel` writes to an operand that was passed as an array."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.kinds import Action, Role
from pallas_lint.ir.launches import GPU_KERNEL, PL_KERNEL
from pallas_lint.ir.ops import Effect, Store
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg
from pallas_lint.syntax.walk import last_name, quote


def _is_array(operand: Arg) -> bool:
    """An operand of which nothing is known may be a Ref, unless its parameter is annotated as an array."""
    value = operand.value
    if type(value) is Array and value.source is None:
        return value.is_leaf
    bound = operand.binding
    annotation = bound.node.annotation if bound and isinstance(bound.node, cst.Param) else None
    return annotation is not None and last_name(annotation.annotation) in ("Array", "ndarray")


class KernelWritesToOperand(Rule):
    code, name = "PAL241", "kernel-writes-to-operand"
    spoils = Spoils.WRITES

    def visit_Effect(self, op: Effect) -> None:
        if op.action in (Action.WRITE, Action.UPDATE):
            self.visit_Store(op)

    def visit_Store(self, op: Store | Effect) -> None:
        buffer = op.ref.buffer
        launch = buffer.launch
        if buffer.role is not Role.INPUT or launch is None or launch.kind not in (PL_KERNEL, GPU_KERNEL):
            return
        if _is_array(buffer.origin):
            self.report(
                op.node,
                f"This writes to `{buffer.name}`, but {quote(buffer.origin.node, 'its operand')} is passed to "
                f"`{launch.kind}` as an array, so {self.jax} raises ValueError; "
                "write to an output, or pass `jax.new_ref(...)` to update the operand in place",
                dedupe_key=(launch.node, buffer.origin.node),
            )
