"""Memory that is read before anything has set it, and whose contents then reach a result."""

from __future__ import annotations

from collections.abc import Iterator

from pallas_lint.analyses import steps
from pallas_lint.analyses.accumulators import Flow, index_terms
from pallas_lint.analyses.boxes import box_of
from pallas_lint.analyses.coverage import is_needed_whole
from pallas_lint.analyses.extents import view_of
from pallas_lint.analyses.sync.hazards import Findings, hazard_of
from pallas_lint.analyses.sync.kernels import Kernel, kernel_of
from pallas_lint.analyses.sync.lowering import OWN, Lowering
from pallas_lint.analyses.sync.skeleton import Instruction, Memory, Recall, Remember, Statement, Verb, When
from pallas_lint.analyses.sync.verdicts import probe, run_contents, search
from pallas_lint.ir import kinds, ops
from pallas_lint.ir.copies import CopyKind, CopyStart
from pallas_lint.ir.kinds import RegionKind, Role, Space
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Op, remembered
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.settings import TPU
from pallas_lint.symbolic import algebra


def _is_read(op: Op) -> bool:
    return type(op) is ops.Load or (type(op) is ops.Effect and op.action is kinds.Action.READ)


def _begins_unset(buffer: Buffer, trace: Trace) -> bool:
    if not buffer.is_seen_whole or buffer.space not in (Space.VMEM, Space.SMEM):
        return False
    if buffer.role is not Role.OUTPUT:
        return buffer.role in (Role.SCRATCH, Role.SCOPED)
    launch = buffer.launch
    return trace.backend == TPU and not buffer.aliased and not (launch and launch.get("should_accumulate_out"))


def _is_plainly_set_first(buffer: Buffer) -> bool:
    """Whether each read follows a copy into the buffer, or a store to the same place that the first step makes."""
    done = []
    for op in buffer.log:
        if not isinstance(op, ops.Load | ops.Store | ops.Effect):
            continue
        if type(op) is ops.Effect and not _is_read(op):
            return True
        box = [run[:2] for run in box_of(view_of(op), op.constraints).intervals if not run.is_whole]
        if type(op) is ops.Store:
            done.append((box, op))
            if not box and _runs_first(op, None):
                return True
        elif not any(box == own and _runs_first(store, op) for own, store in done[-8:]):
            return False
    return True


def _runs_first(store: ops.Store, read: Op | None) -> bool:
    if read is not None and (store.region is None or store.region in read.regions):
        return True
    conditions = steps.guards(store)
    if conditions is None:
        return False
    axes = algebra.axes(*conditions)
    is_alike = set(axes).isdisjoint(algebra.axes(*index_terms(store.view)))
    return is_alike and bool(steps.holds_at(conditions, dict.fromkeys(axes, 0), store.constraints))


def _is_written_in_order(buffer: Buffer, kernel: Kernel) -> bool:
    """Whether no other device, warp or copy of another thread may write it."""
    for op in buffer.log:
        if type(op) is ops.Effect and not _is_read(op) and (kernel.is_threaded or "remote" in op.via):
            return False
        if not _is_read(op) and any(region.kind is RegionKind.WARPS for region in op.regions):
            return False
    return kernel.threads is not None


def _is_result(buffer: Buffer) -> bool:
    return (
        buffer.role is Role.OUTPUT
        and buffer.is_seen_whole
        and not buffer.name.startswith("_")
        and is_needed_whole(buffer)
    )


