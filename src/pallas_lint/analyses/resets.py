"""Whether an accumulator is reset at the steps where its sum begins, and at no others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from pallas_lint.analyses import steps
from pallas_lint.analyses.accumulators import accumulates, index_terms, reads, restarts_when, varies_with
from pallas_lint.analyses.boxes import box_of
from pallas_lint.ir.kinds import RegionKind, Role
from pallas_lint.ir.ops import Effect, Launched, Load, Store
from pallas_lint.ir.traced import Array, Buffer
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Axis


class Reset(NamedTuple):
    node: cst.CSTNode  # What decides when it happens.
    conditions: list[Condition]


class BadReset(NamedTuple):
    """The reset happens again along `axis`, which is summed over.

    If `missed`, it does not happen for the later blocks along `axis`, or with None, at the very first step.
    """

    node: cst.CSTNode
    axis: Axis | None
    missed: bool
    summed: list[Axis]


def _runs_at(store: Store, step: steps.Step) -> bool | None:
    conditions = steps.guards(store)
    return None if conditions is None else steps.holds_at(conditions, step, store.constraints)


def _sinks(op: Launched, buffer: Buffer, sums: list[Store]) -> list[Store] | None:
    """The stores that carry the sum to an output. None if it is also kept in some other way."""
    others = [s for s in op.body.of_type(Store) if s.ref.buffer is not buffer and reads(s, buffer)]
    if buffer.role is Role.OUTPUT:
        return None if others else sums
    blocks = [store.ref.buffer for store in others]
    if not all(block.role is Role.OUTPUT and block.launch is op.owner for block in blocks):
        return None
    return None if any(reads(store, store.ref.buffer) for store in others) else others


def _told_apart(sinks: list[Store]) -> set[Axis] | None:
    """The axes that choose where the sum goes. None if more may."""
    terms = [term for store in sinks for term in index_terms(store.view)]
    windows = [store.ref.buffer.window for store in sinks]
    known = all(window and (window.indices is not None or window.whole) for window in windows)
    return set(algebra.axes(*terms)) if known and None not in terms and algebra.is_exact(*terms) else None


def _reaches_output(sinks: list[Store], axis: Axis, grid: tuple[Axis, ...]) -> bool:
    """Whether the sum is still written out at the last step of the axis."""
    corners = (step | {axis: axis.count - 1} for step in algebra.corners(grid))
    return any(_runs_at(store, step) for step in corners for store in sinks)


def _resets_and_sums(buffer: Buffer) -> tuple[list[Reset], list[Store]]:
    """The stores that start the buffer, or one fixed part of it, afresh, then those that add to it.

    Both are empty if it is used in another way.
    """
    stores = [store for store in buffer.log if isinstance(store, Store)]
    if not stores or any(isinstance(each, Effect) for each in buffer.log) or len(stores) == len(buffer.log):
        return [], []
    boxes = [box_of(store.view, store.constraints) for store in stores]
    places = {tuple([run[:2] for run in box.intervals if not run.is_whole]) for box in boxes}
    is_fixed = all(type(number) is int for place in places for span in place for number in span)
    if len(places) > 1 or not is_fixed or any(box.is_partial for box in boxes) or any(store.masked for store in stores):
        return [], []
    resets: list[Reset] = []
    sums: list[Store] = []
    for store in stores:
        conditions = steps.guards(store)
        if accumulates(store, buffer):
            sums.append(store)
        elif sums or conditions is None:
            return [], []
        elif not reads(store, buffer):
            resets.append(
                Reset(next((r.node for r in store.regions if r.kind is RegionKind.WHEN), store.node), conditions)
            )
        elif choice := restarts_when(store, buffer):
            resets.append(Reset(choice[0].node, [*conditions, choice[1]]))
            sums.append(store)
        else:
            return [], []
    return resets, sums


def _starts_block(buffer: Buffer, step: steps.Step, constraints: Constraints) -> bool:
    """Whether a step next to the first one is the first to get its block of an output."""
    indices = (buffer.window and buffer.window.indices) or ()
    origin: steps.Step = dict.fromkeys(step, 0)
    return any(
        constraints.equal(steps.at(index, origin, constraints) + 1, steps.at(index, step, constraints))
        for index in indices
    )


def bad_resets(op: Launched, buffer: Buffer) -> Iterator[BadReset]:
    """Judged at the grid's first step, and at the second step of each axis."""
    grid, constraints = op.owner.axes, op.constraints
    resets, sums = _resets_and_sums(buffer)
    sinks = _sinks(op, buffer, sums) if resets and sums else None
    apart = _told_apart(sinks) if sinks else None
    if sinks is None or apart is None:
        return
    origin: steps.Step = dict.fromkeys(grid, 0)
    seconds = {axis: origin | {axis: 1} for axis in grid if steps.has_second_step(axis, constraints)}
    varying = {axis for store in sums for axis in varies_with(store)}
    summed = [axis for axis in seconds if axis in varying - apart and _reaches_output(sinks, axis, grid)]

    def adds(step: steps.Step) -> bool:
        return any(_runs_at(store, step) for store in sums)

    for axis in summed if adds(origin) else ():
        repeated = (reset for reset in resets if steps.holds_at(reset.conditions, seconds[axis], constraints))
        yield from (BadReset(reset.node, axis, False, summed) for reset in repeated)
    blocks = [(axis, step) for axis, step in seconds.items() if _starts_block(buffer, step, constraints)]
    for first, step in [(None, origin), *blocks]:
        if adds(step) and all(steps.holds_at(reset.conditions, step, constraints) is False for reset in resets):
            yield BadReset(resets[0].node, first, True, summed)


def reset_on_every_turn(buffer: Buffer) -> Reset | None:
    """A reset inside the loop that adds to the buffer, if the loop does nothing else with the sum."""
    resets, sums = _resets_and_sums(buffer)
    loop = sums[0].region if len(resets) == len(sums) == 1 else None
    if loop is None or loop.kind is not RegionKind.LOOP or loop.is_python or len(loop.axes) != 1:
        return None
    (axis,), inside = loop.axes, [op for op in buffer.log if loop in op.regions]
    loads = [op.result for op in inside if type(op) is Load]
    if len(inside) != 3 or len(loads) != 1 or any(op.region is not loop for op in inside):
        return None
    if buffer.role is not Role.OUTPUT and inside[-1] is buffer.log[-1]:
        return None
    stores = (op for op in sums[0].trace.of_type(Store) if op is not sums[0])
    values = [*(store.value.value for store in stores), *(carried.following for carried in loop.carries)]
    if any(type(value) is Array and loads[0] in value.ancestors() for value in values):
        return None
    is_summed = axis in varies_with(sums[0]) and steps.has_second_step(axis, sums[0].constraints)
    return Reset(inside[0].node, []) if is_summed else None
