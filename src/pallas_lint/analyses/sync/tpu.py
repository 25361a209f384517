"""The slice of a TPU kernel for one array of semaphores: its copies and waits, and the accesses to their buffers."""

from __future__ import annotations

from pallas_lint.analyses.sync.accesses import add_accesses, views_of
from pallas_lint.analyses.sync.executor import GivesUp
from pallas_lint.analyses.sync.kernels import Kernel
from pallas_lint.analyses.sync.lowering import OWN, Lowering, Slice
from pallas_lint.analyses.sync.signals import CounterUse, counter_uses, is_private_buffer, plain_uses, semaphore_kind
from pallas_lint.analyses.sync.skeleton import BufferView, Instruction, Memory, Recall, Remember, Slot, Verb
from pallas_lint.ir import kinds, ops
from pallas_lint.ir.copies import Copy, CopyKind, CopyStart, Signal, SignalWait
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.ir.values import Arg


def _ends(copy: Copy, signal: Arg) -> tuple[list[Ref], list[Ref]]:
    """What a copy reads and writes until this semaphore says that it is done."""
    reads = [copy.source.value] if signal is copy.signals[0] else []
    writes = [copy.destination.value] if signal is copy.signals[-1] else []
    return [ref for ref in reads if type(ref) is Ref], [ref for ref in writes if type(ref) is Ref]


def _comes_from_afar(use: CounterUse) -> bool:
    """Whether it signals the semaphore of another device or core."""
    op = use.op
    if type(op) is CopyStart:
        return op.copy.kind is CopyKind.REMOTE and use.signal is op.copy.signals[-1]
    return type(op) is Signal and op.is_remote


def _may_conflict(buffer: Buffer, is_written: bool) -> bool:
    """Whether anything else in the kernel can race with a copy that writes, or reads, the buffer."""
    for op in buffer.log:
        is_read = type(op) is ops.Load or (type(op) is ops.Effect and op.action is kinds.Action.READ)
        if type(op) is ops.Store or is_read == is_written:
            return True
    return False


