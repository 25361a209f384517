from __future__ import annotations

import libcst as cst

from pallas_lint.analyses import steps
from pallas_lint.analyses.extents import Access, access_overrun, rounding_axis, verb, view_of
from pallas_lint.checks.base import Context, Rule
from pallas_lint.checks.grids.grid_sizes import named, size_node
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Load
from pallas_lint.symbolic.symbols import SymExpr


def _functions(op: Access) -> list[cst.CSTNode | None]:
    """The functions that are running, innermost first."""
    return [frame.function.node for frame in op.frames] or [None]


class GridRoundsUp(Rule):
    code, name = "PAL106", "grid-rounds-up"
    stage = Stage.ACCESSING

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._guarded: set[tuple[cst.CSTNode, cst.CSTNode | None]] = set()

    def _note_guard(self, op: Access) -> None:
        """If an access is fine for unknown sizes, the functions that lead to it may rely on their caller's check."""
        launch = op.trace.launch
        if launch and SymExpr in map(type, launch.grid or ()) and view_of(op).steps:
            self._guarded.update((op.node, function) for function in _functions(op)[:-1])

    def visit_Load(self, op: Load) -> None:
        if self.strict:
            self.visit_Store(op)

    def visit_Store(self, op: Access) -> None:
        found = access_overrun(op)
        axis = found and rounding_axis(op, found)
        if not found or not axis:
            self._note_guard(op)
            return
        is_guarded = (op.node, _functions(op)[-1]) in self._guarded
        if found.when.divisor and is_guarded:
            return
        size, extent = named(found.run.size, "the block size"), named(found.run.extent, "the dimension")
        condition = f"unless {size} divides {extent}" if found.when.divisor else f"as {size} does not divide {extent}"
        grid = size_node(*steps.grid_axes(op)[axis])
        self.report(
            found.run.node or op.node,
            f"The grid rounds up, so its last step {verb(op)} a whole block that passes the end of "
            f"`{op.ref.name}`, {condition}; use a BlockSpec, pad the array, or mask or shorten the last step",
            related=[(grid, "the grid rounds up here")],
            dedupe_key=grid,
        )

    visit_Effect = visit_Store
