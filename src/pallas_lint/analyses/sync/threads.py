"""Several threads: each is run by itself into a log, and the logs are then played together, as in WEFT (2015).

Barriers order the threads in the same way whichever runs first, so one schedule shows each race and each deadlock.
"""

from __future__ import annotations

from collections import Counter as Tally
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

from pallas_lint.analyses.sync.events import Counter, Detail, Event, HazardKind, PathView, ProgramPoint, Violation
from pallas_lint.analyses.sync.executor import GivesUp
from pallas_lint.analyses.sync.machine import Setting, Synchroniser
from pallas_lint.analyses.sync.skeleton import WARPS, Instruction, Verb

Traffic: TypeAlias = "Tally[tuple[Counter, int | None]]"  # For each barrier: its arrivals, and each thread's waits.


class OutOfStep(GivesUp):
    """The threads left out turns that do not go together."""


class Skip(NamedTuple):
    """Turns of a loop were left out here."""

    point: ProgramPoint
    traffic: Traffic


def _traffic(entries: Iterable[Event | Skip]) -> Traffic:
    found: Traffic = Tally()
    for entry in entries:
        if isinstance(entry, Skip):
            found += entry.traffic
        elif entry.counter is not None:
            found[entry.counter, entry.point.thread if entry.action.verb is Verb.WAIT else None] += 1
    return found


class Log:
    """A machine that only takes note."""

    def __init__(self, entries: list[Event | Skip], digest: tuple[int, int] = (0, 0)) -> None:
        self.entries = entries
        self._digest = digest  # A number of entries, and their hash.

    def copy(self) -> Log:
        self.key(Detail.ALL)
        return Log(self.entries[:], self._digest)

    def apply(self, event: Event, path: PathView) -> None:
        self.entries.append(event)

    def key(self, detail: Detail) -> Hashable:
        if detail is not Detail.ALL:
            return None
        done, digest = self._digest
        for entry in self.entries[done:]:
            parts = frozenset(entry.traffic.items()) if isinstance(entry, Skip) else (entry.action.site, *entry[1:])
            digest = hash((digest, parts))
        self._digest = len(self.entries), digest
        return self._digest

    def mark(self) -> int:
        return len(self.entries)

    def skip(self, since: int, laps: int, point: ProgramPoint) -> None:
        self.entries.append(Skip(point, Tally({key: n * laps for key, n in _traffic(self.entries[since:]).items()})))

    def widen(self) -> None:
        """Nothing can be left out of a log."""


def _skips_agree(log: Log, setting: Setting, lost: set[int]) -> bool:
    """Whether each barrier lost as many phases as each thread that waits on it lost waits."""
    skipped = _traffic(entry for entry in log.entries if isinstance(entry, Skip))
    for counter in {counter for counter, _ in skipped if counter[0] not in lost}:
        phases, rest = divmod(skipped[counter, None], setting.arrivals[counter[0]])
        if rest or any(skipped[counter, thread] != phases for thread in setting.waiters.get(counter, ())):
            return False
    return True


def _never_signalled(events: list[Event], lost: set[int]) -> Event | None:
    """A wait on a barrier at which nothing arrives in the whole run."""
    signalled = {event.counter for event in events if event.action.verb is not Verb.WAIT}
    waits = (event for event in events if event.action.verb is Verb.WAIT and event.action.site >= 0)
    return next(
        (wait for wait in waits if wait.counter and wait.counter[0] not in lost and wait.counter not in signalled), None
    )


def play(log: Log, setting: Setting, threads: int, path: PathView) -> Violation | None:
    """The first fault when the threads run together."""
    events = [entry for entry in log.entries if isinstance(entry, Event)]
    waiters: dict[Counter, set[int]] = defaultdict(set)
    lost = {counter for counter, arrivals in setting.arrivals.items() if arrivals < 1}
    for event in events:
        if event.action.verb is Verb.WAIT and event.counter is not None:
            waiters[event.counter].add(event.point.thread)
        elif event.action.verb is Verb.LOSE:
            lost.update(buffer for buffer in event.action.buffers if buffer in setting.arrivals)
    setting = setting._replace(threads=threads * (WARPS + 1), waiters=waiters, is_blind=setting.is_blind or bool(lost))
    machine = Synchroniser(setting)
    machine.lost = frozenset(lost)
    is_whole = _skips_agree(log, setting, lost)
    queues: dict[int, deque[Event | Skip]] = defaultdict(deque)
    for entry in log.entries:
        if isinstance(entry, Event) or not is_whole:
            queues[entry.point.thread].append(entry)
    if fault := _interleave(list(queues.values()), machine, path):
        # Arrivals at the wrong barrier crowd that one, but the one that they leave out hangs on every schedule.
        starved = _never_signalled(events, lost) if fault.kind is HazardKind.OVERRUN else None
        return machine.barrier(starved.counter).hang(starved) if starved and starved.counter else fault
    if any(isinstance(queue[0], Skip) for queue in queues.values() if queue):
        raise OutOfStep("its threads' loops are long, and not in step")
    if stuck := [[entry for entry in queue if isinstance(entry, Event)] for queue in queues.values() if queue]:
        return _standstill(stuck, machine)
    private = tuple([counter for counter in setting.arrivals if setting.memories[counter].is_private])
    return (
        machine.finish(Event(Instruction(Verb.FINISH, 0, buffers=private), ProgramPoint(0, ())), path)
        if private
        else None
    )


def _interleave(queues: list[deque[Event | Skip]], machine: Synchroniser, path: PathView) -> Violation | None:
    """Run until no thread can go on. A thread gives way when it has arrived, so that waiters keep up."""
    has_moved = True
    while has_moved:
        has_moved = False
        for queue in queues:
            while queue and isinstance(event := queue[0], Event) and not machine.is_blocked(event):
                if fault := machine.apply(event, path):
                    return fault
                queue.popleft()
                has_moved = True
                if event.counter is not None and event.action.verb is Verb.SIGNAL:
                    break
    return None


def _standstill(stuck: list[list[Event]], machine: Synchroniser) -> Violation:
    """Follow who waits for whom, to a wait that nobody is left to end, or round a circle."""
    visited: list[list[Event]] = []
    current = next((each for each in stuck if each[0].action.site >= 0), stuck[0])
    while not any(current is each for each in visited):
        visited.append(current)
        wait = current[0]
        assert wait.counter is not None
        barrier = machine.barrier(wait.counter)
        arriving = [
            each for each in stuck for e in each if e.counter == wait.counter and e.action.verb is not Verb.WAIT
        ]
        others = [each for each in arriving if each is not current]
        if len(barrier.arriving) + len(arriving) < barrier.arrivals or not others:
            return barrier.hang(wait)
        current = others[0]
    first = next(position for position, each in enumerate(visited) if each is current)
    waits = [each[0] for each in visited[first:] if each[0].action.site >= 0]
    for wait in waits:  # One that lacks arrivals in the whole run is the cause, though it shows as a circle.
        assert wait.counter is not None
        barrier, left = machine.barrier(wait.counter), _traffic(event for each in stuck for event in each)
        coming = (len(barrier.arriving) + left[wait.counter, None]) // barrier.arrivals
        if coming < left[wait.counter, wait.point.thread] or len(waits) == 1:
            return barrier.hang(wait)
    assert waits[0].counter is not None
    return Violation(HazardKind.DEADLOCK, waits[0], waits[1], waits[0].counter[0])
