from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.records.grid_sizes import named, size_node
from pallas_lint.model.analyses import steps
from pallas_lint.model.analyses.extents import Access, access_overrun, rounding_axis, verb
from pallas_lint.model.events import Load


class GridRoundsUp(Rule):
    code, name = "PAL106", "grid-rounds-up"

    def visit_Load(self, event: Load) -> None:
        if self.strict:
            self.visit_Store(event)

    def visit_Store(self, event: Access) -> None:
        found = access_overrun(event)
        axis = found and rounding_axis(event, found)
        if not found or not axis:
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
