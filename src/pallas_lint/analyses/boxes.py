"""The part of a buffer that a view covers, as a box of intervals, and whether two such parts meet."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import libcst as cst

from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import Call, ValueIndex
from pallas_lint.ir.traced import Array, DimIndex, Indexing, Ref
from pallas_lint.ir.values import Value
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Size, SymExpr

Less: TypeAlias = Callable[[Size, Size], bool | None]  # Whether `a < b`, or None if that is not known.

_PLAIN = (IndexKind.INT, IndexKind.SLICE, IndexKind.DS)


class Interval(NamedTuple):
    """`size` elements of one dimension of length `extent`, `stride` apart, from `start`. None is unknown."""

    start: Size | None
    size: Size | None
    extent: Size | None
    stride: Size = 1
    node: cst.CSTNode | None = None  # The last index that moved or narrowed it.
    clipped: bool = False  # By a Python slice, which stops at the end.

    @property
    def is_exact(self) -> bool:
        parts = (self.start, self.size, self.extent, self.stride)
        is_empty = any(isinstance(part, int) and part < 1 for part in parts[1:3])
        return None not in parts and not is_empty and algebra.is_exact(*parts)

    @property
    def is_whole(self) -> bool:
        return self.size is not None and self.size == self.extent and self.start == 0 and self.stride == 1

    @property
    def first(self) -> Size:
        return self.start or 0

    @property
    def length(self) -> Size:
        """From its first element to its last."""
        return self.size or 0 if self.stride == 1 else ((self.size or 0) - 1) * self.stride + 1

    @property
    def limit(self) -> Size:
        return self.extent or 0

    def narrowed(self, pick: DimIndex) -> Interval:
        if pick.is_whole or (pick.written is None and pick.kind is IndexKind.SLICE):
            return self
        node = pick.written.node if pick.written else None
        if self.start is None or pick.start is None or pick.step is None:
            return Interval(None, None, self.extent, node=node)
        start, stride = self.start + pick.start * self.stride, self.stride * pick.step
        is_static_slice = pick.kind is IndexKind.SLICE and not (type(pick.extent) is int and type(pick.size) is int)
        return Interval(start, pick.size, self.extent, stride, node, is_static_slice)

    def meets(self, other: Interval, less: Less) -> bool | None:
        """Whether the two share an element, given that neither is empty."""
        if self.is_whole or other.is_whole:
            return True
        if self.start is None or other.start is None:
            return None
        if self.start == other.start:
            return True
        if self.size is None or other.size is None:
            return None
        verdicts = less(self.start, other.start + other.length), less(other.start, self.start + self.length)
        if False in verdicts:
            return False
        return True if None not in verdicts and self.stride == other.stride == 1 else None


WHOLE, SOME = Interval(0, 1, 1), Interval(None, None, None)


class Box(NamedTuple):
    """An interval for each of a buffer's leading dimensions. The others are whole, unless it `is_partial`: it is then
    some part of them, and may be less than all that its intervals say."""

    intervals: tuple[Interval, ...] = ()
    is_partial: bool = False

    def overlaps(self, other: Box, less: Less) -> bool | None:
        """Whether two boxes in one buffer share an element, or None if they may or may not."""
        result: bool | None = True
        for dim in range(max(len(self.intervals), len(other.intervals)) + 1):
            verdict = self._along(dim).meets(other._along(dim), less)
            if verdict is False:
                return False
            result = result and verdict
        return result

    def _along(self, dim: int) -> Interval:
        return self.intervals[dim] if dim < len(self.intervals) else SOME if self.is_partial else WHOLE


def _ramp(value: Value) -> tuple[Size, Size] | None:
    """The start and length of an array of consecutive indices, such as `start + jnp.arange(n)[:, None]`."""
    if type(value) is not Array:
        return None
    op = value.op
    if isinstance(op, ValueIndex) and all(p.is_whole or p.kind is IndexKind.NEW for p in op.indexing.picks):
        return _ramp(op.array)
    if not isinstance(op, Call):
        return None
    if op.name == "jnp.arange" and len(op.args.positional) == 1 and op.args.keywords.keys() <= {"dtype"}:
        return (0, value.shape[0]) if value.shape else None
    if op.name == "jnp.add" and len(operands := op.args.values) == 2:
        for offset, other in (operands, operands[::-1]):
            start = offset.term if type(offset) is Array else offset
            if isinstance(start, int | SymExpr) and (ramp := _ramp(other)):
                return start + ramp[0], ramp[1]
    return None


def _as_slice(pick: DimIndex) -> DimIndex:
    ramp = _ramp(pick.written.value) if pick.kind is IndexKind.ARRAY and pick.written else None
    return pick._replace(kind=IndexKind.DS, start=ramp[0], size=ramp[1], step=1) if ramp else pick


def _counts_from_the_front(pick: DimIndex) -> bool:
    """In a Ref of unknown rank, an index after `...` has an extent such as `shape[-1]`."""
    atom = pick.extent.atom if type(pick.extent) is SymExpr else None
    return pick.extent is not None and not (atom and atom.op == "[]" and type(atom.args[1]) is int and atom.args[1] < 0)


def _untouched(step: str | None, runs: list[Interval], picks: list[DimIndex]) -> int:
    """How many of a view's leading dimensions are the same after a method such as `reshape`."""
    if step is None:
        return len(picks)
    same = [run.size == pick.extent and run.size is not None for run, pick in zip(runs, picks, strict=False)]
    return 0 if step == "transpose" else min([*same, False].index(False), len(runs) - 1)