class _TpuSlicer:
    def __init__(self, kernel: Kernel, semaphore: Buffer) -> None:
        self.lowering, self.semaphore = Lowering(kernel), semaphore
        self.every_use = counter_uses(kernel.trace)
        self.uses = self.every_use[semaphore]
        self.read: dict[Buffer, None] = {}
        self.written: dict[Buffer, None] = {}
        for op, signal, _ in self.uses:
            if type(op) is CopyStart:
                reads, writes = _ends(op.copy, signal)
                self.read.update({ref.buffer: None for ref in reads if _may_conflict(ref.buffer, False)})
                self.written.update({ref.buffer: None for ref in writes if _may_conflict(ref.buffer, True)})
        self.buffers = self.read | self.written
        kind = semaphore_kind(semaphore)
        self.counts_bytes = kind == "DMA" or (kind is None and len(plain_uses(semaphore)) < len(self.uses))
        self.steering: list[int] = []  # The terms that decide what happens to the semaphore.

    def _views(self, op: Op, copy: Copy | None, signal: Arg) -> tuple[tuple[BufferView, ...], tuple[BufferView, ...]]:
        reads, writes = _ends(copy, signal) if copy else ((), ())
        return views_of(self.lowering, op, self.buffers, *reads), views_of(self.lowering, op, self.buffers, *writes)

    def _add_use(self, use: CounterUse, slot: Slot) -> None:
        lowering, (op, signal, _) = self.lowering, use
        copy = op.copy if isinstance(op, CopyStart | SignalWait) else None
        reads, writes = self._views(op, copy, signal)
        if copy is not None and self.counts_bytes:
            amount = lowering.bits(copy.end_for(signal).value, op.region)
        elif isinstance(op, Signal | SignalWait) and op.amount is not None and not self.counts_bytes:
            amount = lowering.term(op.amount, op.region)
            lowering.table.limit(amount, 1)
        else:
            amount = lowering.unknown(op, op.region)
        is_remote = copy is not None and copy.kind is CopyKind.REMOTE
        if is_remote and any(self._is_traced(view) for view in writes):
            writes = ()  # Where the data lands here is for the sender to say.
        verb = Verb.WAIT if type(op) is SignalWait else Verb.START if copy else Verb.SIGNAL
        lowering.add(op, Instruction(verb, lowering.site(op), reads, writes, slot, amount, is_remote=is_remote))
        self.steering += [*slot.indices, amount, *lowering.guards(op)]

    def _is_traced(self, view: BufferView) -> bool:
        terms = self.lowering.table.terms
        return any(term is None or terms[term].is_traced for span in view.spans if span for term in span)

    def _add_others(self) -> None:
        """The other copies as they begin, and the waits that may bring word of a remote copy."""
        lowering, own = self.lowering, {use.op for use in self.uses}
        has_remote = any(type(op) is CopyStart and op.copy.kind is CopyKind.REMOTE for op in own)
        for op in self.lowering.kernel.trace.of_type(CopyStart) if self.buffers else ():
            copy = op.copy
            reads = views_of(lowering, op, self.written, copy.source.value)
            writes = (
                views_of(lowering, op, self.read, copy.destination.value) if copy.kind is not CopyKind.REMOTE else ()
            )
            if (reads or writes) and op not in own:
                amount = lowering.bits(copy.destination.value, op.region)
                lowering.add(op, Instruction(Verb.START, lowering.site(op), reads, writes, amount=amount))
        for buffer, uses in self.every_use.items() if has_remote and self.buffers else ():
            if buffer.doubts or not is_private_buffer(buffer) or any(map(_comes_from_afar, uses)):
                for use in uses if buffer is not self.semaphore else ():
                    if type(use.op) is SignalWait:
                        lowering.add(use.op, Instruction(Verb.HEARSAY, OWN))
        for doubt in lowering.kernel.trace.doubts if has_remote else ():
            if doubt.runs_code:
                lowering.add(doubt, Instruction(Verb.HEARSAY, OWN))

    def build(self) -> Slice:
        lowering, semaphore = self.lowering, self.semaphore
        for use in self.uses:
            if (slot := lowering.slot(use.ref, use.op.region)) is None:
                raise GivesUp("it is not known which of them is meant")
            self._add_use(use, slot)
        self._add_others()
        for buffer in self.buffers:
            add_accesses(lowering, buffer, with_loads=buffer in self.written)
        extents = tuple([lowering.term(size, None) for size in semaphore.shape or ()])
        lowering.memories[semaphore] = Memory(extents, is_private=is_private_buffer(semaphore))
        lowering.renew_blocks(semaphore)
        lowering.lose_to_doubts(semaphore)
        if is_private_buffer(semaphore) and any(type(use.op) is SignalWait for use in self.uses):
            allocation = lowering.kernel.allocations.get(semaphore)
            end = lowering.at_end[allocation.region] if allocation and allocation.region else lowering.after
            end.append(Instruction(Verb.FINISH, OWN, buffers=(lowering.buffer(semaphore),)))
        found = lowering.skeleton()
        if any(map(_comes_from_afar, self.uses)) and not self._is_symmetric():
            raise GivesUp("other devices or cores signal it, and they may not all do the same")
        return found

    def _is_symmetric(self) -> bool:
        """If all devices do the same, then what one signals to another is what a third signals to it."""
        lowering = self.lowering
        terms, counters = lowering.table.terms, lowering.turn_counters
        held = [term for carries in lowering.carries.values() for carry in carries for term in carry[1:]]
        stored = (
            each for block in lowering.statements.values() for each in block if isinstance(each, Recall | Remember)
        )
        has_traced_state = any(terms[term].is_traced for term in held) or any(stored)
        return not any(
            terms[term].is_traced or (has_traced_state and not counters.issuperset(terms[term].inputs))
            for term in self.steering
        )


def semaphore_slice(kernel: Kernel, semaphore: Buffer) -> Slice:
    """Raises GivesUp if the semaphore cannot be followed."""
    return _TpuSlicer(kernel, semaphore).build()
