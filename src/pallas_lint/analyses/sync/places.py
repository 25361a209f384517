"""The part of a buffer that a view covers, and whether two such parts meet."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.traced import Buffer, DimIndex, Ref
from pallas_lint.symbolic.constraints import Constraints, all_hold
from pallas_lint.symbolic.symbols import Size, SymExpr


class Stretch(NamedTuple):
    """Consecutive elements of one dimension. With no `start`, which ones is unknown; with no `size`, how many."""

    start: Size | None
    size: Size | None


class Place(NamedTuple):
    """A box in a buffer. The dimensions that `stretches` leaves out are whole; if not `known`, it may be any part."""

    buffer: Buffer
    stretches: dict[int, Stretch]
    known: bool = True

    @property
    def is_whole(self) -> bool:
        return self.known and not self.stretches


def _narrowed(outer: Stretch | None, pick: DimIndex, value: Callable[[Size], Size]) -> Stretch:
    base = 0 if outer is None else outer.start
    if base is None or pick.start is None or pick.step != 1:
        return Stretch(None, None)
    return Stretch(base + value(pick.start), None if pick.size is None else value(pick.size))


def place_of(ref: Ref, value: Callable[[Size], Size] = lambda size: size) -> Place:
    """Where a view lies, with `value` applied to each index."""
    stretches: dict[int, Stretch] = {}
    dropped: set[int] = set()
    rearranged = False
    for step in ref.steps:
        if isinstance(step, str):
            rearranged = True
            continue
        dimension = -1
        for pick in step.picks:
            dimension += 1
            while dimension in dropped:
                dimension += 1
            if pick.is_whole or (pick.kind is IndexKind.SLICE and pick.written and pick.written.value == slice(None)):
                continue
            if rearranged or pick.kind not in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS):
                return Place(ref.buffer, {}, known=False)
            stretches[dimension] = _narrowed(stretches.get(dimension), pick, value)
            if pick.kind is IndexKind.INT:
                dropped.add(dimension)
    return Place(ref.buffer, stretches)


def _same(a: Size, b: Size, constraints: Constraints) -> bool | None:
    """Whether two indices are equal. Slots such as `i % 2` and `(i + 1) % 2` are told apart without knowing `i`."""
    if isinstance(a, SymExpr) and isinstance(b, SymExpr) and a.atom and b.atom and a.op == b.op == "%":
        (left, slots), (right, others) = a.atom.args, b.atom.args
        if type(slots) is int and slots == others and type(gap := left - right) is int:
            return gap % slots == 0
    return constraints.equal(a, b)


def _meets(a: Stretch, b: Stretch, constraints: Constraints) -> bool | None:
    if a.start is None or b.start is None:
        return None
    same = _same(a.start, b.start, constraints)
    if same or a.size == b.size == 1:
        return same
    if a.size is None or b.size is None:
        return None
    return all_hold((constraints.less(a.start, b.start + b.size), constraints.less(b.start, a.start + a.size)))


def overlap(a: Place, b: Place, constraints: Constraints) -> bool | None:
    """Whether two places share an element, or None if they may or may not."""
    if a.buffer is not b.buffer:
        return False
    if not (a.known and b.known):
        return True if a.is_whole or b.is_whole else None
    return all_hold(
        _meets(a.stretches[d], b.stretches[d], constraints) for d in a.stretches.keys() & b.stretches.keys()
    )
