"""A kernel returns its result and does not write it."""

from __future__ import annotations

from functools import partial

from pallas_lint.checks.base import Rule
from pallas_lint.checks.returned_values import is_output_itself, is_something, only_output, write_instead
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import GPU_KERNEL
from pallas_lint.ir.ops import Load, Return
from pallas_lint.syntax.walk import quote


class KernelReturnsValue(Rule):
    code, name = "PAL201", "kernel-returns-value"
    spoils = Spoils.WRITES

    def visit_Return(self, op: Return) -> None:
        launch = op.owner
        if op.caller != "kernel" or launch is None or not is_something(op.value.value):
            return
        outcome = "and JAX raises ValueError unless a kernel returns None"
        if launch.kind == GPU_KERNEL:  # It drops the value, which does harm only if an output goes without.
            outputs = [buffer for buffer in launch.with_role(Role.OUTPUT) if buffer.is_leaf and not buffer.doubts]
            unwritten = [buffer for buffer in outputs if all(type(use) is Load for use in buffer.log)]
            if not unwritten:
                return
            outcome = f"which `plgpu.kernel` drops, so `{unwritten[0].name}` is never written"
        if is_output_itself(op):
            advice = "return nothing, as the launch gives back what the output Refs hold"
        else:
            advice = f"store it in an output Ref, as in `{only_output(op) or 'o_ref'}[...] = ...`"
        self.report(
            op.node,
            f"Kernel `{op.function.name}` returns {quote(op.value.node, 'a value')}, {outcome}; {advice}",
            fix=partial(write_instead, op),
        )
