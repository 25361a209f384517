"""The reads and writes of a kernel's own threads, as actions."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from pallas_lint.analyses.sync.lowering import Lowering
from pallas_lint.analyses.sync.skeleton import BufferView, Instruction, Verb
from pallas_lint.ir import ops
from pallas_lint.ir.copies import Synchronisation
from pallas_lint.ir.launches import Region, Trace
from pallas_lint.ir.ops import Op, remembered
from pallas_lint.ir.traced import Buffer, Indexing, Ref
from pallas_lint.ir.values import Value

MAX_ALIKE = 3  # Accesses to one slot with no synchronisation between them. More would show nothing new.


def views_of(lowering: Lowering, op: Op, buffers: Collection[Buffer], *values: Value) -> tuple[BufferView, ...]:
    return tuple([lowering.view(ref, op.region) for ref in values if type(ref) is Ref and ref.buffer in buffers])


@remembered
def _stretches(trace: Trace) -> list[int]:
    """For each operation, how many that synchronise come before it."""
    counts, count = [], 0
    for op in trace.ops:
        count += isinstance(op, Synchronisation)
        counts.append(count)
    return counts


def plain_accesses(buffer: Buffer) -> Iterator[ops.Load | ops.Store]:
    """Those that surely touch all of their view, and whose value is used."""
    for op in buffer.log:
        if (type(op) is ops.Store and not op.masked) or (type(op) is ops.Load and not op.masked and op.result.used):
            yield op


def add_accesses(lowering: Lowering, buffer: Buffer, with_loads: bool = True) -> None:
    trace = lowering.kernel.trace
    stretches = _stretches(trace)
    counts: dict[tuple[type, Region | None, int, object], int] = {}
    for op in plain_accesses(buffer):
        if op.trace is not trace or not (with_loads or type(op) is ops.Store):
            continue
        first = next((step.picks[0].start for step in op.view.steps if type(step) is Indexing and step.picks), None)
        key = type(op), op.region, stretches[op.position], first
        counts[key] = counts.get(key, 0) + 1
        if counts[key] <= MAX_ALIKE:
            views = (lowering.view(op.view, op.region),)
            reads, writes = (views, ()) if type(op) is ops.Load else ((), views)
            lowering.add(op, Instruction(Verb.ACCESS, lowering.site(op), reads, writes))
    lowering.renew_blocks(buffer)
    lowering.lose_to_doubts(buffer)
