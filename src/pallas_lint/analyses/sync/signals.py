"""Semaphores and barriers: how they were declared, and who signals and awaits them, in any order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pallas_lint.analyses.boxes import SOME, Box, box_of
from pallas_lint.analyses.steps import guards
from pallas_lint.ir import ops
from pallas_lint.ir.copies import CopyStart, Signal, SignalWait
from pallas_lint.ir.kinds import Action, Role
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.objects import SEMAPHORES
from pallas_lint.ir.ops import remembered
from pallas_lint.ir.traced import Buffer, Ref, kind_of
from pallas_lint.ir.values import Arg, Value
from pallas_lint.symbolic.constraints import Constraints


class CounterUse(NamedTuple):
    """An operation on a semaphore or barrier."""

    op: CopyStart | Signal | SignalWait
    signal: Arg
    ref: Ref


def uses_by(op: ops.Op) -> Iterator[CounterUse]:
    if isinstance(op, CopyStart | Signal | SignalWait):
        for signal in op.copy.signals if isinstance(op, CopyStart) else (op.signal,):
            if type(signal.value) is Ref:
                yield CounterUse(op, signal, signal.value)


@remembered
def counter_uses(trace: Trace) -> dict[Buffer, list[CounterUse]]:
    found: dict[Buffer, list[CounterUse]] = {}
    for op in trace.ops:
        if isinstance(op, CopyStart | Signal | SignalWait):
            for use in uses_by(op):
                found.setdefault(use.ref.buffer, []).append(use)
    return found


def is_private_buffer(buffer: Buffer) -> bool:
    """Whether no other kernel can signal or await it."""
    return buffer.role in (Role.SCRATCH, Role.SCOPED, Role.BARRIER)


def is_private(signal: Value) -> bool:
    """Whether all that happens to it is in this kernel, and in sight."""
    return type(signal) is Ref and not signal.buffer.doubts and is_private_buffer(signal.buffer)


def semaphore_kind(buffer: Buffer) -> str | None:
    """The type that a TPU semaphore was declared with: DMA, REGULAR or BARRIER."""
    name = kind_of(buffer.origin.value)
    return name.rpartition(".")[2] if name.startswith("pltpu.") and name in SEMAPHORES else None


def semaphore_type(signal: Value) -> str | None:
    return semaphore_kind(signal.buffer) if type(signal) is Ref else None


def plain_uses(buffer: Buffer) -> list[ops.Effect]:
    """Where a semaphore is signalled or awaited without a copy."""
    effects = (op for op in buffer.log if type(op) is ops.Effect)
    return [effect for effect in effects if effect.via in ("pl.semaphore_signal", "pl.semaphore_wait")]


def fixed_part(ref: Ref, constraints: Constraints) -> Box:
    """The same index may have any value on another turn, so only numbers tell two semaphores apart."""
    runs = box_of(ref, constraints).intervals
    return Box(tuple([run._replace(node=None) if type(run.start) is type(run.size) is int else SOME for run in runs]))


def _is_spare(op: ops.Op) -> bool:
    """Whether it is a copy into scratch that nothing reads, which data may keep from ever starting."""
    target = op.copy.destination.value if type(op) is CopyStart else None
    if type(target) is not Ref or not is_private_buffer(target.buffer) or guards(op) is not None:
        return False
    return all(type(each) is ops.Effect and each.action is Action.WRITE for each in target.buffer.log)


@remembered
def unmatched(trace: Trace) -> list[CounterUse]:
    """The starts and signals that no wait anywhere in the kernel may match, and the waits that none of those may."""
    found = []
    for uses in counter_uses(trace).values():
        if not is_private(uses[0].ref):
            continue
        parts = [(type(use.op) is SignalWait, fixed_part(use.ref, trace.constraints)) for use in uses]
        distinct = set(parts)
        alone = {
            (waits, box)
            for waits, box in distinct
            if all(box.overlaps(other, trace.constraints.less) is False for kind, other in distinct if kind != waits)
        }
        found += [use for use, part in zip(uses, parts, strict=True) if part in alone and not _is_spare(use.op)]
    return found
