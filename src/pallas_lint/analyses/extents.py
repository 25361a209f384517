"""The part of an array that a block or an access touches at each step, and whether it passes the array's end."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from pallas_lint.analyses import steps
from pallas_lint.analyses.boxes import Interval, view_runs
from pallas_lint.analyses.steps import Excess, Step
from pallas_lint.ir.kinds import Action, BlockKind, IndexKind
from pallas_lint.ir.launches import BlockMapping
from pallas_lint.ir.ops import Effect, Launched, Load, Op, Store, remembered
from pallas_lint.ir.traced import Buffer, Indexing, Ref
from pallas_lint.settings import TRITON
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Axis, Size, SymExpr, attribute, cdiv, of, symbol

Access = Load | Store | Effect


def block_runs(window: BlockMapping, constraints: Constraints) -> list[Interval] | None:
    """Where a BlockSpec's block lies in its array, one interval for each dimension. The path must have ended."""
    if window not in constraints.answers:
        constraints.answers[window] = _block_runs(window, constraints)
    runs: list[Interval] | None = constraints.answers[window]
    return runs


def _block_runs(window: BlockMapping, constraints: Constraints) -> list[Interval] | None:
    shape = constraints.expand(window.array)
    if window.block is None or window.indices is None or type(shape) is not tuple:
        return None
    if not len(shape) == len(window.block) == len(window.indices) or (window.spec and window.spec.arg("indexing_mode")):
        return None
    runs = []
    for place, (dim, index, extent) in enumerate(zip(window.block, window.indices, shape, strict=True)):
        node = window.results[place].node if window.results else window.site.node
        size = _divisor(window, place, constraints) if dim.kind is BlockKind.UNKNOWN else dim.size
        if size is None or dim.kind is BlockKind.OTHER:
            runs.append(Interval(None, None, extent, node=node))
        else:
            start = index if dim.kind is BlockKind.ELEMENT else index * size
            runs.append(Interval(constraints.resolve(start), constraints.resolve(size), extent, node=node))
    return runs


def _divisor(window: BlockMapping, place: int, constraints: Constraints) -> Size | None:
    """A block's entry that unknown code gave is a plain size after all, if the grid divides by it."""
    entry: Size = constraints.resolve(constraints.expand(window.spec and window.spec.get("block_shape"))[place])
    counts = [axis.count for axis in algebra.axes(*window.indices or ())]
    return entry if any(q.args[1] == entry for count in counts for q in steps.quotients(count)) else None


def view_of(op: Access) -> Ref:
    return op.ref if isinstance(op, Effect) else op.view


class Overrun(NamedTuple):
    dim: int
    run: Interval
    step: Step
    when: Excess
    is_before: bool = False  # It begins before the start, and does not pass the end.

    def proviso(self, constraints: Constraints) -> str:
        """For messages: empty if it happens even where each symbolic axis has a single step."""
        step, run = self.step, self.run
        counts = {axis: constraints.resolve(axis.count) for axis in step}
        is_wide = type(run.size) is int and run.size > 1
        assumed = [
            axis
            for axis, count in counts.items()
            if type(count) is SymExpr and (step[axis] == 1 or (count == run.limit and is_wide))
        ]
        return steps.proviso(assumed, constraints)


