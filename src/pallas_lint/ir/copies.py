"""What the tracer records of asynchronous copies."""

from __future__ import annotations

from dataclasses import dataclass

from pallas_lint.ir.ops import Call, Op
from pallas_lint.ir.traced import Ref
from pallas_lint.ir.values import Arg, Value
from pallas_lint.symbolic.conditions import Condition


@dataclass(eq=False)
class Copy:
    """A copy's operands; on a TPU, also its descriptor.

    `kind` is "local", "remote" or "sync" on a TPU, and "load" (GMEM to SMEM) or "store" on a GPU. `signals` are the
    semaphores or the barrier that report its end.
    """

    call: Call
    kind: str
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
        return self.kind not in ("load", "store")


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
class SignalWait(Synchronisation):
    """A wait on a semaphore or barrier. `copy` is the descriptor that it goes through, if any."""

    signal: Arg
    copy: Copy | None = None


@dataclass(eq=False, repr=False, slots=True)
class SmemCommit(Synchronisation):
    """`plgpu.commit_smem()`."""


@dataclass(eq=False, repr=False, slots=True)
class GroupCommit(Synchronisation):
    """A new group of SMEM to GMEM copies begins.

    Each copy is taken to open one, even with `commit_group=False`, as in JAX's interpreter. That can only make a wait
    cover more than it does on a GPU.
    """


@dataclass(eq=False, repr=False, slots=True)
class GroupWait(Synchronisation):
    """`plgpu.wait_smem_to_gmem`. The latest `keep` groups may stay in flight; it is 0 if the number is unknown."""

    keep: int
