"""Whether an accumulator is reset at the steps where its sum begins, and at no others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pallas_lint.model import algebra, steps
from pallas_lint.model.accumulators import accumulates, index_terms, reads, varies_with, writes
from pallas_lint.model.events import Effect, Launched, Store
from pallas_lint.model.symbols import Axis, Size
from pallas_lint.model.traced import Buffer


class BadReset(NamedTuple):
    """`store` runs again along `axis`, which the sum runs over; or, if `missed`, skips the later blocks along it."""

    store: Store
    axis: Axis
    missed: bool
    summed: list[Axis]


def _runs_at(store: Store, step: steps.Step) -> bool | None:
    conditions = steps.guards(store)
    return None if conditions is None else steps.holds_at(conditions, step, store.facts)


def _sinks(event: Launched, buffer: Buffer, sums: list[Store]) -> list[Store] | None:
    """The stores that carry the sum to an output. None if it is also kept in some other way."""
    others = [s for s in event.body.of_type(Store) if s.ref.buffer is not buffer and reads(s, buffer)]
    if buffer.role == "output":
        return None if others else sums
    blocks = [store.ref.buffer for store in others]
    if not all(block.role == "output" and block.launch is event.owner for block in blocks):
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


def bad_resets(event: Launched, buffer: Buffer) -> Iterator[BadReset]:
    grid, facts = event.owner.axes, event.facts
    changes = writes(buffer)
    stores = [change for change in changes if isinstance(change, Store) and not change.masked]
    if len(stores) < 2 or len(stores) < len(changes) or any(isinstance(each, Effect) for each in buffer.log):
        return
    own = [pick for store in stores for pick in store.indexing.picks]
    if any(store.ref.steps for store in stores) or not all(pick.is_whole for pick in own):
        return
    resets = [store for store in stores if not reads(store, buffer)]
    sums = stores[len(resets) :]
    if not resets or not sums or stores[: len(resets)] != resets or not all(accumulates(s, buffer) for s in sums):
        return
    origin: dict[Axis, Size] = dict.fromkeys(grid, 0)
    turning = [axis for axis in grid if steps.has_second_step(axis, facts)]
    again = {axis: [_runs_at(store, origin | {axis: 1}) for store in resets] for axis in turning}
    sinks = _sinks(event, buffer, sums) if any(_runs_at(store, origin) for store in sums) else None
    apart = _told_apart(sinks) if sinks else None
    if sinks is None or apart is None:
        return
    varying = {axis for store in sums for axis in varies_with(store)}
    summed = [axis for axis in turning if axis in varying - apart and _reaches_output(sinks, axis, grid)]
    for axis, runs in again.items():
        if axis in summed and True in runs:
            yield BadReset(resets[runs.index(True)], axis, False, summed)
    for axis, runs in again.items():
        if buffer.role == "output" and axis in apart and all(run is False for run in runs):
            indices = (buffer.window and buffer.window.indices) or ()
            moves = any(
                facts.equal(steps.at(i, origin, facts) + 1, steps.at(i, origin | {axis: 1}, facts)) for i in indices
            )
            if moves and any(_runs_at(store, origin | {axis: 1}) for store in sums):
                yield BadReset(resets[0], axis, True, summed)