def overrun(
    run: Interval, reach: Size, conditions: list[Condition], grid: list[Axis], constraints: Constraints
) -> tuple[Step, Excess] | None:
    """A step at which the conditions hold and element `reach` of the run lies past the end."""
    if (axis := walking_axis(run)) and (axis.count == run.limit // run.length):
        return None  # The usual case.
    if axis and reach == 0 and constraints.resolve(axis.count) == cdiv(run.limit, run.length):
        return None  # Each of these steps starts inside, however few they are.
    if type(run.limit) is SymExpr:
        counts = (constraints.resolve(axis.count) for axis in steps.axes_behind(run.first))
        if algebra.atoms(run.limit).isdisjoint(algebra.atoms(run.first, reach, *counts)):
            return None  # Nothing ties the dimension's size to the steps.
    beyond = run.first + reach - run.limit
    positive = [run.size or 1, run.limit]
    # A dimension that is itself the length of a grid axis is at least 2, as that axis has a second step.
    is_count = any(axis.count == run.limit and steps.has_second_step(axis, constraints) for axis in grid)
    atom = run.limit.atom if is_count and type(run.limit) is SymExpr else None
    several = {atom: run.limit + 1} if atom and type(run.size) is int and run.size > 1 else {}

    def passing(candidates: Iterator[Step] | list[Step]) -> Iterator[tuple[Step, Excess]]:
        for step in candidates:
            if when := steps.excess(
                algebra.substitute(steps.at(beyond, step, constraints), several), constraints, positive
            ):
                yield step, when

    own = steps.axes_behind(beyond)
    if steps.is_linear(beyond) and not any(passing(steps.telling_steps(own, constraints, grid))):
        return None
    axes = steps.axes_behind(beyond, *conditions)
    every = steps.known_steps(axes, constraints)
    found = passing(steps.telling_steps(axes, constraints, grid) if every is None else every)
    reached = [(step, when) for step, when in found if steps.holds_at(conditions, step, constraints)]
    if not reached:
        return None
    step, when = min(reached, key=lambda pair: pair[1].divisor is not None)
    return {axis: step[axis] for axis in own}, when


def underrun(
    run: Interval, reach: Size, conditions: list[Condition], constraints: Constraints
) -> tuple[Step, Excess] | None:
    """The first step, if the conditions hold there and element `reach` of the run lies before the start."""
    if run.start == 0 or constraints.bounds(run.first)[0] >= 0 or walking_axis(run):
        return None
    origin: Step = dict.fromkeys(steps.axes_behind(run.first, *conditions), 0)
    is_before = steps.is_negative(steps.at(run.first + reach, origin, constraints), constraints, [run.length])
    return (origin, Excess()) if is_before and steps.holds_at(conditions, origin, constraints) else None


def _by_total_size(runs: list[Interval], view: Ref) -> list[Interval]:
    """If the steps are counted from `x.size` and one index is given, that size stands for the dimension."""
    dims = view.buffer.dims
    if len(runs) != 1 or type(dims) is not SymExpr or runs[0].start is None:
        return runs
    totals = [symbol("prod", dims, kind="int")]
    if dims.atom and dims.op == ".":
        totals.append(attribute(dims.atom.args[0], "size"))
    counted = algebra.atoms(*(axis.count for axis in algebra.axes(runs[0].start)))
    return [runs[0]._replace(extent=total) for total in totals if total.atom in counted][:1] or runs


@remembered  # Three rules ask in turn.
def access_overrun(op: Access) -> Overrun | None:
    """How a load, a store or a copy leaves its Ref, if no mask or condition may keep it from that."""
    view, constraints = view_of(op), op.constraints
    if not any(
        isinstance(s, Indexing) and any(p.kind in (IndexKind.DS, IndexKind.INT, IndexKind.ARRAY) for p in s.picks)
        for s in view.steps
    ):
        return None
    if isinstance(op, Effect):
        # The GPU's copy engine clips what lies outside, and other functions take masks or indices of their own.
        if op.action is Action.SYNC or not (op.via.startswith("pltpu.") and op.via.endswith("copy")):
            return None
    elif op.masked or (isinstance(op, Load) and not op.result.used):
        return None
    if not op.in_kernel or not view.buffer.is_leaf or view.buffer.transforms != ():
        return None
    for dim, run in enumerate(_by_total_size(view_runs(view, constraints) or [], view)):
        if run.node is None or run.clipped or not run.is_exact:
            continue
        if isinstance(run.start, int) and isinstance(room := run.limit - run.start - run.length, int) and room >= 0:
            continue
        conditions = steps.guards(op)
        if conditions is None:
            return None
        past = overrun(run, run.length - 1, conditions, list(steps.grid_axes(op)), constraints)
        is_traced_slice = run.size != 1 and algebra.axes(run.start)  # A negative integer may count from the back.
        if found := past or (is_traced_slice and underrun(run, 0, conditions, constraints)):
            return Overrun(dim, run, *found, past is None)
    return None


def walking_axis(run: Interval) -> Axis | None:
    """The axis that goes through the dimension from its start, one run at each step."""
    axes = algebra.axes(run.start)
    return axes[0] if len(axes) == 1 and run.is_exact and run.start == of(axes[0]) * run.length else None


def ragged_axis(run: Interval, constraints: Constraints) -> Axis | None:
    """The walking axis, if it rounds up so that its last run may be only partly inside."""
    axis = walking_axis(run)
    rounds_up = axis and constraints.equal(axis.count, cdiv(run.limit, run.length))
    return axis if rounds_up and steps.may_be_ragged(run.limit, run.length, constraints) else None


def verb(op: Op) -> str:
    return "copies" if isinstance(op, Effect) else "reads" if isinstance(op, Load) else "writes"


def block_overrun(op: Launched, buffer: Buffer) -> Overrun | None:
    """How a step of a launch or pipeline gets a block that lies wholly outside its array."""
    constraints, conditions = op.constraints, steps.guards(op)
    runs = block_runs(buffer.window, constraints) if buffer.window and conditions is not None else None
    grid = list(steps.grid_axes(op, op.owner))
    ways = [conditions]
    if op.body.backend == TRITON:  # Nothing is copied, so only an access that is made does harm.
        ways = [steps.guards(each) for each in buffer.log if isinstance(each, Load | Store) and not each.masked]
    for dim, run in enumerate(runs or ()):
        for way in ways if run.start != 0 and run.is_exact else ():
            if way is None:
                continue
            if found := overrun(run, 0, way, grid, constraints) or underrun(run, run.length - 1, way, constraints):
                return Overrun(dim, run, *found)
    return None


def rounding_axis(op: Access, found: Overrun) -> Axis | None:
    """The grid axis to blame, if an access passes the end only because the grid's size was rounded up."""
    axis, grid = ragged_axis(found.run, op.constraints), steps.grid_axes(op)
    if axis is None or axis not in grid:
        return None
    launch, place = grid[axis]
    return None if isinstance(launch.grid_items[place].origin().node, cst.Integer) else axis