def box_of(ref: Ref, constraints: Constraints) -> Box:
    """Where a view lies in its buffer. If the buffer's rank is unknown, only the indexed dimensions are listed."""
    runs = [Interval(0, size, size) for size in ref.buffer.shape or ()]
    kept = list(range(len(runs)))  # The buffer's dimensions that the view still has.
    method: str | None = None
    is_partial = is_gathered = False
    for step in ref.steps:
        if not isinstance(step, Indexing):
            method = step if method != "transpose" else method
            continue
        picks = [_as_slice(pick) for pick in step.picks]
        if all(pick.is_whole for pick in picks):
            continue
        if ref.buffer.shape is None and method is None and (step.aligned or all(map(_counts_from_the_front, picks))):
            for pick in picks[len(kept) :]:
                kept.append(len(runs))
                runs.append(Interval(0, pick.extent, pick.extent))
            followed = len(picks)
        else:
            followed = _untouched(method, [runs[dim] for dim in kept], picks) if step.aligned else 0
        followed = (
            0 if is_gathered else [*(pick.kind in _PLAIN for pick in picks[: max(followed, 0)]), False].index(False)
        )
        for dim, pick in zip(kept, picks[:followed], strict=False):
            runs[dim] = runs[dim].narrowed(pick)
        if not all(pick.is_whole for pick in picks[followed:]):
            for dim in kept[followed:]:
                runs[dim] = Interval(None, None, runs[dim].extent)
            is_partial = True
        dropped = [dim for dim, pick in zip(kept, picks[:followed], strict=False) if pick.kind is IndexKind.INT]
        kept = [dim for dim in kept if dim not in dropped]
        is_gathered = is_partial or is_gathered or any(pick.kind is IndexKind.ARRAY for pick in step.picks)
    return Box(tuple([Interval._make(constraints.resolve(tuple(run))) for run in runs]), is_partial)


def view_runs(ref: Ref, constraints: Constraints) -> list[Interval] | None:
    """The intervals of a view's box, if it is only indexed, and each index is followed."""
    box = box_of(ref, constraints) if all(isinstance(step, Indexing) for step in ref.steps) else None
    return None if box is None or box.is_partial else list(box.intervals)
