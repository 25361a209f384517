"""A value that a traced body computed is used after that body."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.ops import Leak
from pallas_lint.ir.traced import Array
from pallas_lint.syntax.walk import quote, walk

_ADVICE = {
    RegionKind.WHEN: "choose the value with `jnp.where` or `lax.cond`, or store it in a scratch Ref",
    RegionKind.LOOP: "make it the loop's carry, or store it in a scratch Ref",
    RegionKind.SCOPED: "return it from the body, as `pl.run_scoped` gives back what that returns",
}


def _way_out(op: Leak) -> cst.CSTNode:
    """The `nonlocal` that lets the value out, or else where the body computes it."""
    frame = op.value.op.frame if op.value.op else None
    name = op.node.value if isinstance(op.node, cst.Name) else None
    while frame is not None and frame is not op.frame:
        for part in walk(frame.function.node, skip=(cst.FunctionDef,)):
            if isinstance(part, cst.Nonlocal) and any(item.name.value == name for item in part.names):
                return part
        frame = frame.caller
    return op.value.node


class ValueEscapesControlFlowBody(Rule):
    code, name = "PAL228", "value-escapes-control-flow-body"

    def visit_Leak(self, op: Leak) -> None:
        body = op.body
        if body.kind not in _ADVICE or not op.in_kernel:
            return
        if body.name == "pl.when" and type(body.condition) is not Array:  # A Python bool just calls the body.
            return
        self.report(
            _way_out(op),
            f"A value computed in the body of `{body.name}` is used after it, as {quote(op.node, 'an operand')}, "
            f"but it exists only while that body is traced, so JAX fails; {_ADVICE[body.kind]}",
            related=[(op.node, "used here")],
            dedupe_key=body.node,
        )
