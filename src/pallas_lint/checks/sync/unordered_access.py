"""Races on a GPU other than those with a copy: with a product, with an access to TMEM, or with another thread."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard, Occurrence
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import RACES, HazardRule
from pallas_lint.ir.copies import AsyncStart, CopyKind, CopyStart, Queue, Signal
from pallas_lint.ir.launches import Region
from pallas_lint.settings import MOSAIC_GPU

_TMEM_WAITS = {Queue.TMEM_LOADS: "wait_load_tmem", Queue.TMEM_STORES: "commit_tmem"}


def _use(hazard: Hazard) -> str:
    """What the later access does to the buffer."""
    item, name = hazard.at.item, story.name_of(hazard.buffer)
    verb = "read" if hazard.kind is HazardKind.READ_EARLY else "written"
    verb = "refilled by the pipeline" if isinstance(item, Region) else "released" if type(item) is Signal else verb
    return f"{name} is {verb}{story.by(hazard.at, hazard.other)}{story.at(hazard.at)}"


def _work(hazard: Hazard, first: Occurrence) -> str:
    item = first.item
    what = f"`{item.via}`" if type(item) is AsyncStart else "the copy" if type(item) is CopyStart else "an access"
    verb = "reading" if hazard.kind is HazardKind.OVERWRITTEN else "writing"
    return f"{what}{story.by(first, hazard.at)}{story.since(first, hazard.at)} may still be {verb} it"


def _advice(hazard: Hazard, first: Occurrence) -> str:
    item = first.item
    if type(item) is AsyncStart and item.queue is Queue.WGMMA:
        if isinstance(hazard.at.item, Region):
            return "call `plgpu.wgmma_wait(0)` before the step ends, or give the BlockSpec `delay_release=1`"
        return "call `plgpu.wgmma_wait` before the buffer is released or written"
    if type(item) is AsyncStart:
        return "first wait on a barrier that it arrives at when it ends"
    if _is_refill(hazard):
        return "release the slot only after its last use, and refill it only when it has been released"
    if type(item) is CopyStart:
        return f"first wait on {story.counter_of(first)}" if item.copy.signals else "first wait for the copy"
    return "let the first thread arrive at a barrier after its access, and the second wait on it"


class UnorderedBufferAccess(HazardRule):
    code, name = "PAL483", "unordered-buffer-access"
    backends, kinds = (MOSAIC_GPU,), RACES
    visit_Store = visit_Launched = HazardRule.visit_CopyStart

    def tell(self, hazard: Hazard) -> None:
        first = hazard.other
        if first is None or (type(first.item) is AsyncStart and first.item.queue in _TMEM_WAITS):
            return
        if type(first.item) is Signal:
            self.say(
                hazard,
                f"{_use(hazard)} after its block was released, so the pipeline may be refilling it; arrive at "
                f"{story.counter_of(first)} after the last use",
                [(first.item.node, "released here")],
            )
        elif not is_plain_copy_race(hazard):
            self.say(
                hazard,
                f"{_use(hazard)} while {_work(hazard, first)}, so the result depends on timing; "
                f"{_advice(hazard, first)}",
                [(first.item.node, "the earlier access")],
            )


def _is_refill(hazard: Hazard) -> bool:
    """Whether another thread's copy is for a later turn than the read, which therefore comes too late."""
    first, then = hazard.other, hazard.at
    if hazard.kind is not HazardKind.READ_EARLY or first is None or story.thread_of(first) == story.thread_of(then):
        return False
    return len(first.turns) == len(then.turns) and [turn for _, turn in first.turns] > [turn for _, turn in then.turns]


def is_plain_copy_race(hazard: Hazard) -> bool:
    """A read during a copy into SMEM, and a write during a copy out of it, have rules of their own."""
    item = hazard.other.item if hazard.other else None
    if hazard.kind is HazardKind.READ_EARLY and not _is_refill(hazard):
        return isinstance(item, Region) or (type(item) is CopyStart and item.copy.kind is CopyKind.LOAD)
    return hazard.kind is HazardKind.OVERWRITTEN and type(item) is CopyStart


class TmemAccessNotAwaited(HazardRule):
    code, name = "PAL485", "tmem-access-not-awaited"
    backends, kinds = (MOSAIC_GPU,), RACES

    def tell(self, hazard: Hazard) -> None:
        first = hazard.other
        if first and type(first.item) is AsyncStart and (wait := _TMEM_WAITS.get(first.item.queue)):
            is_own = story.thread_of(first) == story.thread_of(hazard.at)
            place = "between the two" if is_own else "after it, then arrive at a barrier that this thread waits on"
            self.say(
                hazard,
                f"{_use(hazard)} while {_work(hazard, first)}, so the result depends on timing; call "
                f"`plgpu.{wait}()` {place}",
                [(first.item.node, "the earlier access")],
            )
