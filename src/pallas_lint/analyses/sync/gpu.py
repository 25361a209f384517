"""The slice of a Mosaic GPU kernel: its asynchronous work, barriers and fences, and the accesses that they order."""

from __future__ import annotations

import re
from collections.abc import Collection

from pallas_lint.analyses.sync.accesses import add_accesses, plain_accesses, views_of
from pallas_lint.analyses.sync.kernels import Kernel
from pallas_lint.analyses.sync.lowering import OWN, Lowering, Slice
from pallas_lint.analyses.sync.signals import counter_uses, is_private_buffer
from pallas_lint.analyses.sync.skeleton import THREAD, Instruction, Memory, Slot, Statement, Verb, When
from pallas_lint.ir import ops
from pallas_lint.ir.copies import (
    AsyncStart,
    CopyKind,
    CopyStart,
    GroupCommit,
    GroupWait,
    Queue,
    Signal,
    SignalWait,
    SmemCommit,
    Synchronisation,
)
from pallas_lint.ir.kinds import RegionKind, Role, Space
from pallas_lint.ir.launches import PALLAS_CALL, WARP_PIPELINE, Launch, Region
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer, Ref, is_obj
from pallas_lint.ir.values import Arg, Value
from pallas_lint.symbolic.algebra import flat_index
from pallas_lint.symbolic.conditions import less
from pallas_lint.symbolic.symbols import product

# Functions that order threads or memory in ways that are not modelled.
_ON_MEMORY = (ops.Load, ops.Store, ops.Effect, ops.Build, Synchronisation)
_UNFOLLOWED = re.compile(r"plgpu\.(debug_barrier|barrier_test|semaphore_\w+|\w+_cluster_cancel)")
_COLLECTIVE = ("collective_axes", "leader_tracked", "partitioned_axis")


def _is_collective(op: Op) -> bool:
    if type(op) is CopyStart:
        return any(op.copy.call.args.get(name) not in (None, ()) for name in _COLLECTIVE)
    return type(op) is Signal and op.is_remote


def _is_released_at_once(block: Buffer) -> bool:
    spec = block.window.spec if block.window else None
    return spec is not None and block.space is Space.SMEM and spec.get("delay_release", 0) == 0


def why_not_followed(kernel: Kernel, barrier: Buffer) -> str | None:
    declared, uses = barrier.origin.value, counter_uses(kernel.trace).get(barrier, ())
    if any(barrier in each.produced or barrier in each.consumed for each in _pipelines(kernel).values()):
        return None
    if not is_obj(declared, "plgpu.Barrier", "plgpu.ClusterBarrier"):
        return "it is not known to be a barrier"
    if kernel.is_in_cluster and (declared.kind != "plgpu.Barrier" or any(_is_collective(use.op) for use in uses)):
        return "other blocks of the cluster arrive at it"
    if kernel.is_threaded and _is_made_in_a_loop(kernel, barrier):
        return "the threads make it anew on each turn of a loop"
    return "the number of threads is not known" if kernel.threads is None else None


def _is_made_in_a_loop(kernel: Kernel, buffer: Buffer) -> bool:
    allocation = kernel.allocations.get(buffer)
    return allocation is not None and any(r.kind in (RegionKind.LOOP, RegionKind.PIPELINE) for r in allocation.regions)


def _leaves_last_copy_on_purpose(kernel: Kernel) -> bool:
    """As JAX's Blackwell matmul does: each tile first waits for all copies out, and ends by waiting for all but one."""
    trace = kernel.trace
    waits = [op for op in trace.of_type(GroupWait) if op.queue is Queue.STORES]
    copies = [op for op in trace.of_type(CopyStart) if op.copy.kind is not CopyKind.LOAD]
    if not (waits and copies) or waits[0].keep != 0 or waits[-1].position < copies[-1].position:
        return False
    loops = [region for region in waits[0].regions if region.kind is RegionKind.LOOP and region in waits[-1].regions]
    return waits[0].position < copies[0].position and any(loop in copies[-1].regions for loop in loops)


