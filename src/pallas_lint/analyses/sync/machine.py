"""Happens-before: which accesses are under way, and which thread knows that which of them has ended.

Each access gets a bit. A thread holds the set of bits that it knows to have ended, and passes it on when it arrives at
a barrier. Asynchronous work hands its bit to its semaphore, barrier or queue, where a wait picks it up. An access to a
place races with each earlier one whose bit the thread lacks.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pallas_lint.analyses.boxes import Box
from pallas_lint.analyses.sync.barriers import Barrier
from pallas_lint.analyses.sync.events import (
    BufferBox,
    Counter,
    Detail,
    Event,
    HazardKind,
    PathView,
    ProgramPoint,
    Violation,
)
from pallas_lint.analyses.sync.semaphores import PendingCopy, Semaphore, may_be_empty
from pallas_lint.analyses.sync.skeleton import Memory, Verb
from pallas_lint.ir.copies import Queue
from pallas_lint.symbolic.symbols import SymExpr

MAX_USES = 64  # Of one buffer. Older ones are forgotten.


class PendingAccess(NamedTuple):
    """A read or a write of one buffer that later ones must be ordered with."""

    bit: int
    event: Event
    box: Box
    is_write: bool


class Queued(NamedTuple):
    """Work in a queue. Its age is the number of groups after its own; JAX's interpreter counts copies instead."""

    bit: int
    event: Event
    groups: int = -1  # Until it is in a group.
    copies: int = 0

    @property
    def age(self) -> int:
        return max(self.groups, self.copies)

    @property
    def newest(self) -> int:
        """Old work that did the same is one entry, with all its bits."""
        return 1 << self.bit.bit_length() - 1


class Setting(NamedTuple):
    """What is the same for all states of a machine."""

    memories: Sequence[Memory]
    arrivals: Mapping[int, int]  # For each array of barriers.
    depth: int  # No wait leaves more groups than this.
    threads: int = 1  # With their warps.
    is_blind: bool = False
    waiters: Mapping[Counter, set[int]] = {}  # With several threads: those that ever wait on each barrier.


