"""A GPU's barrier: so many arrivals complete a phase, and each thread that waits on it must observe every phase."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from pallas_lint.analyses.sync.assumptions import Assumptions
from pallas_lint.analyses.sync.events import Event, HazardKind, ProgramPoint, Violation
from pallas_lint.analyses.sync.skeleton import WARPS, Verb


class Barrier(NamedTuple):
    arrivals: int  # For one phase.
    seen: tuple[int, ...]  # The phases that each thread has observed.
    phases: int = 0
    arriving: tuple[Event, ...] = ()  # For the phase that is under way.
    completed: tuple[Event, ...] = ()  # The arrivals of the last phase.
    known: int = 0  # What those who arrived knew to have ended,
    fenced: int = 0  # and what they had fenced.

    def arrived(self, event: Event, known: int, fenced: int) -> Barrier:
        arriving, known, fenced = (*self.arriving, event), self.known | known, self.fenced | fenced
        if len(arriving) < self.arrivals:
            return Barrier(self.arrivals, self.seen, self.phases, arriving, self.completed, known, fenced)
        return Barrier(self.arrivals, self.seen, self.phases + 1, (), arriving, known, fenced)

    def _seen_by(self, point: ProgramPoint) -> int:
        """A thread and its warps share their count."""
        first = point.warpgroup * (WARPS + 1)
        if point.thread == first:
            return max(self.seen[first : first + WARPS + 1])
        return max(self.seen[first], self.seen[point.thread])

    def lead_over(self, point: ProgramPoint) -> int:
        """The phases that the thread has yet to observe."""
        return self.phases - self._seen_by(point)

    def observed(self, point: ProgramPoint) -> Barrier:
        seen = (*self.seen[: point.thread], self._seen_by(point) + 1, *self.seen[point.thread + 1 :])
        return Barrier(self.arrivals, seen, *self[2:])

    def hang(self, wait: Event) -> Violation:
        assert wait.counter is not None
        last = (self.arriving or self.completed or (None,))[-1]
        return Violation(HazardKind.HANG, wait, last, wait.counter[0], (len(self.arriving), self.arrivals))

    def crowding(self, event: Event, assumptions: Assumptions) -> Violation | None:
        """A thread's copy comes on top of a full phase of its copies to other places, which nothing has awaited."""
        if self.arriving or max(self.seen) == self.phases or event.action.verb is not Verb.START:
            return None
        for other in self.completed:
            if other.action.verb is not Verb.START or other.point.thread != event.point.thread:
                return None
            pairs = ((a, b) for a in other.writes for b in event.writes if a[0] == b[0])
            if any(a[1].overlaps(b[1], assumptions.less) is not False for a, b in pairs):
                return None
        assert event.counter is not None
        return Violation(
            HazardKind.CROWDED, event, self.completed[0], event.counter[0], (self.arrivals + 1, self.arrivals)
        )

    def left_over(self) -> Violation | None:
        """A last phase of plain arrivals need not be observed, as when a pipeline's last slots are released."""
        last = (self.arriving or self.completed)[-1]
        assert last.counter is not None
        behind = self.phases - max(self.seen)
        if behind > (2 if max(self.seen) else 1):
            return Violation(
                HazardKind.UNOBSERVED, self.completed[-1], None, last.counter[0], (max(self.seen), self.phases)
            )
        if self.arriving:
            return Violation(HazardKind.HALF_ARRIVED, last, None, last.counter[0], (len(self.arriving), self.arrivals))
        copies = [each for each in self.completed if each.action.verb is Verb.START and behind]
        return Violation(HazardKind.LEFT_OVER, copies[-1], None, last.counter[0]) if copies else None

    @property
    def key(self) -> Hashable:
        """For a single thread."""
        behind = min(self.phases - self.seen[0], 3)
        waiting = (*(self.completed if behind else ()), *self.arriving)
        return behind, behind and not self.seen[0], *[event.action.site for event in waiting]
