"""A machine that follows which parts of a buffer have been set, and where the rest flows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pallas_lint.analyses.boxes import Box
from pallas_lint.analyses.sync.events import BufferBox, Detail, Event, HazardKind, PathView, ProgramPoint, Violation
from pallas_lint.analyses.sync.skeleton import Memory
from pallas_lint.symbolic.symbols import SymExpr

MAX_BOXES = 8  # A buffer that is set in more pieces counts as set whole.
_ALL = (Box(),)


class Garbage(NamedTuple):
    """The read of unset memory that a value comes from."""

    read: Event
    buffer: int


class Spoilt(NamedTuple):
    box: Box
    write: Event
    origin: Garbage


class Contents:
    """A read gives garbage if no part of its box may have been set, or if garbage was the last thing written there.

    It is a fault if a result holds garbage when its buffer is renewed or finished.
    """

    def __init__(self, memories: Sequence[Memory], set_by_others: Sequence[BufferBox] = ()) -> None:
        self.memories = memories
        self.set: dict[int, tuple[Box, ...]] = {}
        self.garbage: dict[int, Garbage] = {}  # By the site of the read that last gave it.
        self.spoilt: dict[int, Spoilt] = {}
        self.set_by_others = set_by_others  # By other threads, at any time.
        self.written: set[BufferBox] = set()  # On any path.

    def copy(self) -> Contents:
        twin = Contents(self.memories, self.set_by_others)
        twin.set, twin.garbage, twin.spoilt = self.set.copy(), self.garbage.copy(), self.spoilt.copy()
        twin.written = self.written
        return twin

    def apply(self, event: Event, path: PathView) -> Violation | None:
        action = event.action
        for buffer in action.buffers:
            spoilt = self.spoilt.pop(buffer, None)
            if spoilt and self.memories[buffer].is_result:
                return Violation(HazardKind.UNSET, spoilt.origin.read, spoilt.write, spoilt.origin.buffer)
            self.set.pop(buffer, None)
        for place in event.reads:
            self.garbage.pop(action.site, None)
            if found := self._read(event, place, path):
                self.garbage[action.site] = found
        origin = next((self.garbage[site] for site in action.sources if site in self.garbage), None)
        for buffer, box in event.writes:
            if origin is None:
                self._set((buffer, box), path)
            else:
                self.spoilt[buffer] = Spoilt(box, event, origin)
        return None

    def _read(self, event: Event, place: BufferBox, path: PathView) -> Garbage | None:
        (buffer, box), less = place, path.assumptions.less
        if any(other == buffer and box.overlaps(theirs, less) is not False for other, theirs in self.set_by_others):
            return None
        if (spoilt := self.spoilt.get(buffer)) and spoilt.box in (box, Box()):
            return spoilt.origin
        if self.memories[buffer].is_private and all(
            box.overlaps(own, less) is False for own in self.set.get(buffer, ())
        ):
            return spoilt.origin if spoilt else Garbage(event, buffer)
        return None

    def _set(self, place: BufferBox, path: PathView) -> None:
        buffer, box = place
        boxes = self.set.get(buffer, ())
        if boxes != _ALL and box not in boxes:
            is_vague = len(boxes) >= MAX_BOXES or any(type(run.start) is SymExpr for run in box.intervals)
            self.set[buffer] = _ALL if is_vague or box == Box() else (*boxes, box)
            self.written.add((buffer, self.set[buffer][-1]))
        if buffer in self.spoilt and box.overlaps(self.spoilt[buffer].box, path.assumptions.less) is not False:
            del self.spoilt[buffer]

    def key(self, detail: Detail) -> Hashable:
        is_exact = detail is Detail.ALL
        spoilt = [
            (buffer, each.box if is_exact or not self.memories[buffer].is_off_chip else None)
            for buffer, each in self.spoilt.items()
        ]
        return frozenset(self.set.items()), frozenset(self.garbage), frozenset(spoilt)

    def mark(self) -> int:
        return 0

    def skip(self, since: int, laps: int, point: ProgramPoint) -> None:
        """A period that changes nothing may be left out."""

    def widen(self) -> None:
        self.set = dict.fromkeys(self.set, _ALL)
