"""Semaphores and barriers: how they were declared, and who starts and waits on them, in any order."""

from __future__ import annotations

from pallas_lint.analyses.sync.places import Place, overlap, place_of
from pallas_lint.ir import ops
from pallas_lint.ir.copies import CopyStart, SignalWait
from pallas_lint.ir.kinds import RegionKind, Role
from pallas_lint.ir.launches import GPU_KERNEL, WARP_PIPELINE, Trace
from pallas_lint.ir.objects import SEMAPHORES
from pallas_lint.ir.ops import remembered
from pallas_lint.ir.traced import Buffer, Ref, is_obj, kind_of
from pallas_lint.ir.values import Value
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.algebra import is_exact
from pallas_lint.symbolic.constraints import Constraints


def is_followed(signal: Value) -> bool:
    """Whether every wait on it in this kernel is in sight."""
    return type(signal) is Ref and not signal.buffer.doubts


def is_private(signal: Value) -> bool:
    """Whether it is followed, and no other kernel can use it."""
    return is_followed(signal) and signal.buffer.role in (Role.SCRATCH, Role.SCOPED)


def semaphore_type(signal: Value) -> str | None:
    """The type that a TPU semaphore was declared with: DMA, REGULAR or BARRIER."""
    declared = signal.buffer.origin.value if type(signal) is Ref else None
    name = kind_of(declared)
    return name.rpartition(".")[2] if name.startswith("pltpu.") and name in SEMAPHORES else None


def arrivals_of(barrier: Buffer, constraints: Constraints) -> int | None:
    declared = barrier.origin.value
    count = constraints.resolve(declared.get("num_arrivals", 1)) if is_obj(declared, "plgpu.Barrier") else None
    return count if type(count) is int else None


def is_threaded(trace: Trace) -> bool:
    """Whether several threads or blocks of a GPU kernel may work on one buffer."""
    launch = trace.launch
    if trace.backend != MOSAIC_GPU:
        return False
    fields = launch and (launch.args if launch.kind == GPU_KERNEL else getattr(launch.mesh, "args", None))
    if fields is None:
        return launch is None or launch.mesh is not None
    if fields.get("num_threads") not in (None, 1) or fields.get("cluster") not in (None, ()):
        return True
    regions = {op.region for op in trace.ops if op.region}
    return any(
        outer.kind is RegionKind.WARPS or outer.name == WARP_PIPELINE for inner in regions for outer in inner.chain()
    )


@remembered
def _uses(trace: Trace) -> dict[tuple[type, Buffer], list[Place]]:
    found: dict[tuple[type, Buffer], list[Place]] = {}
    for op in trace.ops:
        if type(op) is CopyStart or type(op) is SignalWait:
            for arg in op.copy.signals if type(op) is CopyStart else (op.signal,):  # type: ignore[union-attr]
                if type(arg.value) is Ref:
                    found.setdefault((type(op), arg.value.buffer), []).append(place_of(arg.value))
    return found


def has_counterpart(op: CopyStart | SignalWait, signal: Ref) -> bool:
    """Whether, anywhere in the kernel, a wait may match this start or a start this wait."""
    if plain_uses(signal.buffer):
        return True
    own = place_of(signal)
    others = _uses(op.trace).get((SignalWait if type(op) is CopyStart else CopyStart, signal.buffer), ())
    return any(overlap(_constant_part(own), _constant_part(other), op.constraints) is not False for other in others)


def slot_of(signal: Value) -> tuple[object, ...]:
    """What tells one semaphore of an array from the others, as far as numbers do."""
    return tuple(_constant_part(place_of(signal)).stretches.items()) if type(signal) is Ref else ()


def _constant_part(place: Place) -> Place:
    """The same index may have any value on another turn, so only numbers tell two places apart."""
    fixed = {dimension: part for dimension, part in place.stretches.items() if type(part.start) is int}
    return place._replace(stretches=fixed)


def plain_uses(buffer: Buffer) -> list[ops.Effect]:
    """Where a semaphore is signalled or awaited without a copy."""
    effects = (op for op in buffer.log if type(op) is ops.Effect)
    return [effect for effect in effects if effect.via in ("pl.semaphore_signal", "pl.semaphore_wait")]


def is_steered(op: CopyStart | SignalWait) -> bool:
    """Whether loaded data decides if it runs or how much it moves, so that it may do nothing."""
    ends = [op.copy.source.value, op.copy.destination.value] if op.copy else []
    sizes = [size for end in ends if type(end) is Ref for size in end.shape or ()]
    return not is_exact(*sizes, *(region.test for region in op.regions))
