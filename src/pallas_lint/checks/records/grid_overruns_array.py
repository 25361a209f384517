from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.records.grid_sizes import quotient_plus_one, round_up, size_node
from pallas_lint.model import steps
from pallas_lint.model.algebra import axes, show
from pallas_lint.model.events import Launched
from pallas_lint.model.footprints import Overrun, block_overrun
from pallas_lint.model.symbols import of
from pallas_lint.model.traced import Buffer


class GridOverrunsArray(Rule):
    code, name = "PAL105", "grid-overruns-array"

    def visit_Launched(self, event: Launched) -> None:
        for buffer in event.owner.with_role("output") + event.owner.with_role("input"):
            if found := block_overrun(event, buffer):
                self._report(event, buffer, found)

    def _report(self, event: Launched, buffer: Buffer, found: Overrun) -> None:
        facts, run = event.facts, found.run
        start = steps.at(run.first, found.step, facts)
        condition = (
            f"When {show(found.when.divisor)} divides {show(found.when.dividend)}, the" if found.when.divisor else "The"
        )
        problem = (
            f"{condition} block of `{buffer.name}` {steps.show_step(found.step, facts)} starts at {show(start)} in "
            f"dimension {found.dim}, which has only {show(run.extent)} elements"
        )
        grid = steps.grid_axes(event, event.owner)
        moving = axes(run.start)
        if len(moving) == 1 and moving[0] in grid and run.start == of(moving[0]) * run.length:
            axis = moving[0]
            node = size_node(*grid[axis])
            advice = f"give grid axis {grid[axis][1]} `pl.cdiv({show(run.extent)}, {show(run.size)})` steps"
            if quotient_plus_one(node) and facts.equal(axis.count, run.limit // run.length + 1):
                # Only the step that lies outside goes, but other code may count on the number of steps.
                self.report(node, f"{problem}; {advice}", fix=round_up(node, safe=False), once=node)
            else:
                related = [(run.node, "this index follows the axis")] if run.node else []
                self.report(node, f"{problem}; {advice}, or correct the index map", related=related, once=event.node)
        elif run.node:
            self.report(run.node, f"{problem}; keep the index map's result below the number of blocks", once=event.node)
