"""What the tracer records of asynchronous work, and of the operations that order it."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from pallas_lint.ir.ops import Call, Op
from pallas_lint.ir.traced import Ref
from pallas_lint.ir.values import Arg, Value
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.symbols import Size


class CopyKind(enum.Enum):
    LOCAL = enum.auto()  # A TPU's DMA.
    REMOTE = enum.auto()  # One to another device.
    SYNC = enum.auto()  # One that is awaited at once.
    LOAD = enum.auto()  # From a GPU's GMEM to its SMEM.
    STORE = enum.auto()  # The other way.


class Queue(enum.StrEnum):
    """Asynchronous work that a GPU thread awaits by its age, and not through a barrier of its own."""

    STORES = "stores"  # Copies out of SMEM.
    LOADS = "loads"  # Copies into SMEM on a GPU before Hopper.
    WGMMA = "wgmma"
    TENSOR_CORE = "tcgen05"  # Products, and copies into TMEM.
    TMEM_LOADS = "tmem_loads"
    TMEM_STORES = "tmem_stores"


@dataclass(eq=False)
class Copy:
    """A copy's operands; on a TPU, also its descriptor. `signals` are the semaphores or barrier that report its end."""

    call: Call
    kind: CopyKind
    source: Arg
    destination: Arg
    signals: tuple[Arg, ...] = ()
    handle: Ref | None = None  # Stands for the descriptor itself, and escapes with it.
    started: bool = False
    awaited: bool = False

    @property
    def holds(self) -> tuple[Value, ...]:
        return self.handle, self.source.value, self.destination.value, *(arg.value for arg in self.signals)

    @property
    def escaped(self) -> bool:
        return self.handle is not None and bool(self.handle.buffer.doubts)

    @property
    def on_tpu(self) -> bool:
        return self.kind not in (CopyKind.LOAD, CopyKind.STORE)

    def end_for(self, signal: Arg) -> Arg:
        """The operand whose bytes one of the semaphores counts: the source for a send semaphore."""
        return self.destination if signal is self.signals[-1] else self.source


@dataclass(eq=False, repr=False, slots=True)
class CopyMade(Op):
    """A copy is described, whether or not it is ever started."""

    copy: Copy


@dataclass(eq=False, repr=False, slots=True)
class Synchronisation(Op):
    """An operation that starts, fences or awaits asynchronous work."""


@dataclass(eq=False, repr=False, slots=True)
class CopyStart(Synchronisation):
    """A copy begins, if `predicate` holds."""

    copy: Copy
    predicate: Condition = True


@dataclass(eq=False, repr=False, slots=True)
class AsyncStart(Synchronisation):
    """The function `via` begins asynchronous work other than a copy: a matrix product, or an access to TMEM."""

    via: str
    queue: Queue
    reads: tuple[Ref, ...]
    writes: tuple[Ref, ...]


@dataclass(eq=False, repr=False, slots=True)
class Signal(Synchronisation):
    """A semaphore gains `amount`, or a barrier an arrival: at once, or when the thread's work in `queue` has ended."""

    signal: Arg
    amount: Value = 1
    predicate: Condition = True
    is_remote: bool = False  # It goes to another device, core or block.
    queue: Queue | None = None


@dataclass(eq=False, repr=False, slots=True)
class SignalWait(Synchronisation):
    """A wait on a semaphore or barrier. It takes the bytes of the descriptor `copy`, or else `amount`.

    With None for both it may take any amount, or leave the semaphore as it is.
    """

    signal: Arg
    copy: Copy | None = None
    amount: Value = None


@dataclass(eq=False, repr=False, slots=True)
class SmemCommit(Synchronisation):
    """`plgpu.commit_smem()`."""


@dataclass(eq=False, repr=False, slots=True)
class GroupCommit(Synchronisation):
    """The SMEM to GMEM copies since the last such operation become a group."""


@dataclass(eq=False, repr=False, slots=True)
class GroupWait(Synchronisation):
    """A wait for all but the latest `keep` groups of a queue."""

    queue: Queue
    keep: Size = 0
