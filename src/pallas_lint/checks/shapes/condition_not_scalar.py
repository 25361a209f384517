"""Traced control flow gets an array with axes as its condition."""

from __future__ import annotations

from pallas_lint.checks.shapes.base import ShapeRule, is_near_a_launch
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array

_CONDITIONS = {"pl.when": "condition", "lax.cond": "pred", "lax.switch": "index"}


class ConditionNotScalar(ShapeRule):
    code, name = "PAL248", "condition-not-scalar"
    calls = _CONDITIONS

    def visit_Call(self, call: Call) -> None:
        given = call.args.arg(_CONDITIONS[call.name], 0)
        if given and type(array := given.value) is Array and array.shape and is_near_a_launch(call):
            advice = "reduce it with `jnp.any` or `jnp.all`, or select elements with `jnp.where`"
            advice = "index its one element" if array.size == 1 else advice
            self.refuse(call, [given], f"but `{call.name}` needs a scalar", advice, at=given.node)
