"""What happens when a skeleton runs, and what can go wrong."""

from __future__ import annotations

import enum
from collections.abc import Hashable
from typing import NamedTuple, Protocol, Self, TypeAlias

from pallas_lint.analyses.boxes import Box
from pallas_lint.analyses.sync.assumptions import Assumptions
from pallas_lint.analyses.sync.skeleton import WARPS, Instruction
from pallas_lint.symbolic.symbols import Size

BufferBox: TypeAlias = tuple[int, Box]  # A buffer's number, and a part of it.
Counter: TypeAlias = tuple[int, tuple[int, ...]]  # An array of semaphores or barriers, and an index into it.


class Iteration(NamedTuple):
    """One turn of the loop or grid axis at the site `loop`."""

    loop: int
    turn: int


class ProgramPoint(NamedTuple):
    """A moment in a run. Each thread has a number, and is followed by those of its warps."""

    thread: int
    iterations: tuple[Iteration, ...]

    @property
    def warpgroup(self) -> int:
        return self.thread // (WARPS + 1)

    @property
    def warp(self) -> int | None:
        return self.thread % (WARPS + 1) - 1 if self.thread % (WARPS + 1) else None


class Event(NamedTuple):
    """An action with its terms evaluated."""

    action: Instruction
    point: ProgramPoint
    reads: tuple[BufferBox, ...] = ()
    writes: tuple[BufferBox, ...] = ()
    counter: Counter | None = None
    amount: Size = 1


class HazardKind(enum.Enum):
    """What is wrong with a fault's `event`, and what its `other` is."""

    READ_EARLY = enum.auto()  # It reads what the other may still be writing.
    OVERWRITTEN = enum.auto()  # It writes what the other may still be reading.
    CLOBBERED = enum.auto()  # It stores to what the other may still be writing.
    UNFENCED = enum.auto()  # It reads asynchronously what the other has stored, with no commit between.
    HANG = enum.auto()  # Nothing can end this wait. The other is the last signal, if there was one.
    DEADLOCK = enum.auto()  # Only a thread that is stuck in the other wait can end this one.
    LEFT_OVER = enum.auto()  # No wait follows this start or signal.
    CROWDED = enum.auto()  # This copy begins a phase of a barrier, and was meant for that of the other copy.
    OVERRUN = enum.auto()  # The barrier has gone two phases past this wait. The other is the last arrival.
    UNOBSERVED = enum.auto()  # Nothing waits for the phases that this arrival completes.
    HALF_ARRIVED = enum.auto()  # This arrival begins a phase that is never completed.
    OUT_OF_RANGE = enum.auto()  # Its slot lies outside the array.
    UNSET = enum.auto()  # It reads memory that nothing has set, and the other writes that to a result.


class Violation(NamedTuple):
    kind: HazardKind
    event: Event
    other: Event | None
    buffer: int  # The buffer or counter that it is about.
    numbers: tuple[int, ...] = ()  # For the message: an index and an extent, or what there is and what is wanted.


class PathView(Protocol):
    """What a machine knows of the path that it is on."""

    assumptions: Assumptions

    def suspect(self, start: Event, fault: Violation) -> None:
        """The fault happens unless this start or wait is for nothing, as data may decide. The path assumes that."""

    def vindicate(self, start: Event) -> None:
        """This start or wait, which may be for nothing, was also right if it was for something."""


class Detail(enum.IntEnum):
    """How much of a machine's state a key tells."""

    OUTLINE = enum.auto()  # Not what is unknown.
    ON_CHIP = enum.auto()  # Not the places in HBM, which move on from turn to turn.
    ALL = enum.auto()


class Machine(Protocol):
    """The part of a path's state that events act on."""

    def copy(self) -> Self: ...

    def apply(self, event: Event, path: PathView) -> Violation | None: ...

    def key(self, detail: Detail) -> Hashable:
        """Equal for two machines that will answer all events alike."""

    def mark(self) -> int:
        """Names this moment, for `skip`."""

    def skip(self, since: int, laps: int, point: ProgramPoint) -> None:
        """Go on as if what has happened since the mark had happened so many times more."""

    def widen(self) -> None:
        """Forget details at the cost of some faults, so that more paths come to the same state."""
