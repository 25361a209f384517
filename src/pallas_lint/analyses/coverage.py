"""Which part of an output no step writes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from pallas_lint.analyses import steps
from pallas_lint.analyses.boxes import Box, Interval, view_runs
from pallas_lint.analyses.extents import block_runs, view_of, walking_axis
from pallas_lint.ir.kinds import Action, IndexKind, Role, Space
from pallas_lint.ir.launches import PIPELINES, Launch, Trace
from pallas_lint.ir.ops import Call, Effect, Launched, Store, ValueIndex, ValueUpdate, remembered
from pallas_lint.ir.traced import Array, Buffer
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Axis, Size, cdiv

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
    run: Interval | None = None
    axis: Axis | None = None
    certain: bool = True
    proviso: str = ""  # For messages, if it takes an axis to have a second step.

    def __str__(self) -> str:
        if self.dim is None:
            return "a part"
        known = isinstance(self.start, int) and isinstance(self.stop, int)
        return f"{f'the range {self.start}:{self.stop}' if known else 'the end'} of dimension {self.dim}"


class Write(NamedTuple):
    box: Box
    node: cst.CSTNode


def is_dropped(buffer: Buffer) -> bool:
    """Whether the caller keeps other outputs but not this one, as with an output that serves as scratch memory."""
    outputs = buffer.launch.with_role(Role.OUTPUT) if buffer.launch else []
    return bool(buffer.result and not buffer.result.used and any(b.result and b.result.used for b in outputs))


def is_needed_whole(buffer: Buffer) -> bool:
    """Whether the caller takes an output as it is, and does not slice it, mask it, fill it in or drop it."""
    result = buffer.result
    if is_dropped(buffer):
        return False
    if result is None:
        return True
    derived = {result}
    for op in result.trace.ops:
        if isinstance(op, ValueIndex | ValueUpdate) and op.array in derived:
            if not all(pick.is_whole or pick.kind is IndexKind.NEW for pick in op.indexing.picks):
                return False
            derived.add(op.result)
        elif isinstance(op, Call) and any(type(a.value) is Array and a.value in derived for a in op.args):
            if any(word in op.name for word in _SELECTING):
                return False
            derived.update([op.result] if type(op.result) is Array else [])
    return True


def _writes_to(buffer: Buffer, trace: Trace) -> list[Write] | None:
    """Each write to the buffer, whatever guards it. None if one of them may be anywhere."""
    writes = []
    for op in buffer.log:
        if not isinstance(op, Store | Effect) or (isinstance(op, Effect) and op.action is Action.READ):
            continue
        runs = view_runs(view_of(op), trace.constraints) if view_of(op).steps else None
        if isinstance(op, Effect) and op.via in PIPELINES:
            runs = _through_pipeline(op, trace)
        if not runs or len(runs) != len(buffer.shape or ()):
            return None
        writes.append(Write(Box(tuple(runs)), op.node))
    return writes


def _through_pipeline(op: Effect, trace: Trace) -> list[Interval] | None:
    launches = (launched.owner for launched in trace.of_type(Launched))
    launches = (each for each in launches if each.operands and each.operands.node is op.node)
    windows = [b.window for each in launches for b in each.with_role(Role.OUTPUT) if b.window]
    windows = [window for window in windows if window.backing is op.ref]
    outer = view_runs(op.ref, trace.constraints)
    inner = block_runs(windows[0], trace.constraints) if len(windows) == 1 else None
    if outer is None or inner is None:
        return None
    kept = [dim for dim, run in enumerate(outer) if len(outer) == len(inner) or run.size != 1]
    if len(kept) != len(inner):
        return None
    for dim, run in zip(kept, inner, strict=True):
        base = outer[dim]
        known = base.start is not None and run.start is not None and base.stride == 1
        outer[dim] = Interval(base.first + run.first if known else None, run.size, base.extent, 1, run.node)
    return outer


def _ends(run: Interval, constraints: Constraints) -> list[tuple[Size, Size]] | None:
    """The starts and stops of a run at the corners of its grid, if those are its extremes."""
    axes = algebra.axes(run.first, run.length)
    counts = [axis.count for axis in axes]
    if not steps.is_linear(run.first) or not algebra.is_exact(*counts) or algebra.axes(run.length, *counts):
        return None
    starts = [steps.at(run.first, step, constraints) for step in algebra.corners(axes)] if len(axes) <= 8 else []
    return [(start, start + run.length) for start in starts] or None


def _listed_gap(runs: list[Interval], constraints: Constraints) -> tuple[int, int] | None:
    """The first stretch that no run covers, if all of them can be listed."""
    spans = [(runs[0].limit, runs[0].limit)]
    for run in runs:
        every = steps.known_steps(algebra.axes(run.first, run.length), constraints, MAX_RUNS // len(runs))
        if every is None:
            return None
        spans += [
            (steps.at(run.first, s, constraints), steps.at(run.first + run.length, s, constraints)) for s in every
        ]
    numbers = [(start, stop) for start, stop in spans if isinstance(start, int) and isinstance(stop, int)]
    if len(numbers) < len(spans) or any(start < 0 or start > numbers[0][0] for start, _ in numbers):
        return None
    covered = 0
    for start, stop in sorted(numbers):
        if start > covered:
            return covered, start
        covered = max(covered, stop)
    return None


def _gap(runs: list[Interval], grid: list[Axis], constraints: Constraints) -> tuple[Size, Size, bool] | None:
    """A stretch of one dimension that the runs leave out, and whether that is certain."""
    if listed := _listed_gap(runs, constraints):
        return *listed, True
    corners = [_ends(run, constraints) for run in runs]
    if None in corners:
        return None
    ends = [pair for each in corners for pair in each or ()]
    extent, sizes = runs[0].limit, [run.length for run in runs]
    # The last corner is the farthest where a symbolic comparison cannot tell.
    farthest = max((stop for _, stop in ends), key=lambda stop: (not isinstance(stop, int), _weight(stop)))
    is_single = len(runs) == 1 and len(ends) == 2 and ends[0][0] == 0
    if all(steps.is_negative(stop - extent, constraints, sizes) for _, stop in (ends[1:] if is_single else ends)):
        return farthest, extent, True
    if all(isinstance(start, int) and start > 0 for start, _ in ends):
        return 0, min(start for start, _ in ends if isinstance(start, int)), True
    run = runs[0]
    if any((other.first, other.length) != (run.first, run.length) for other in runs):
        return None
    if run.first == 0:
        return (run.length, extent, True) if _idle_axes(run, grid, constraints) else None
    axis = walking_axis(run)
    if (
        axis
        and constraints.equal(axis.count, extent // run.length)
        and steps.may_be_ragged(extent, run.length, constraints)
    ):
        return axis.count * run.length, extent, constraints.divides(run.length, extent) is False
    return None


def _idle_axes(run: Interval, grid: list[Axis], constraints: Constraints) -> list[Axis]:
    """The axes that were sized to walk through the dimension of a run that stays put."""
    needed = (run.limit // run.length, cdiv(run.limit, run.length))
    return [
        axis for axis in grid if constraints.resolve(axis.count) in needed and steps.has_second_step(axis, constraints)
    ]


def _weight(size: Size) -> int:
    return size if isinstance(size, int) else len(size.terms)


def _is_too_small(writes: list[Write], constraints: Constraints) -> bool:
    """Whether all steps together write fewer elements than there are."""
    total = 0
    for box, _ in writes:
        sizes = [run.size for run in box.intervals]
        counts = [constraints.resolve(axis.count) for axis in algebra.axes(*(run.start for run in box.intervals))]
        numbers = [number for number in (*sizes, *counts) if isinstance(number, int)]
        if len(numbers) < len(sizes) + len(counts) or not all(run.is_exact for run in box.intervals):
            return False
        if any(atom.op in ("name", "fresh", "hidden") for atom in algebra.atoms(*(run.start for run in box.intervals))):
            return False
        total += math.prod(numbers)
    extents = [run.extent for run in writes[0].box.intervals if isinstance(run.extent, int)]
    return len(extents) == len(writes[0].box.intervals) and total < math.prod(extents)


def _holes_among(writes: list[Write], grid: list[Axis], constraints: Constraints) -> Iterator[Hole]:
    found = False
    for dim, runs in enumerate(zip(*(write.box.intervals for write in writes), strict=True)):
        if not all(run.is_exact and steps.is_natural(run.stride - 1) for run in runs):
            continue
        if any(run.start == 0 and run.size == run.extent for run in runs):
            continue
        if gap := _gap(list(runs), grid, constraints):
            start, stop, certain = gap
            walking = [axis for axis in algebra.axes(*(run.start for run in runs)) if axis in grid]
            axis = walking[0] if walking and stop == runs[0].extent and steps.is_linear(runs[0].first) else None
            found = True
            idle = _idle_axes(runs[0], grid, constraints) if start == runs[0].length and runs[0].first == 0 else []
            node = runs[-1].node or writes[-1].node
            yield Hole(node, dim, start, stop, runs[-1], axis, certain, steps.proviso(idle[:1], constraints))
    if not found and _is_too_small(writes, constraints):
        yield Hole(next((run.node for run in writes[0].box.intervals if run.node), writes[0].node))


def grids_of(op: Launched) -> dict[Axis, tuple[Launch, int]]:
    """The axes of a launch and of the pipelines in its kernel."""
    launches = [op.owner, *(inner.owner for inner in op.body.of_type(Launched))]
    return {axis: (launch, place) for launch in launches for place, axis in enumerate(launch.axes)}


@remembered
def holes(op: Launched) -> list[tuple[Buffer, Hole]]:
    """What a launch leaves unwritten of its outputs: outside the blocks, or inside them."""
    constraints = op.constraints
    result = []
    # A pipeline's outputs are judged with the kernel's, since other pipelines and stores may write the rest.
    for buffer in [] if op.owner.is_pipeline else op.owner.with_role(Role.OUTPUT):
        window = buffer.window
        found: list[Hole] = []
        if window is None or buffer.aliased or not buffer.is_leaf or buffer.space is Space.SEMAPHORE:
            continue
        if runs := block_runs(window, constraints) or []:
            found += _holes_among([Write(Box(tuple(runs)), window.site.node)], list(op.owner.axes), constraints)
        is_padded = any(run.is_exact and constraints.less(run.limit, run.length) for run in runs)
        is_counted = buffer.is_seen_whole and not is_padded
        if is_counted and (writes := _writes_to(buffer, op.body)):
            found += _holes_among(writes, list(grids_of(op)), constraints)
        if found:
            result.append((buffer, min(found, key=lambda hole: not hole.certain)))
    return result