class _ContentsSlicer:
    def __init__(self, kernel: Kernel, suspects: list[Buffer]) -> None:
        self.kernel, self.suspects, self.lowering = kernel, suspects, Lowering(kernel, summarises=False)
        self.sources: dict[Op, list[Op]] = {}  # For a store or a copy, the reads whose garbage would spoil it.
        self.buffers = list(suspects)
        flow = Flow(kernel.trace.of_type(ops.Store))
        copies = [op for op in kernel.trace.of_type(CopyStart) if op.copy.kind is not CopyKind.REMOTE]
        for buffer in self.buffers:  # It grows.
            for read, write, target in self._flows(buffer, flow, copies):
                if target.is_seen_whole and _is_written_in_order(target, kernel):
                    self.sources.setdefault(write, []).append(read)
                    self.buffers += [target] * (target not in self.buffers)

    def _flows(self, buffer: Buffer, flow: Flow, copies: list[CopyStart]) -> Iterator[tuple[Op, Op, Buffer]]:
        for load in buffer.log:
            if type(load) is ops.Load and not load.masked:
                yield from ((load, store, store.ref.buffer) for store in flow.spoilt_by(load) if not store.masked)
        for start in copies:
            source, target = start.copy.source.value, start.copy.destination.value
            if type(source) is Ref and source.buffer is buffer and type(target) is Ref and start.predicate is True:
                yield start, start, target.buffer

    def _add_accesses(self) -> None:
        lowering = self.lowering
        reads = {read for each in self.sources.values() for read in each}
        copied: set[tuple[object, Ref]] = set()
        for start in [op for op in self.sources if type(op) is CopyStart]:
            source, target = start.copy.source.value, start.copy.destination.value
            if type(source) is Ref and type(target) is Ref:
                views = (lowering.view(source, start.region),), (lowering.view(target, start.region),)
                lowering.add(
                    start, Instruction(Verb.ACCESS, lowering.site(start), *views, sources=(lowering.site(start),))
                )
                copied.add((start.node, target))
        for op in (op for buffer in self.buffers for op in buffer.log):
            if not isinstance(op, ops.Load | ops.Store | ops.Effect) or (op.node, op.ref) in copied:
                continue
            if op in reads:
                lowering.add(op, Instruction(Verb.ACCESS, lowering.site(op), (lowering.view(view_of(op), op.region),)))
            elif not _is_read(op):
                sources = tuple(map(lowering.site, self.sources.get(op, ())))
                writes = (lowering.view(view_of(op), op.region),)
                lowering.add(op, Instruction(Verb.ACCESS, lowering.site(op), (), writes, sources=sources))

    def _renew_with_block(self, buffer: Buffer, allocation: Op) -> None:
        """An output's memory is new whenever its block's index changes."""
        lowering, table, window = self.lowering, self.lowering.table, buffer.window
        if window is None or window.indices is None or not algebra.is_exact(*window.indices):
            return
        position = lowering.buffer((buffer, "position"))
        renew = Instruction(Verb.RENEW, OWN, buffers=(lowering.buffer(buffer),))
        moving = [index for index in window.indices if algebra.axes(index)]
        first: list[Statement] = [renew]
        for place, index in enumerate(moving):
            cell, last, now = (table.constant(place),), table.new_register(), lowering.term(index, allocation.region)
            moved = When(OWN, table.differ(table.register(last), now), (renew,))
            lowering.add(allocation, Recall(OWN, last, position, cell), moved, Remember(position, cell, now))
            first.append(Remember(position, cell, table.constant(-1)))
        if allocation.region is None:
            lowering.before += first
        else:
            lowering.add(allocation.region, *first)

    def run(self, found: Findings) -> None:
        kernel, lowering = self.kernel, self.lowering
        results = [buffer for buffer in self.buffers if _is_result(buffer)]
        if not results:
            return
        self._add_accesses()
        for buffer in self.buffers:
            lowering.memories[buffer] = Memory(is_private=buffer in self.suspects, is_result=buffer in results)
            allocation = kernel.allocations.get(buffer)
            if (
                allocation
                and buffer.role is Role.OUTPUT
                and kernel.trace.backend == TPU
                and not kernel.trace.interpreted
            ):
                self._renew_with_block(buffer, allocation)
            elif buffer.role is not Role.OUTPUT:
                lowering.renew_blocks(buffer)
        lowering.after.append(Instruction(Verb.FINISH, OWN, buffers=tuple(map(lowering.buffer, results))))
        cut = lowering.skeleton()
        verdict = probe(cut.skeleton, run_contents)
        if verdict.fault and not verdict.is_exact:
            verdict = search(cut.skeleton, run_contents)
        found.hazards += filter(None, [hazard_of(verdict, cut)])
        found.failure = verdict.failure


@remembered
def unset_reads(trace: Trace) -> Findings:
    found = Findings()
    suspects = [each for each in trace.buffers if _begins_unset(each, trace) and not _is_plainly_set_first(each)]
    if suspects and trace.finished and trace.launch:
        kernel = kernel_of(trace)
        _ContentsSlicer(kernel, [each for each in suspects if _is_written_in_order(each, kernel)]).run(found)
    return found
