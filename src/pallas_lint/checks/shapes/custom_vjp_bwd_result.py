"""The backward pass of a `custom_vjp` does not return one fitting cotangent for each argument."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.shapes.described import type_of
from pallas_lint.checks.shapes.unlike import structure
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import counted
from pallas_lint.ir.invalid import BackwardResult
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.shapes import shapes_differ
from pallas_lint.ir.traced import Array, is_float
from pallas_lint.ir.values import is_known_sequence


class CustomVjpBwdResult(Rule):
    code, name = "PAL258", "custom-vjp-bwd-result"
    stage = Stage.TYPING

    def visit_BackwardResult(self, op: BackwardResult) -> None:
        returned, given = op.returned.value, structure(op.returned.value)
        if given is None or not any(op.trace.of_type(Launched)):
            return
        if not is_known_sequence(returned) or len(returned) != len(op.primals):
            self.report(
                op.node,
                f"The backward pass returns {given}, but the function has "
                f"{counted(len(op.primals), 'argument')} outside `nondiff_argnums`, so JAX raises TypeError; return a "
                "tuple with one item for each, and None where there is no gradient",
            )
            return
        for position, (item, primal) in enumerate(zip(op.returned.items(), op.primals, strict=True)):
            a, b = item.value, primal.value
            if type(a) is not Array or type(b) is not Array or not is_float(b) or a.shape is None or b.shape is None:
                continue
            if shapes_differ(op.constraints.resolve(a.shape), op.constraints.resolve(b.shape)):
                self.report(
                    item.node,
                    f"Cotangent {position} of the backward pass is {type_of(a, op)} but its argument is "
                    f"{type_of(b, op)}, so JAX raises an error; return each in its argument's shape and order",
                )
