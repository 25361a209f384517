"""The body of a traced loop gives back a carry of another structure, shape or dtype than it got."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.shapes.base import is_near_a_launch
from pallas_lint.checks.shapes.unlike import first_difference
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import Carry

_ADVICE = {
    "structure": "return the next carry, in the structure of the first",
    "shape": "start the loop with an array of the shape that the body returns",
    "dtype": "start the loop with the dtype that the body returns, or convert the result with `.astype`",
}


class LoopCarryMismatch(Rule):
    code, name = "PAL243", "loop-carry-mismatch"
    spoils = Spoils.WRITES

    def visit_Carry(self, op: Carry) -> None:
        if op.after.value is None and op.name == "pl.loop":  # That is PAL227.
            return
        if (found := first_difference(op.before, op.after.value, op)) and is_near_a_launch(op):
            self.report(
                op.node,
                f"The carry of `{op.name}` enters the body as {found.first} and leaves it as {found.second}, so JAX "
                f"raises TypeError; {_ADVICE[found.aspect]}",
            )
