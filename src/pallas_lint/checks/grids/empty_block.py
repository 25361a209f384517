"""A block has a dimension of size 0, as a rule from a floor division."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.kinds import BlockKind
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import Allocation
from pallas_lint.settings import TRITON
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Size, SymExpr


def _is_fixed(size: Size) -> bool:
    """Whether it is a number, or the lanes of a device that is not named."""
    return isinstance(size, int) or (size.atom is not None and size.op == "." and size.atom.args[1] == "num_lanes")


def _divisor_that_may_empty(size: Size, constraints: Constraints) -> SymExpr | None:
    """The parameter `p` if the size is `n // p`, perhaps divided further, for a fixed `n` and an unchecked `p`."""
    while type(size) is SymExpr and size.atom and size.op == "//":
        size, divisor = size.atom.args
        if _is_fixed(size) and type(divisor) is SymExpr and divisor.op == "name":
            is_checked = divisor in constraints.vetted or constraints.divides(divisor, size)
            return None if is_checked or constraints.less(size, divisor) is False else divisor
    return None


class EmptyBlock(Rule):
    code, name = "PAL272", "empty-block"
    stage = Stage.DECLARING
    spoils = Spoils.WRITES

    def visit_Allocation(self, op: Allocation) -> None:
        window, constraints = op.buffer.window, op.constraints
        shape = window.spec.arg("block_shape") if window and window.spec else None
        if window is None or shape is None:
            return
        if op.buffer.launch and op.buffer.launch.kind == PALLAS_CALL and op.trace.backend != TRITON:
            return  # A TPU's lowering takes it.
        for position, dim in enumerate(window.block or ()):
            if dim.kind is not BlockKind.BLOCKED or dim.size is None:
                continue
            size, subject = constraints.resolve(dim.size), f"Dimension {position} of the block for `{op.buffer.name}`"
            advice = "round up with `pl.cdiv`, or divide a larger block"
            if size == 0:
                return self.report(shape.node, f"{subject} has size 0, so JAX raises an error; {advice}")
            if self.strict and (divisor := _divisor_that_may_empty(size, constraints)):
                claim = f"is a fixed number divided by `{show(divisor)}`, so for a large one it is 0 and JAX raises"
                return self.report(shape.node, f"{subject} {claim}; {advice}")
