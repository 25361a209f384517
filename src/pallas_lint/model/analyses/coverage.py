"""Which part of an output no step writes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from pallas_lint.model.analyses import steps
from pallas_lint.model.analyses.extents import Run, block_runs, view_of, view_runs, walking_axis
from pallas_lint.model.events import Call, Effect, Launched, Store, ValueIndex, ValueUpdate, remembered
from pallas_lint.model.launches import PIPELINES, Launch, Trace
from pallas_lint.model.symbolic import algebra
from pallas_lint.model.symbolic.facts import Facts
from pallas_lint.model.symbolic.symbols import Axis, Size, cdiv
from pallas_lint.model.traced import Array, Buffer

MAX_RUNS = 1024

# What a caller does with an output when it needs only a part of it, or fills in the rest.
_SELECTING = ("slice", "where", "select", "take", "gather", "split", "tril", "triu", "diag", "nan_to_num")


class Hole(NamedTuple):
    """Elements `start` to `stop` of a dimension are never written. With `dim` None, the place is not known.

    `axis` is the grid axis that stops short of it, if that is the cause. A hole that is not `certain` needs a size
    that the block does not divide.
    """

    node: cst.CSTNode
    dim: int | None = None
    start: Size = 0
    stop: Size = 0
    run: Run | None = None
    axis: Axis | None = None
    certain: bool = True
    proviso: str = ""  # For messages, if it takes an axis to have a second step.

    def __str__(self) -> str:
        if self.dim is None:
            return "a part"
        known = isinstance(self.start, int) and isinstance(self.stop, int)
        return f"{f'the range {self.start}:{self.stop}' if known else 'the end'} of dimension {self.dim}"


class Box(NamedTuple):
    runs: list[Run]
    node: cst.CSTNode


def is_dropped(buffer: Buffer) -> bool:
    """Whether the caller keeps other outputs but not this one, as with an output that serves as scratch memory."""
    outputs = buffer.launch.with_role("output") if buffer.launch else []
    return bool(buffer.result and not buffer.result.used and any(b.result and b.result.used for b in outputs))


def is_needed_whole(buffer: Buffer) -> bool:
    """Whether the caller takes an output as it is, and does not slice it, mask it, fill it in or drop it."""
    result = buffer.result
    if is_dropped(buffer):
        return False
    if result is None:
        return True
    derived = {result}
    for event in result.trace.events:
        if isinstance(event, ValueIndex | ValueUpdate) and event.array in derived:
            if not all(pick.is_whole or pick.kind == "new" for pick in event.indexing.picks):
                return False
            derived.add(event.result)
        elif isinstance(event, Call) and any(type(a.value) is Array and a.value in derived for a in event.args):
            if any(word in event.name for word in _SELECTING):
                return False
            derived.update([event.result] if type(event.result) is Array else [])
    return True


def _written_boxes(buffer: Buffer, trace: Trace) -> list[Box] | None:
    """Each write to the buffer, whatever guards it. None if one of them may be anywhere."""
    boxes = []
    for event in buffer.log:
        if not isinstance(event, Store | Effect) or (isinstance(event, Effect) and event.action == "read"):
            continue
        runs = view_runs(view_of(event), trace.facts) if view_of(event).steps else None
        if isinstance(event, Effect) and event.via in PIPELINES:
            runs = _through_pipeline(event, trace)
        if not runs or len(runs) != len(buffer.shape or ()):
            return None
        boxes.append(Box(runs, event.node))
    return boxes


def _through_pipeline(event: Effect, trace: Trace) -> list[Run] | None:
    launches = (launched.owner for launched in trace.of_type(Launched))
    launches = (each for each in launches if each.operands and each.operands.node is event.node)
    windows = [b.window for each in launches for b in each.with_role("output") if b.window]
    windows = [window for window in windows if window.backing is event.ref]
    outer = view_runs(event.ref, trace.facts)
    inner = block_runs(windows[0], trace.facts) if len(windows) == 1 else None
    if outer is None or inner is None:
        return None
    kept = [dim for dim, run in enumerate(outer) if len(outer) == len(inner) or run.size != 1]
    if len(kept) != len(inner):
        return None
    for dim, run in zip(kept, inner, strict=True):
        base = outer[dim]
        known = base.start is not None and run.start is not None and base.stride == 1
        outer[dim] = Run(base.first + run.first if known else None, run.size, base.extent, 1, run.node)
    return outer


def _ends(run: Run, facts: Facts) -> list[tuple[Size, Size]] | None:
    """The starts and stops of a run at the corners of its grid, if those are its extremes."""
    axes = algebra.axes(run.first, run.length)
    counts = [axis.count for axis in axes]
    if not steps.is_linear(run.first) or not algebra.is_exact(*counts) or algebra.axes(run.length, *counts):
        return None
    starts = [steps.at(run.first, step, facts) for step in algebra.corners(axes)] if len(axes) <= 8 else []
    return [(start, start + run.length) for start in starts] or None


def _listed_gap(runs: list[Run], facts: Facts) -> tuple[int, int] | None:
    """The first stretch that no run covers, if all of them can be listed."""
    spans = [(runs[0].limit, runs[0].limit)]
    for run in runs:
        every = steps.known_steps(algebra.axes(run.first, run.length), facts, MAX_RUNS // len(runs))
        if every is None:
            return None
        spans += [(steps.at(run.first, s, facts), steps.at(run.first + run.length, s, facts)) for s in every]
    numbers = [(start, stop) for start, stop in spans if isinstance(start, int) and isinstance(stop, int)]
    if len(numbers) < len(spans) or any(start < 0 or start > numbers[0][0] for start, _ in numbers):
        return None
    covered = 0
    for start, stop in sorted(numbers):
        if start > covered:
            return covered, start
        covered = max(covered, stop)
    return None


def _gap(runs: list[Run], grid: list[Axis], facts: Facts) -> tuple[Size, Size, bool] | None:
    """A stretch of one dimension that the runs leave out, and whether that is certain."""
    if listed := _listed_gap(runs, facts):
        return *listed, True
    corners = [_ends(run, facts) for run in runs]
    if None in corners:
        return None
    ends = [pair for each in corners for pair in each or ()]
    extent, sizes = runs[0].limit, [run.length for run in runs]
    # The last corner is the farthest where a symbolic comparison cannot tell.
    farthest = max((stop for _, stop in ends), key=lambda stop: (not isinstance(stop, int), _weight(stop)))
    is_single = len(runs) == 1 and len(ends) == 2 and ends[0][0] == 0
    if all(steps.is_negative(stop - extent, facts, sizes) for _, stop in (ends[1:] if is_single else ends)):
        return farthest, extent, True
    if all(isinstance(start, int) and start > 0 for start, _ in ends):
        return 0, min(start for start, _ in ends if isinstance(start, int)), True
    run = runs[0]
    if any((other.first, other.length) != (run.first, run.length) for other in runs):
        return None
    if run.first == 0:
        return (run.length, extent, True) if _idle_axes(run, grid, facts) else None
    axis = walking_axis(run)
    if axis and facts.equal(axis.count, extent // run.length) and steps.may_be_ragged(extent, run.length, facts):
        return axis.count * run.length, extent, facts.divides(run.length, extent) is False
    return None


def _idle_axes(run: Run, grid: list[Axis], facts: Facts) -> list[Axis]:
    """The axes that were sized to walk through the dimension of a run that stays put."""
    needed = (run.limit // run.length, cdiv(run.limit, run.length))
    return [axis for axis in grid if facts.resolve(axis.count) in needed and steps.has_second_step(axis, facts)]


def _weight(size: Size) -> int:
    return size if isinstance(size, int) else len(size.terms)


def _is_too_small(boxes: list[Box], facts: Facts) -> bool:
    """Whether all steps together write fewer elements than there are."""
    total = 0
    for box in boxes:
        sizes = [run.size for run in box.runs]
        counts = [facts.resolve(axis.count) for axis in algebra.axes(*(run.start for run in box.runs))]
        numbers = [number for number in (*sizes, *counts) if isinstance(number, int)]
        if len(numbers) < len(sizes) + len(counts) or not all(run.is_exact for run in box.runs):
            return False
        if any(atom.op in ("name", "fresh", "hidden") for atom in algebra.atoms(*(run.start for run in box.runs))):
            return False
        total += math.prod(numbers)
    extents = [run.extent for run in boxes[0].runs if isinstance(run.extent, int)]
    return len(extents) == len(boxes[0].runs) and total < math.prod(extents)


def _holes_among(boxes: list[Box], grid: list[Axis], facts: Facts) -> Iterator[Hole]:
    found = False
    for dim, runs in enumerate(zip(*(box.runs for box in boxes), strict=True)):
        if not all(run.is_exact and steps.is_natural(run.stride - 1) for run in runs):
            continue
        if any(run.start == 0 and run.size == run.extent for run in runs):
            continue
        if gap := _gap(list(runs), grid, facts):
            start, stop, certain = gap
            walking = [axis for axis in algebra.axes(*(run.start for run in runs)) if axis in grid]
            axis = walking[0] if walking and stop == runs[0].extent and steps.is_linear(runs[0].first) else None
            found = True
            idle = _idle_axes(runs[0], grid, facts) if start == runs[0].length and runs[0].first == 0 else []
            node = runs[-1].node or boxes[-1].node
            yield Hole(node, dim, start, stop, runs[-1], axis, certain, steps.proviso(idle[:1], facts))
    if not found and _is_too_small(boxes, facts):
        yield Hole(next((run.node for run in boxes[0].runs if run.node), boxes[0].node))


def grids_of(event: Launched) -> dict[Axis, tuple[Launch, int]]:
    """The axes of a launch and of the pipelines in its kernel."""
    launches = [event.owner, *(inner.owner for inner in event.body.of_type(Launched))]
    return {axis: (launch, place) for launch in launches for place, axis in enumerate(launch.axes)}


@remembered
def holes(event: Launched) -> list[tuple[Buffer, Hole]]:
    """What a launch leaves unwritten of its outputs: outside the blocks, or inside them."""
    facts = event.facts
    result = []
    # A pipeline's outputs are judged with the kernel's, since other pipelines and stores may write the rest.
    for buffer in [] if event.owner.is_pipeline else event.owner.with_role("output"):
        window = buffer.window
        found: list[Hole] = []
        if window is None or buffer.aliased or not buffer.sure or buffer.space == "semaphore":
            continue
        if runs := block_runs(window, facts) or []:
            found += _holes_among([Box(runs, window.site.node)], list(event.owner.axes), facts)
        is_padded = any(run.is_exact and facts.less(run.limit, run.length) for run in runs)
        is_counted = buffer.is_seen_whole and not is_padded
        if is_counted and (boxes := _written_boxes(buffer, event.body)):
            found += _holes_among(boxes, list(grids_of(event)), facts)
        if found:
            result.append((buffer, min(found, key=lambda hole: not hole.certain)))
    return result
