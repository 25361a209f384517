"""What surely goes wrong in a kernel's synchronisation, in the IR's terms."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pallas_lint.analyses.sync.events import Event, HazardKind
from pallas_lint.analyses.sync.executor import GivesUp
from pallas_lint.analyses.sync.gpu import gpu_slice, why_not_followed
from pallas_lint.analyses.sync.kernels import Kernel, kernel_of
from pallas_lint.analyses.sync.lowering import Lowering, Slice
from pallas_lint.analyses.sync.scalars import Level
from pallas_lint.analyses.sync.signals import counter_uses, unmatched
from pallas_lint.analyses.sync.skeleton import Instruction, Verb
from pallas_lint.analyses.sync.tpu import semaphore_slice
from pallas_lint.analyses.sync.verdicts import Runner, Verdict, probe, run_alone, run_together, search, unreached
from pallas_lint.analyses.sync.witnesses import CandidateHazard, Names, Outcome, names_of, witnesses_of
from pallas_lint.ir import ops
from pallas_lint.ir.copies import AsyncStart, CopyStart, Signal, SignalWait, Synchronisation
from pallas_lint.ir.launches import Region, Trace
from pallas_lint.ir.ops import Op, remembered
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.settings import MOSAIC_GPU, TPU

MAX_HAZARDS = 3  # That one GPU kernel is run again for.


class Occurrence(NamedTuple):
    """When an operation runs. A Region stands for what its pipeline does by itself."""

    item: Op | Region
    turns: tuple[tuple[Level, int], ...] = ()  # Of the loops around it, outermost first.
    thread: int | None = None  # None if there is only one.
    warp: int | None = None
    counter: Buffer | None = None  # The semaphores or barriers that it signals or awaits.
    slot: tuple[int, ...] = ()


class Hazard(NamedTuple):
    """See `events.HazardKind` for what `at` and `other` are."""

    kind: HazardKind
    at: Occurrence
    other: Occurrence | None
    buffer: Buffer | None
    numbers: tuple[int, ...] = ()
    candidate: CandidateHazard | None = None
    is_unmatched: bool = False  # The kernel has no counterpart for it at all.

    @property
    def items(self) -> list[Op | Region]:
        """The operations that go wrong together."""
        return [self.at.item, *([self.other.item] if self.other and self.kind is not HazardKind.HANG else [])]


@dataclass
class Findings:
    hazards: list[Hazard] = field(default_factory=list)
    unfollowed: dict[Buffer, str] = field(default_factory=dict)  # Semaphores and barriers, with the reasons.
    cleared: set[Hashable] = field(default_factory=set)  # The names of the operations that came out right.
    failure: str | None = None  # Why the kernel as a whole was not run.


def _occurrence(event: Event, cut: Slice) -> Occurrence | None:
    site, point = event.action.site, event.point
    item = cut.sites[site] if site >= 0 else None
    if not isinstance(item, Op | Region):
        return None
    levels = ((cut.sites[each.loop], each.turn) for each in point.iterations)
    turns = tuple([(level, turn) for level, turn in levels if type(level) is Level])
    counter = cut.buffers[event.counter[0]] if event.counter else None
    thread = point.warpgroup if cut.skeleton.threads > 1 else None
    slot = event.counter[1] if event.counter else ()
    return Occurrence(item, turns, thread, point.warp, counter if type(counter) is Buffer else None, slot)


def hazard_of(verdict: Verdict, cut: Slice) -> Hazard | None:
    if (fault := verdict.fault) is None or (at := _occurrence(fault.event, cut)) is None:
        return None
    buffer = cut.buffers[fault.buffer] if fault.buffer >= 0 else None
    other = _occurrence(fault.other, cut) if fault.other else None
    return Hazard(fault.kind, at, other, buffer if type(buffer) is Buffer else None, fault.numbers)


def _never_run(kernel: Kernel, operations: Sequence[Op]) -> list[Op]:
    """Those under a test that never holds, as of a size that only the missing starts would have made more than 0."""
    lowering = Lowering(kernel, summarises=False)
    for op in operations:
        lowering.add(op, Instruction(Verb.HEARSAY, lowering.site(op)))
    sites = unreached(lowering.skeleton().skeleton)
    return [op for op in operations if lowering.site(op) in sites]


class _Inquiry:
    """About some semaphores or barriers of one kernel. `scope` has the operations that may bear on them."""

    def __init__(self, found: Findings, trace: Trace, counters: Sequence[Buffer], scope: Iterable[Op]) -> None:
        self.found, self.trace, self.counters, self.scope = found, trace, counters, names_of(scope)
        self.witnesses = witnesses_of(trace, counters[0].name if trace.backend == TPU else None)
        self.hazards: list[Hazard] = []
        self.idle: Names = frozenset()  # What no step came to.

    def add(self, hazard: Hazard) -> None:
        self.hazards.append(hazard._replace(candidate=self.witnesses.candidate(hazard.items, self.scope)))

    def add_unmatched(self) -> None:
        """What needs no run, and so holds whatever steers it."""
        uses = [use for use in unmatched(self.trace) if use.ref.buffer in self.counters]
        dead = _never_run(kernel_of(self.trace), [use.op for use in uses]) if uses else ()
        for op, _, ref in uses:
            if op not in dead and (self.trace.backend == TPU or type(op) is SignalWait):
                kind = HazardKind.HANG if type(op) is SignalWait else HazardKind.LEFT_OVER
                self.add(Hazard(kind, Occurrence(op, counter=ref.buffer), None, ref.buffer, is_unmatched=True))

    def is_new(self) -> bool:
        """Whether a run can tell more than one on another path has."""
        if (earlier := self.witnesses.covering(self.scope)) is None:
            return True
        self.found.cleared |= earlier.cleared & self.scope
        self.found.unfollowed.update({each: earlier.failure for each in self.counters if earlier.failure})
        return False

    def run(self, cut: Slice, runner: Runner) -> Verdict:
        verdict = probe(cut.skeleton, runner)
        suspected = None if verdict.is_exact else hazard_of(verdict, cut)
        if verdict.fault and not verdict.is_exact and not (suspected and self.witnesses.has_seen(suspected.items)):
            verdict = search(cut.skeleton, runner)
        for number, reason in verdict.lost:
            if type(lost := cut.buffers[number]) is Buffer:
                self.found.unfollowed[lost] = reason
        items = {site: item for site, item in enumerate(cut.sites) if isinstance(item, Op)}
        ran = names_of(item for site, item in items.items() if site in verdict.ran)
        self.idle = names_of(items.values()) - ran
        if hazard := hazard_of(verdict, cut):
            self.add(hazard)
        return verdict

    def close(self, failure: str | None = None) -> None:
        found = self.found
        found.hazards += self.hazards
        for counter in self.counters:
            failure = failure or found.unfollowed.get(counter) or (counter.doubts[0].reason if counter.doubts else None)
        if not self.hazards:
            cleared = frozenset() if failure else self.scope - self.idle
            self.witnesses.outcomes.append(Outcome(self.scope, cleared, failure))
            found.cleared |= cleared


def _on_a_tpu(kernel: Kernel, found: Findings) -> None:
    for semaphore, uses in counter_uses(kernel.trace).items():
        starts = [use.op for use in uses if type(use.op) is CopyStart]
        ends = {ref.buffer for op in starts for ref in op.copy.holds[1:3] if type(ref) is Ref}
        accesses = (op for buffer in ends for op in buffer.log)
        inquiry = _Inquiry(found, kernel.trace, [semaphore], (*(use.op for use in uses), *accesses))
        inquiry.add_unmatched()
        alone, inquiry.hazards = inquiry.hazards, []
        if not (alone or inquiry.is_new()):
            continue
        # Waits on the wrong semaphore of an array leave starts alone, but the kernel hangs before that matters.
        may_hang = any(type(use.op) is SignalWait for use in uses) and all(
            each.kind is not HazardKind.HANG for each in alone
        )
        failure = None
        try:
            if may_hang or not alone:
                failure = inquiry.run(semaphore_slice(kernel, semaphore), run_alone).failure
        except GivesUp as reason:
            failure = str(reason)
        if alone and all(each.kind is not HazardKind.HANG for each in inquiry.hazards):
            inquiry.hazards, failure = alone, None
        found.unfollowed.update({semaphore: failure} if failure else {})
        inquiry.close()


def _is_local(hazard: Hazard) -> bool:
    """Whether it is a matter of one thread's fences, and leaves the barriers as they should be."""
    at, other = hazard.at, hazard.other
    is_fence = hazard.kind in (HazardKind.UNFENCED, HazardKind.OVERWRITTEN) and at.counter is None
    return hazard.buffer is None or (is_fence and other is not None and at.thread == other.thread)


