"""The copies that are surely in flight at each step of a replay, and what the kernel does to them meanwhile.

Whatever may end a copy is taken to end it, and only places that surely overlap count, so a doubt always means silence.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pallas_lint.analyses.sync.moments import Guard, Turn
from pallas_lint.analyses.sync.places import Place, overlap
from pallas_lint.analyses.sync.signals import arrivals_of, is_threaded
from pallas_lint.ir import ops
from pallas_lint.ir.copies import CopyStart, GroupCommit, GroupWait, SignalWait, SmemCommit
from pallas_lint.ir.launches import PALLAS_CALL, Trace
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.ir.values import Value

MAX_PENDING = 32  # Older copies and writes are forgotten.
MAX_WAITS = 3  # A copy that so many conditional waits may have ended counts as ended.


class Hazard(NamedTuple):
    """A mistake with the copy `start`. `kind` says what `other` is:

    "read", a read of its destination, or "overwritten", a write to its source, while it is in flight;
    "uncommitted", a write to its source that no commit has made visible;
    "crowded", the first of the `copies` that it shares one phase of a barrier with;
    "unfinished", the copy itself, in flight when the kernel ends.
    """

    kind: str
    start: CopyStart
    other: Op
    later_turn: bool = False  # The two happen on different turns of a loop.
    copies: int = 0


class Moment(NamedTuple):
    op: Op
    turn: Turn
    guard: Guard
    lap: int  # How often a loop has gone round so far.

    def place(self, value: Value) -> Place | None:
        return self.turn.place(value) if type(value) is Ref else None


@dataclass(eq=False)
class Flight:
    start: CopyStart
    at: Moment
    source: Place | None
    destination: Place | None
    signals: list[Place]
    age: float = 0  # How many groups may have begun after its own.
    waits: tuple[Guard, ...] = ()  # It may have ended where one of these holds.

    def is_running(self, guard: Guard) -> bool:
        return all(map(guard.excludes, self.waits))


def _is_followed_to(signal: Value, start: CopyStart) -> bool:
    return type(signal) is Ref and signal.buffer.is_followed_to(start)


class Flights:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.threaded = is_threaded(trace)
        self.others_commit = self.threaded and any(trace.of_type(SmemCommit))  # Perhaps on this thread's behalf.
        self.flying: list[Flight] = []
        self.dirty: list[tuple[Moment, Place]] = []  # Writes that no `commit_smem` has followed.
        self.commits: set[Guard] = set()
        self.unfenced: list[Flight] = []  # Copies out of SMEM whose own thread has committed nothing.
        self.found: dict[object, Hazard] = {}
        stores = [start.copy.source.value for start in trace.of_type(CopyStart) if start.copy.kind == "store"]
        self.staging = {ref.buffer for ref in stores if type(ref) is Ref}

    def apply(self, now: Moment) -> None:
        match op := now.op:
            case CopyStart():
                if guard := now.guard.given(now.turn.value(op.predicate)):
                    self._start(op, now._replace(guard=guard))
            case ops.Load():
                self._access(now, op.view, "read")
            case ops.Effect():
                self._access(now, op.ref, "read")
            case ops.Store():
                self._access(now, op.view, "overwritten")
                if op.ref.buffer in self.staging:
                    self.dirty = [*self.dirty[-MAX_PENDING:], (now, now.turn.place(op.view))]
            case ops.Allocation():
                self.renew([op.buffer])
            case _:
                self._synchronise(op, now.turn, now.guard)

    def skip(self, syncs: Iterable[Op], turn: Turn, guard: Guard) -> None:
        """Pass over any number of turns of a loop."""
        for op in sorted(syncs, key=lambda op: type(op) is not GroupCommit):
            self._synchronise(op, turn, guard, many=True)

    def renew(self, buffers: Collection[Buffer]) -> None:
        """The buffers' names stand for other memory from here on."""
        for flight in self.flying if buffers else ():
            if flight.source and flight.source.buffer in buffers:
                flight.source = None
            if flight.destination and flight.destination.buffer in buffers:
                flight.destination = None
        self.dirty = [(at, place) for at, place in self.dirty if place.buffer not in buffers]

    def settle(self) -> None:
        """Code that is out of sight may commit SMEM and wait for the copies out of it."""
        self.flying = [flight for flight in self.flying if flight.start.copy.kind != "store"]
        self.dirty, self.unfenced = [], []
        self.commits.add(Guard(self.trace.constraints))

    def finish(self) -> Iterable[Hazard]:
        if self.trace.launch and self.trace.launch.kind == PALLAS_CALL:  # On a GPU it runs its kernel in a pipeline.
            self.settle()
        for flight in self.flying if self.trace.launch else ():
            guard = flight.at.guard
            if flight.is_running(guard) and not (guard.is_choice and self._is_ever_awaited(flight)):
                self._note(Hazard("unfinished", flight.start, flight.start))
        for flight in self.unfenced:
            for at, place in self.dirty:
                in_other_thread = at.guard.is_choice and at.guard.excludes(flight.at.guard)
                if in_other_thread and flight.source and overlap(flight.source, place, self.trace.constraints):
                    self._note(Hazard("uncommitted", flight.start, at.op))
        return self.found.values()

    def _is_ever_awaited(self, flight: Flight) -> bool:
        """If so, the condition on the copy may be just what keeps it from being left over."""
        waits = self.trace.of_type(GroupWait)
        return flight.start.copy.kind != "store" or any(wait.keep == 0 for wait in waits)

    def _note(self, hazard: Hazard) -> None:
        self.found.setdefault(hazard[:3], hazard)

    def _both_happen(self, first: Moment, then: Moment) -> bool:
        """Whether some run that reaches one of the steps surely reaches the other."""
        if then.guard.implies(first.guard):
            return True
        is_faithful = first.lap == then.lap or first.guard.is_exact or not first.guard.is_choice
        return is_faithful and first.guard.implies(then.guard)

    def _clash(self, first: Moment, held: Place | None, then: Moment, touched: Place) -> bool:
        return (
            held is not None and bool(overlap(held, touched, then.guard.constraints)) and self._both_happen(first, then)
        )

    def _access(self, now: Moment, ref: Value, kind: str) -> None:
        touched = None
        for flight in self.flying if type(ref) is Ref else ():
            held = flight.destination if kind == "read" else flight.source
            if held and held.buffer is ref.buffer and (kind, flight.start, now.op) not in self.found:
                touched = touched or now.turn.place(ref)
                if flight.is_running(now.guard) and self._clash(flight.at, held, now, touched):
                    self._note(Hazard(kind, flight.start, now.op, flight.at.lap != now.lap))

    def _start(self, start: CopyStart, now: Moment) -> None:
        copy = start.copy
        self._access(now, copy.source.value, "read")
        if copy.kind != "remote":  # Its destination is on another device.
            self._access(now, copy.destination.value, "overwritten")
        if copy.kind == "load" and type(copy.destination.value) is Ref:
            self.dirty = [(at, place) for at, place in self.dirty if place.buffer is not copy.destination.value.buffer]
        if copy.kind == "sync" or not all(_is_followed_to(arg.value, start) for arg in copy.signals):
            return
        source = None if copy.kind == "load" else now.place(copy.source.value)
        destination = now.place(copy.destination.value) if copy.kind in ("local", "load") else None
        flight = Flight(start, now, source, destination, [now.turn.place(arg.value) for arg in copy.signals])
        if copy.kind == "load":
            self._count_arrivals(flight)
        if copy.kind == "store" and source:
            writes = [at for at, place in self.dirty if self._clash(at, place, now, source)]
            for at in writes:
                self._note(Hazard("uncommitted", start, at.op))
            if writes:  # One commit here would also serve the copies that follow.
                self.dirty = [(at, place) for at, place in self.dirty if not at.guard.implies(now.guard)]
            if self.threaded and len(self.unfenced) < MAX_PENDING and all(map(now.guard.excludes, self.commits)):
                self.unfenced.append(flight)
        self.flying = [*self.flying[-MAX_PENDING:], flight]

    def _count_arrivals(self, flight: Flight) -> None:
        (barrier,), guard = flight.signals, flight.at.guard
        allowed = arrivals_of(barrier.buffer, guard.constraints)
        earlier = [
            other.start
            for other in self.flying
            if other.start.copy.kind == "load"
            and overlap(other.signals[0], barrier, guard.constraints)
            and barrier.stretches.keys() == other.signals[0].stretches.keys()
            and guard.implies(other.at.guard)
            and other.is_running(guard)
        ]
        if allowed is not None and len(earlier) >= allowed:
            self._note(Hazard("crowded", flight.start, earlier[0], copies=len(earlier) + 1))

    def _synchronise(self, op: Op, turn: Turn, guard: Guard, many: bool = False) -> None:
        match op:
            case SmemCommit():
                self.dirty = [(at, place) for at, place in self.dirty if guard.excludes(at.guard)]
                self.commits.add(guard)
            case GroupCommit():
                for flight in self._stores(guard):
                    flight.age += math.inf if many else 1
            case GroupWait():
                self._land([f for f in self._stores(guard) if f.age >= op.keep], guard)
            case SignalWait() | ops.Call():
                signal = op.signal.value if isinstance(op, SignalWait) else op.args.get("sem_or_view", 0)
                place = turn.place(signal) if type(signal) is Ref and self.flying else None
                self._land([flight for flight in self.flying if self._may_end(flight, place, guard)], guard)
                if self.others_commit:
                    self.dirty = [(at, place) for at, place in self.dirty if guard.excludes(at.guard)]
            case ops.Launched():
                self.settle()
            case ops.Doubt():
                self.flying = [f for f in self.flying if not any(at.buffer in op.buffers for at in f.signals)]
                self.renew(op.buffers)
                if op.runs_code:
                    self.settle()

    def _stores(self, guard: Guard) -> list[Flight]:
        """The copies out of SMEM that this thread may have started."""
        return [f for f in self.flying if f.start.copy.kind == "store" and not guard.excludes(f.at.guard)]

    def _may_end(self, flight: Flight, signal: Place | None, guard: Guard) -> bool:
        kind = flight.start.copy.kind
        if kind == "remote" or (kind == "load" and self.threaded):  # Any wait may bring word from whoever saw it end.
            return True
        return signal is not None and any(
            overlap(own, signal, guard.constraints) is not False for own in flight.signals
        )

    def _land(self, ended: list[Flight], guard: Guard) -> None:
        """A wait under a condition leaves the copy running wherever that condition is surely false."""
        for flight in ended:
            if guard.is_choice and len(flight.waits) < MAX_WAITS and not flight.at.guard.implies(guard):
                flight.waits += (guard,)
            else:
                self.flying.remove(flight)