def _pipelines(kernel: Kernel) -> dict[Region, Launch]:
    return {region: region.launch for region in kernel.regions if region.kind is RegionKind.PIPELINE and region.launch}


class _GpuSlicer:
    """Without `barriers`, the slice is for running each thread by itself."""

    def __init__(self, kernel: Kernel, barriers: Collection[Buffer] | None, ignored: Collection[Buffer | None]) -> None:
        self.kernel, self.lowering = kernel, Lowering(kernel)
        self.lowering.joins_warps = barriers is not None
        self.barriers = barriers or ()
        self.is_blind = barriers is None
        self.blocks: dict[Buffer, tuple[Region, Buffer]] = {}  # By a manual barrier for a consumed input.
        self.buffers = {buffer: None for buffer in self._shared_buffers() if buffer not in ignored}
        self.queues = {op.queue for op in kernel.trace.of_type(AsyncStart) if op.reads or op.writes}
        for start in kernel.trace.of_type(CopyStart):
            self.queues.update(
                () if start.copy.signals else [Queue.LOADS if start.copy.kind is CopyKind.LOAD else Queue.STORES]
            )
        if any(buffer.space is Space.ACC and buffer.doubts for buffer in kernel.trace.buffers):
            self.queues.discard(Queue.WGMMA)

    def _shared_buffers(self) -> list[Buffer]:
        """Those that asynchronous work touches, or that one thread may store to and another use."""
        refs: list[Value] = []
        for op in self.kernel.trace.ops:
            if type(op) is CopyStart:
                refs.append((op.copy.destination if op.copy.kind is CopyKind.LOAD else op.copy.source).value)
            elif type(op) is AsyncStart:
                refs += (*op.reads, *op.writes)
            elif type(op) is ops.Store and self.kernel.is_threaded and op.ref.buffer.space is Space.SMEM:
                refs.append(op.ref)
        found = [ref.buffer for ref in refs if type(ref) is Ref and ref.buffer.space not in (Space.ACC, Space.GMEM)]
        manual = (each for launch in _pipelines(self.kernel).values() for each in (launch.produced, launch.consumed))
        return [*found, *(block for barriers in manual for block in barriers.values())]

    def _slot(self, signal: Arg, op: Op) -> Slot | None:
        ref = signal.value
        slot = self.lowering.slot(ref, op.region) if type(ref) is Ref and ref.buffer in self.barriers else None
        if slot is None:
            self.is_blind = True
            if type(ref) is Ref and ref.buffer in self.barriers:
                self.lowering.before.append(Instruction(Verb.LOSE, OWN, buffers=(self.lowering.buffer(ref.buffer),)))
        elif type(ref) is Ref and ref.buffer.role is Role.UNKNOWN:
            return self._own(ref.buffer)
        return slot

    def _own(self, barrier: Buffer) -> Slot:
        """A pipeline's memory thread is not run. Each thread plays its part on a barrier of its own."""
        return Slot(self.lowering.buffer(barrier), (self.lowering.table.register(THREAD),))

    def _copy(self, op: CopyStart) -> Instruction:
        lowering, copy = self.lowering, op.copy
        if copy.kind is not CopyKind.LOAD:
            reads = views_of(lowering, op, self.buffers, copy.source.value)
            return Instruction(Verb.START, lowering.site(op), reads, queue=Queue.STORES)
        writes = views_of(lowering, op, self.buffers, copy.destination.value)
        if not copy.signals:
            return Instruction(Verb.START, lowering.site(op), (), writes, queue=Queue.LOADS)
        return Instruction(Verb.START, lowering.site(op), (), writes, self._slot(copy.signals[0], op))

    def _add(self, op: Op) -> None:
        lowering = self.lowering
        match op:
            case CopyStart():
                lowering.add_if(op, op.predicate, self._copy(op))
            case AsyncStart() if op.queue in self.queues:
                reads, writes = (views_of(lowering, op, self.buffers, *refs) for refs in (op.reads, op.writes))
                lowering.add(op, Instruction(Verb.START, lowering.site(op), reads, writes, queue=op.queue))
            case Signal():
                if slot := self._slot(op.signal, op):
                    lowering.add_if(op, op.predicate, *self._arrival(op, slot))
            case SignalWait():
                slot = self._slot(op.signal, op)
                lowering.add(op, Instruction(Verb.WAIT if slot else Verb.HEARSAY, lowering.site(op), slot=slot))
            case SmemCommit():
                lowering.add(op, Instruction(Verb.FENCE, OWN))
            case GroupCommit() if Queue.STORES in self.queues:
                lowering.add(op, Instruction(Verb.GROUP, OWN, queue=Queue.STORES))
            case GroupWait() if op.queue in self.queues:
                lowering.add(op, Instruction(Verb.DRAIN, OWN, amount=lowering.term(op.keep, op.region), queue=op.queue))
            case ops.Load() | ops.Store() if op.ref.buffer.space is Space.ACC and Queue.WGMMA in self.queues:
                lowering.add(op, Instruction(Verb.DRAIN, OWN, amount=lowering.table.constant(0), queue=Queue.WGMMA))
            case ops.Doubt() if op.runs_code and op.reason is not ops.Reason.NOT_EXPLORED:
                if op.buffers or not self._comes_first(op):
                    self._settle(op)
            case ops.Call() if _UNFOLLOWED.fullmatch(op.name):
                self._settle(op)

    def _comes_first(self, op: Op) -> bool:
        """Whether it is over before the kernel touches any memory, so that it has nothing to wait for or to order."""
        first = next((each for each in self.kernel.trace.ops if isinstance(each, _ON_MEMORY)), op)
        return op.position < first.position and set(op.regions).isdisjoint(first.regions)

    def _settle(self, op: Op) -> None:
        self.is_blind = True
        hidden = [region for region in op.regions if region.kind in (RegionKind.UNKNOWN, RegionKind.INDEX_MAP)]
        self.lowering.add(hidden[-1] if hidden else op, Instruction(Verb.SETTLE, OWN))

    def _arrival(self, op: Signal, slot: Slot) -> list[Statement]:
        lowering, barrier = self.lowering, op.signal.value
        arrival = Instruction(Verb.SIGNAL, lowering.site(op), slot=slot, queue=op.queue)
        pipeline = self.blocks.get(barrier.buffer) if type(barrier) is Ref and op.queue is None else None
        refill = pipeline and self._refill(*pipeline, lowering.site(op))
        if not refill:
            return [arrival]
        # Once the block is released, the next copy into it may begin. It is over when the step is.
        last = When(OWN, lowering.table.differ(refill.test, lowering.table.constant(1)), (arrival,))
        return [
            refill._replace(body=tuple([a._replace(slot=slot) for a in refill.body if type(a) is Instruction])),
            last,
        ]

    def _refill(self, region: Region, block: Buffer, site: int) -> When | None:
        """The copy of a later step's input into the block that this step has had."""
        launch, lowering = region.launch, self.lowering
        stages = launch.get("max_concurrent_steps", 2 if launch.kind == WARP_PIPELINE else 1) if launch else None
        if launch is None or type(stages) is not int or not launch.axes or block not in self.buffers:
            return None
        if not _is_released_at_once(block):
            return None
        test = lowering.term(less(flat_index(launch.axes) + stages, product([a.count for a in launch.axes])), region)
        return When(site, test, (Instruction(Verb.START, site, (), (lowering.view(Ref.whole(block), region),)),))

    def _add_pipeline(self, region: Region, launch: Launch) -> None:
        lowering = self.lowering
        site, end = lowering.site(region), lowering.at_end[region]
        self.is_blind = self.is_blind or launch.kind == WARP_PIPELINE
        for barrier, block in (*launch.produced.items(), *launch.consumed.items()):
            if barrier not in self.barriers:
                continue
            lowering.memories[barrier] = Memory(arrivals=lowering.table.constant(1), is_private=True)
            if barrier in launch.produced:
                writes = (lowering.view(Ref.whole(block), region),) if block in self.buffers else ()
                lowering.add(
                    self.kernel.allocations[launch.buffers[-1]],
                    Instruction(Verb.START, site, (), writes, self._own(barrier)),
                )
            elif _is_released_at_once(block):
                self.blocks[barrier] = region, block
                end.append(Instruction(Verb.WAIT, site, slot=self._own(barrier)))
            else:
                lowering.before.append(Instruction(Verb.LOSE, OWN, buffers=(lowering.buffer(barrier),)))
        if launch.kind != WARP_PIPELINE or launch.get("manual_consumed_barriers", False) is False:
            end += filter(None, (self._refill(region, block, site) for block in launch.with_role(Role.INPUT)))

    def _add_barrier(self, barrier: Buffer) -> None:
        lowering, declared = self.lowering, barrier.origin.value
        lowering.lose_to_doubts(barrier)
        if not is_obj(declared, "plgpu.Barrier", "plgpu.ClusterBarrier"):
            return
        count = declared.get("num_barriers", 1)
        extents = tuple([lowering.term(size, None) for size in (count if type(count) is tuple else (count,))])
        arrivals = lowering.term(declared.get("num_arrivals", 1), None)
        lowering.memories[barrier] = Memory(extents, arrivals, is_private_buffer(barrier))
        if not self.kernel.is_threaded:
            lowering.renew_blocks(barrier)
            region = allocation.region if (allocation := self.kernel.allocations.get(barrier)) else None
            end = lowering.at_end[region] if region else lowering.after
            end.append(Instruction(Verb.FINISH, OWN, buffers=(lowering.buffer(barrier),)))

    def _scopes_order_threads(self) -> bool:
        """The threads meet where they allocate together, which orders what they do before and after."""
        accesses = (op.position for buffer in self.buffers for op in plain_accesses(buffer))
        first = min(accesses, default=len(self.kernel.trace.ops))
        scopes = (op for op in self.kernel.trace.of_type(ops.Scoped) if op.collective_axes is not None)
        return any(op.position > first or any(r.kind is RegionKind.LOOP for r in op.regions) for op in scopes)

    def build(self, checks_the_end: bool) -> Slice:
        kernel, lowering = self.kernel, self.lowering
        for buffer in self.buffers:
            add_accesses(lowering, buffer)
        for region, launch in _pipelines(kernel).items():
            self._add_pipeline(region, launch)
        for op in kernel.trace.ops:
            self._add(op)
        for barrier in self.barriers:
            self._add_barrier(barrier)
        owner = kernel.trace.launch
        is_open = any(doubt.reason is ops.Reason.NOT_EXPLORED for doubt in kernel.trace.doubts)
        ends_in_pipeline = not owner or owner.kind == PALLAS_CALL  # Which waits.
        if checks_the_end and not (ends_in_pipeline or is_open or _leaves_last_copy_on_purpose(kernel)):
            lowering.after.append(Instruction(Verb.FINISH, OWN))
        is_shared = kernel.is_threaded or kernel.is_in_cluster
        return lowering.skeleton(is_shared and (self.is_blind or self._scopes_order_threads()))


def gpu_slice(kernel: Kernel, barriers: Collection[Buffer] | None, ignored: Collection[Buffer | None]) -> Slice:
    """The slice that follows these barriers, and all buffers but the `ignored`. None there is the kernel's end."""
    return _GpuSlicer(kernel, barriers, ignored).build(None not in ignored)
