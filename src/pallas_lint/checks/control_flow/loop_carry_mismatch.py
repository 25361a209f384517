"""The body of a traced loop gives back a carry of another structure, shape or dtype than it got."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.wording import counted
from pallas_lint.ir.ops import Carry
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Value, has_known_length
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.constraints import Constraints

_SAME_STRUCTURE = "return the next carry, in the structure of the first"


def _structure(value: Value) -> str | None:
    """In words, if it is known."""
    if type(value) in (tuple, list):
        return counted(len(value), "value") if has_known_length(value) else None
    is_one = type(value) in (int, float, bool) or (type(value) is Array and value.is_leaf)
    return "None" if value is None else "an array" if is_one else None


def _difference(before: Value, after: Value, constraints: Constraints) -> tuple[str, str, str] | None:
    """What the carry was, what it becomes, and the advice."""
    old, new = _structure(before), _structure(after)
    if old is None or new is None:
        return None
    if old != new:
        return old, new, _SAME_STRUCTURE
    if isinstance(before, (tuple, list)) and isinstance(after, (tuple, list)):
        return next(filter(None, (_difference(*pair, constraints) for pair in zip(before, after, strict=True))), None)
    if type(before) is not Array or type(after) is not Array:
        return None
    if before.shape is not None and after.shape and constraints.differ(before.shape, after.shape):
        shapes = [f"shape {show(constraints.resolve(each))}" for each in (before.shape, after.shape)]
        return shapes[0], shapes[1], "start the loop with an array of the shape that the body returns"
    first, second = before.known_dtype, after.known_dtype
    if first and second and first != second and not after.weak and max(first.bits, second.bits) <= 32:
        return str(first), str(second), f"start the loop with {second}, or convert the result with `.astype`"
    return None


class LoopCarryMismatch(Rule):
    code, name = "PAL243", "loop-carry-mismatch"
    spoils = Spoils.WRITES

    def visit_Carry(self, op: Carry) -> None:
        # For `pl.loop` a missing result is PAL227. In a partial trace, a branch that returns may have been passed over.
        if not op.in_kernel or (op.after.value is None and op.name == "pl.loop"):
            return
        if found := _difference(op.before, op.after.value, op.constraints):
            old, new, advice = found
            self.report(
                op.node,
                f"The carry of `{op.name}` enters the body as {old} and leaves it as {new}, so JAX raises "
                f"TypeError; {advice}",
            )