class Synchroniser:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.bit = 1  # The next one.
        self.known = [0] * setting.threads
        self.fenced = [0] * setting.threads  # The stores that a thread's asynchronous work will see.
        self.uses: dict[int, tuple[PendingAccess, ...]] = {}
        self.queues: dict[tuple[int, Queue], tuple[Queued, ...]] = {}
        self.semaphores: dict[Counter, Semaphore] = {}
        self.barriers: dict[Counter, Barrier] = {}
        self.lost: frozenset[int] = frozenset()

    def copy(self) -> Synchroniser:
        twin = Synchroniser(self.setting)
        twin.bit, twin.known, twin.fenced, twin.lost = self.bit, self.known[:], self.fenced[:], self.lost
        twin.uses, twin.queues = self.uses.copy(), self.queues.copy()
        twin.semaphores, twin.barriers = self.semaphores.copy(), self.barriers.copy()
        return twin

    def apply(self, event: Event, path: PathView) -> Violation | None:
        action, thread = event.action, event.point.thread
        match action.verb:
            case Verb.ACCESS | Verb.START | Verb.SIGNAL:
                return self._begin(event, path)
            case Verb.WAIT:
                return self._wait(event, path)
            case Verb.GROUP:
                self._age(event, groups=1)
            case Verb.DRAIN if action.queue:
                self._drain(event.point, action.queue, event.amount if type(event.amount) is int else 0)
            case Verb.FENCE:
                self.fenced[thread] = self.known[thread]
            case Verb.HEARSAY:
                self._hear(event)
            case Verb.SETTLE:
                for queue in [queue for (_, queue), work in self.queues.items() if work]:
                    self._drain(event.point, queue, 0)
                self.fenced[thread] = self.known[thread]
            case Verb.RENEW | Verb.LOSE:
                self._renew(action.buffers)
                self.lost |= set(action.buffers if action.verb is Verb.LOSE else ())
            case Verb.FINISH:
                return self.finish(event, path)
        return None

    def _begin(self, event: Event, path: PathView) -> Violation | None:
        action, thread, counter = event.action, event.point.thread, event.counter
        if event.amount != 1 and path.assumptions.bounds(event.amount)[1] <= 0:
            return None
        # What a remote copy writes here is another device's doing, at another time.
        for is_write, places in ((False, event.reads), (True, () if action.is_remote else event.writes)):
            for place in places:
                if place[0] in self.uses and (fault := self._check(event, place, is_write, path)):
                    if not may_be_empty(event.amount, path.assumptions):
                        return fault
                    path.suspect(event, fault)
                    return None
        if action.verb is Verb.ACCESS and self.setting.threads == 1 and not event.writes:
            return None
        if counter is not None and counter[0] in self.lost:
            return None
        bit, self.bit = self.bit, self.bit << 1
        self._record(bit, event, path)
        if action.verb is Verb.ACCESS:
            self.known[thread] |= bit
        elif counter is None:
            self._enqueue(bit, event)
        elif counter[0] in self.setting.arrivals:
            return self._arrive(bit, event, counter, path)
        else:
            self.semaphores[counter] = self._semaphore(counter).signalled(PendingCopy(bit, event, event.amount))
        return None

    def _record(self, bit: int, event: Event, path: PathView) -> None:
        site, thread, is_plain = event.action.site, event.point.thread, event.action.verb is Verb.ACCESS
        for is_write, places in ((False, event.reads), (True, event.writes)):
            for buffer, box in places:
                needs_fence = is_write and self.setting.memories[buffer].needs_fence
                if buffer in self.lost or (is_plain and self.setting.threads == 1 and not needs_fence):
                    continue
                kept = [
                    use
                    for use in self._live(buffer)[-MAX_USES:]
                    if use.box != box or use.event.action.site != site or use.event.point.thread != thread
                ]
                if needs_fence and not is_plain:  # What was stored there is gone.
                    stores = [use for use in kept if use.is_write and use.event.action.verb is Verb.ACCESS]
                    gone = {use.bit for use in stores if use.box.overlaps(box, path.assumptions.less) is not False}
                    kept = [use for use in kept if use.bit not in gone]
                self.uses[buffer] = (*kept, PendingAccess(bit, event, box, is_write))

    def _live(self, buffer: int) -> Sequence[PendingAccess]:
        """The uses that can still matter. With several threads all are kept."""
        uses, known, fenced = self.uses.get(buffer, ()), self.known[0], self.fenced[0]
        if self.setting.threads > 1:
            return uses
        return [use for use in uses if not use.bit & (fenced if use.event.action.verb is Verb.ACCESS else known)]

    def _check(self, event: Event, place: BufferBox, is_write: bool, path: PathView) -> Violation | None:
        (buffer, box), thread = place, event.point.thread
        known, is_plain = self.known[thread], event.action.verb is Verb.ACCESS
        for use in self.uses[buffer]:
            other = use.event
            if use.bit & known:
                if is_plain or is_write or other.action.verb is not Verb.ACCESS or not use.is_write:
                    continue
                if use.bit & self.fenced[thread] or not self.setting.memories[buffer].needs_fence:
                    continue
                kind = HazardKind.UNFENCED
            elif is_write and use.is_write:
                is_product = (event.action.queue, other.action.queue) == (Queue.TENSOR_CORE, Queue.TMEM_STORES)
                if is_plain == (other.action.verb is Verb.ACCESS) and not is_product:
                    continue  # Two copies, or two threads, may well write the same values.
                kind = HazardKind.CLOBBERED
            elif is_write or use.is_write:
                kind = HazardKind.OVERWRITTEN if is_write else HazardKind.READ_EARLY
            else:
                continue
            if self._may_be_ordered(other, event) or not use.box.overlaps(box, path.assumptions.less):
                continue
            fault = Violation(kind, event, other, buffer)
            if other.amount == 1 or not may_be_empty(other.amount, path.assumptions):
                return fault
            self.known[thread] |= use.bit
            if path.assumptions.bounds(other.amount)[1] > 0:
                path.suspect(other, fault)
        return None

    def _may_be_ordered(self, first: Event, then: Event) -> bool:
        thread, queue = then.point.thread, first.action.queue
        if queue is Queue.TENSOR_CORE and then.action.queue is queue and first.point.thread == thread:
            return True  # The tensor core takes a thread's work in order.
        if not self.setting.is_blind:
            return False
        others = self.setting.waiters.get(first.counter, set()) - {thread} if first.counter else None
        return first.point.thread != thread or queue is Queue.TENSOR_CORE or bool(others)

    def _semaphore(self, counter: Counter) -> Semaphore:
        return self.semaphores.get(counter) or Semaphore(may_hold_more=not self.setting.memories[counter[0]].is_private)

    def barrier(self, counter: Counter) -> Barrier:
        return self.barriers.get(counter) or Barrier(self.setting.arrivals[counter[0]], (0,) * self.setting.threads)

    def _arrive(self, bit: int, event: Event, counter: Counter, path: PathView) -> Violation | None:
        thread, barrier = event.point.thread, self.barrier(counter)
        if fault := barrier.crowding(event, path.assumptions):
            return fault
        known = self.known[thread] | bit
        if event.action.queue:
            for queued in self.queues.get((event.point.warpgroup, event.action.queue), ()):
                known |= queued.bit
        self.barriers[counter] = barrier.arrived(event, known, self.fenced[thread])
        return None

    def is_blocked(self, event: Event) -> bool:
        counter = event.counter
        if event.action.verb is not Verb.WAIT or counter is None or counter[0] in self.lost:
            return False
        return self.barrier(counter).lead_over(event.point) < 1

    def _wait(self, event: Event, path: PathView) -> Violation | None:
        counter, thread = event.counter, event.point.thread
        if counter is None or counter[0] in self.lost:
            self._hear(event)
            return None
        if counter[0] not in self.setting.arrivals:
            after = self._semaphore(counter).awaited(event, path)
            if isinstance(after, Violation):
                return after
            self.semaphores[counter] = after[0]
            self.known[thread] |= after[1]
            return None
        barrier = self.barrier(counter)
        lead = barrier.lead_over(event.point)
        if lead < 1:
            return barrier.hang(event)
        if lead > 1 and not self.setting.is_blind:
            return Violation(HazardKind.OVERRUN, event, barrier.completed[-1], counter[0])
        self.barriers[counter] = barrier.observed(event.point)
        self.known[thread] |= barrier.known
        self.fenced[thread] |= barrier.fenced
        if self.setting.is_blind:
            self._hear(event)
        return None

    def _hear(self, event: Event) -> None:
        """Another device may have seen a remote copy end. Another thread may have fenced, or seen a product end."""
        thread = event.point.thread
        for semaphore in self.semaphores.values():
            for pending in semaphore.pending:
                self.known[thread] |= pending.bit if pending.event.action.is_remote else 0
        if event.counter is None or event.counter[0] in self.lost:
            self._drain(event.point, Queue.TENSOR_CORE, 0)
        if self.setting.is_blind:
            self.fenced[thread] = self.known[thread]

    def _enqueue(self, bit: int, event: Event) -> None:
        if (queue := event.action.queue) is None:
            self.known[event.point.thread] |= bit
            return
        self._age(event, copies=1)
        key = event.point.warpgroup, queue
        self.queues[key] = (*self.queues.get(key, ()), Queued(bit, event))
        if queue is Queue.WGMMA:  # JAX's own pipelines count on it that one product has ended when the next begins.
            self._drain(event.point, queue, 1)

    def _age(self, event: Event, groups: int = 0, copies: int = 0) -> None:
        assert event.action.queue is not None
        key, depth = (event.point.warpgroup, event.action.queue), self.setting.depth
        aged: dict[Hashable, Queued] = {}
        for each in self.queues.get(key, ()):
            ages = min(each.groups + groups, depth), min(each.copies + copies, depth)
            name = each.event.action.site, each.event.reads, each.event.writes, max(ages)
            aged[name] = Queued(each.bit | (aged[name].bit if name in aged else 0), each.event, *ages)
        self.queues[key] = tuple(aged.values())

    def _drain(self, point: ProgramPoint, queue: Queue, keep: int) -> None:
        if work := self.queues.get((point.warpgroup, queue)):
            self.queues[point.warpgroup, queue] = tuple(each for each in work if each.age < keep)
            for each in work:
                self.known[point.thread] |= each.bit if each.age >= keep else 0

    def _renew(self, buffers: Iterable[int]) -> None:
        for buffer in buffers:
            self.uses.pop(buffer, None)
            for counters in (self.semaphores, self.barriers):
                for counter in [counter for counter in counters if counter[0] == buffer]:
                    del counters[counter]
                    for other, uses in self.uses.items():
                        self.uses[other] = tuple([use for use in uses if use.event.counter != counter])

    def finish(self, event: Event, path: PathView) -> Violation | None:
        buffers = event.action.buffers
        for counter, semaphore in self.semaphores.items():
            if counter[0] in buffers and (fault := semaphore.left_over(path)):
                return fault
        for counter, barrier in self.barriers.items():
            if counter[0] in buffers and (fault := barrier.left_over()):
                return fault
        stores = () if buffers else self.queues.get((event.point.warpgroup, Queue.STORES), ())
        return Violation(HazardKind.LEFT_OVER, stores[-1].event, None, -1) if stores else None

    def key(self, detail: Detail) -> Hashable:
        memories = self.setting.memories

        def where(buffer: int, box: Box) -> Hashable:
            if detail is not Detail.ALL and memories[buffer].is_off_chip:
                return None
            if detail is Detail.OUTLINE:
                return tuple([None if type(run.start) is SymExpr else run.start for run in box.intervals])
            return box

        live = {buffer: self._live(buffer) for buffer in self.uses}
        places = {use.bit: (use.event.action.site, where(each, use.box)) for each in live for use in live[each]}

        def amount(pending: PendingCopy) -> Hashable:
            if isinstance(pending.amount, int):
                return places.get(pending.bit), pending.amount
            return pending.event.action.site, None if detail is Detail.OUTLINE else pending.amount

        busy = [(counter, each) for counter, each in self.semaphores.items() if each.pending or each.may_hold_more]
        return (
            frozenset(places.values()),
            frozenset([(key, places.get(each.newest), each.age) for key, work in self.queues.items() for each in work]),
            frozenset([(counter, each.may_hold_more, *map(amount, each.pending)) for counter, each in busy]),
            frozenset([(counter, barrier.key) for counter, barrier in self.barriers.items()]),
            self.lost,
        )

    def widen(self) -> None:
        self.uses = {}

    def mark(self) -> int:
        return self.bit

    def skip(self, since: int, laps: int, point: ProgramPoint) -> None:
        self.uses = {
            buffer: uses for buffer, uses in self.uses.items() if not self.setting.memories[buffer].is_off_chip
        }
