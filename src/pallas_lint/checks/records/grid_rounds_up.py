from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Context, Rule
from pallas_lint.checks.records.grid_sizes import named, size_node
from pallas_lint.checks.stages import Stage
from pallas_lint.model.analyses import steps
from pallas_lint.model.analyses.extents import Access, access_overrun, rounding_axis, verb, view_of
from pallas_lint.model.events import Load
from pallas_lint.model.symbolic.symbols import Unknown


def _functions(event: Access) -> list[cst.CSTNode | None]:
    """The functions that are running, innermost first."""
    return [frame.function.node for frame in event.frames] or [None]


class GridRoundsUp(Rule):
    code, name = "PAL106", "grid-rounds-up"
    stage = Stage.ACCESSING

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._guarded: set[tuple[cst.CSTNode, cst.CSTNode | None]] = set()

    def _note_guard(self, event: Access) -> None:
        """If an access is fine for unknown sizes, the functions that lead to it may rely on their caller's check."""
        launch = event.trace.launch
        if launch and Unknown in map(type, launch.grid or ()) and view_of(event).steps:
            self._guarded.update((event.node, function) for function in _functions(event)[:-1])

    def visit_Load(self, event: Load) -> None:
        if self.strict:
            self.visit_Store(event)

    def visit_Store(self, event: Access) -> None:
        found = access_overrun(event)
        axis = found and rounding_axis(event, found)
        if not found or not axis:
            self._note_guard(event)
            return
        is_guarded = (event.node, _functions(event)[-1]) in self._guarded
        if found.when.divisor and is_guarded:
            return
        size, extent = named(found.run.size, "the block size"), named(found.run.extent, "the dimension")
        condition = f"unless {size} divides {extent}" if found.when.divisor else f"as {size} does not divide {extent}"
        grid = size_node(*steps.grid_axes(event)[axis])
        self.report(
            found.run.node or event.node,
            f"The grid rounds up, so its last step {verb(event)} a whole block that passes the end of "
            f"`{event.ref.name}`, {condition}; use a BlockSpec, pad the array, or mask or shorten the last step",
            related=[(grid, "the grid rounds up here")],
            once=grid,
        )

    visit_Effect = visit_Store
