from __future__ import annotations

import libcst as cst

from pallas_lint.analyses import steps
from pallas_lint.analyses.extents import Access, Overrun, access_overrun, block_overrun, walking_axis
from pallas_lint.checks.base import Rule
from pallas_lint.checks.grids.grid_sizes import named, round_up, size_node, steps_for
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Launched, Op
from pallas_lint.syntax.quotients import quotient_plus_one


def _problem(op: Op, what: str, found: Overrun) -> str:
    when, run = found.when, found.run
    condition = f"{named(when.divisor, 'the block size')} divides {named(when.dividend, 'the dimension')}"
    opening = f"When {condition}, the" if when.divisor else "The"
    start = steps.at(run.first, found.step, op.constraints)
    place = f"at {start}" if isinstance(start, int) else "outside the array"
    return (
        f"{opening} {what} {steps.show_step(found.step, op.constraints)} starts {place} in dimension {found.dim}, "
        f"whose size is {named(run.extent, 'only known at run time')}{found.proviso(op.constraints)}"
    )


def _in_helper(launch: Launch, place: int) -> cst.CSTNode | None:
    """The expression for an axis's size, if a helper holds it. Other code may use that helper too."""
    return launch.grid_sources.get(place)


class GridOverrunsArray(Rule):
    code, name = "PAL105", "grid-overruns-array"
    stage = Stage.ACCESSING
    spoils = Spoils.WRITES

    def visit_Launched(self, op: Launched) -> None:
        constraints = op.constraints
        for buffer in op.owner.with_role(Role.OUTPUT) + op.owner.with_role(Role.INPUT):
            found = block_overrun(op, buffer)
            if found is None or found.run.node is None:
                continue
            run, grid, axis = found.run, steps.grid_axes(op, op.owner), walking_axis(found.run)
            problem = _problem(op, f"block of `{buffer.name}`", found)
            if axis is None or axis not in grid:
                advice = "keep the index map's result from 0 up to the last block"
                self.report(found.run.node, f"{problem}; {advice}", dedupe_key=op.node, about=buffer)
                continue
            node, helper = size_node(*grid[axis]), _in_helper(*grid[axis])
            if constraints.equal(run.limit, run.length) and not quotient_plus_one(helper or node):
                advice = "one block spans that dimension, so return 0 for it"
                self.report(found.run.node, f"{problem}; {advice}", dedupe_key=op.node, about=buffer)
                continue
            advice = f"give grid axis {grid[axis][1]} {steps_for(run)}"
            if quotient_plus_one(helper or node) and constraints.equal(axis.count, run.limit // run.length + 1):
                fix = round_up(helper or node, op, axis)
                self.report(helper or node, f"{problem}; {advice}", fix=fix, dedupe_key=helper or node, about=buffer)
            else:
                related = [(found.run.node, "this index follows the axis")]
                self.report(
                    node,
                    f"{problem}; {advice}, or correct the index map",
                    related=related,
                    dedupe_key=op.node,
                    about=buffer,
                )

    def visit_Load(self, op: Access) -> None:
        """A kernel that cuts its own blocks, under a grid of `n // b + 1`."""
        found = access_overrun(op)
        axis = found and walking_axis(found.run)
        if found is None or axis is None or axis not in (grid := steps.grid_axes(op)):
            return
        run, constraints, node = found.run, op.constraints, size_node(*grid[axis])
        helper = _in_helper(*grid[axis])
        node = helper or node
        when = steps.excess(steps.at(run.first - run.limit, found.step, constraints), constraints, [run.length])
        if when and quotient_plus_one(node) and constraints.equal(axis.count, run.limit // run.length + 1):
            divides = constraints.divides(run.length, run.limit)
            self.report(
                node,
                f"{_problem(op, f'slice of `{op.ref.name}`', found._replace(when=when))}; give the axis "
                f"{steps_for(run)}"
                f"{'' if divides else ', and mask or shorten the last'}",
                related=[(op.node, "sliced here")],
                fix=round_up(node) if divides else None,
                dedupe_key=node,
            )

    visit_Store = visit_Effect = visit_Load
