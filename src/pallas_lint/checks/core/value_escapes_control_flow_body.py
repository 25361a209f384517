"""A value that a traced body computed is used after that body."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.traced_values import quote
from pallas_lint.model.events import Leak
from pallas_lint.model.traced import Array
from pallas_lint.syntax.walk import walk

_ADVICE = {
    "when": "choose the value with `jnp.where` or `lax.cond`, or store it in a scratch Ref",
    "loop": "make it the loop's carry, or store it in a scratch Ref",
    "scoped": "return it from the body, as `pl.run_scoped` gives back what that returns",
}


def _way_out(event: Leak) -> cst.CSTNode:
    """The `nonlocal` that lets the value out, or else where the body computes it."""
    frame = event.value.event.frame if event.value.event else None
    name = event.node.value if isinstance(event.node, cst.Name) else None
    while frame is not None and frame is not event.frame:
        for part in walk(frame.function.node, skip=(cst.FunctionDef,)):
            if isinstance(part, cst.Nonlocal) and any(item.name.value == name for item in part.names):
                return part
        frame = frame.caller
    return event.value.node


class ValueEscapesControlFlowBody(Rule):
    code, name = "PAL228", "value-escapes-control-flow-body"

    def visit_Leak(self, event: Leak) -> None:
        body = event.body
        if body.kind not in _ADVICE or not event.in_kernel:
            return
        if body.name == "pl.when" and type(body.condition) is not Array:  # A Python bool just calls the body.
            return
        self.report(
            _way_out(event),
            f"A value computed in the body of `{body.name}` is used after it, as {quote(event.node, 'an operand')}, "
            f"but it exists only while that body is traced, so JAX fails; {_ADVICE[body.kind]}",
            related=[(event.node, "used here")],
            once=body.node,
        )