def _on_a_gpu(kernel: Kernel, found: Findings) -> None:
    trace = kernel.trace
    manual = [each for r in kernel.regions if r.launch for each in (*r.launch.produced, *r.launch.consumed)]
    counters = list(dict.fromkeys([*counter_uses(trace), *manual]))
    scope = (op for op in trace.ops if isinstance(op, Synchronisation | ops.Load | ops.Store))
    inquiry = _Inquiry(found, trace, counters, scope)
    inquiry.add_unmatched()
    if not (inquiry.hazards or inquiry.is_new()):
        return
    found.unfollowed.update({each: reason for each in counters if (reason := why_not_followed(kernel, each))})
    spoilt = {*found.unfollowed, *(hazard.buffer for hazard in inquiry.hazards)}
    barriers = None if kernel.threads is None else [each for each in counters if each not in spoilt]
    ignored: list[Buffer | None] = []
    for _ in range(MAX_HAZARDS + 1):  # What has gone wrong is left out of the next run.
        known = len(inquiry.hazards)
        verdict = inquiry.run(gpu_slice(kernel, barriers, ignored), run_alone if barriers is None else run_together)
        if verdict.failure and barriers is not None:
            found.unfollowed.update(dict.fromkeys(barriers, verdict.failure))
            barriers = None
        elif len(inquiry.hazards) == known:
            found.failure = verdict.failure
            break
        else:
            ignored.append(inquiry.hazards[-1].buffer)
            barriers = barriers if _is_local(inquiry.hazards[-1]) else None
    inquiry.close(found.failure)


@remembered
def findings_of(trace: Trace) -> Findings:
    found = Findings()
    if not any(isinstance(op, CopyStart | AsyncStart | Signal | SignalWait) for op in trace.ops):
        return found
    if not trace.finished:
        found.failure = "the kernel was not traced to its end"
        witnesses_of(trace).unfinished.append(Outcome(names_of(trace.ops), frozenset(), found.failure))
    elif trace.backend in (TPU, MOSAIC_GPU):
        (_on_a_tpu if trace.backend == TPU else _on_a_gpu)(kernel_of(trace), found)
    else:
        found.failure = "the backend is not known"
    return found
