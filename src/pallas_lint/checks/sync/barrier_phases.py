"""The arrivals at a GPU's barrier and the waits on it do not add up."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.ir.launches import Region
from pallas_lint.settings import MOSAIC_GPU


class BarrierWaitNeverReturns(HazardRule):
    code, name = "PAL480", "barrier-wait-never-returns"
    spoils = Spoils.WRITES
    backends, kinds = (MOSAIC_GPU,), (HazardKind.HANG,)
    visit_Launched = HazardRule.visit_CopyStart

    def tell(self, hazard: Hazard) -> None:
        wait, last, (has, wants) = hazard.at, hazard.other, hazard.numbers or (0, 0)
        barrier = story.counter_of(wait)
        if isinstance(wait.item, Region):
            self.say(
                hazard,
                f"The pipeline's body does not arrive at {story.name_of(hazard.buffer)}{story.at(wait)}, so the block "
                "is never released and the pipeline hangs; call `plgpu.barrier_arrive` on it when the block has been "
                "used",
            )
            return
        this_wait = f"this wait{story.by(wait)}{story.at(wait)}"
        if has:
            problem = f"{barrier} gets only {has} of the {wants} arrivals that {this_wait} needs"
            advice = "add the copy or arrival that is missing, or lower `num_arrivals`"
        else:
            problem = f"Nothing arrives at {barrier} for {this_wait}"
            advice = "start its copy or arrive at the barrier first, once for each wait"
        places = [(last.item.node, f"the last arrival{story.at(last)}")] if last else []
        self.say(hazard, f"{problem}, so it never returns; {advice}", places + story.declaration(hazard))


class ThreadsWaitForEachOther(HazardRule):
    code, name = "PAL481", "threads-wait-for-each-other"
    spoils = Spoils.WRITES
    backends, kinds = (MOSAIC_GPU,), (HazardKind.DEADLOCK,)

    def tell(self, hazard: Hazard) -> None:
        if other := hazard.other:
            first, second = story.thread_of(hazard.at), story.thread_of(other)
            self.say(
                hazard,
                f"{first.capitalize()} waits on {story.counter_of(hazard.at)}{story.at(hazard.at)} for {second}, which "
                f"first waits on {story.counter_of(other)}{story.at(other)}, so the kernel hangs; let one of them "
                "arrive before it waits, or skip its wait on the first turns",
                [(other.item.node, f"{second} waits here")],
            )


class BarrierPhaseNotAwaited(HazardRule):
    code, name = "PAL482", "barrier-phase-not-awaited"
    backends, kinds = (
        (MOSAIC_GPU,),
        (HazardKind.OVERRUN, HazardKind.UNOBSERVED, HazardKind.HALF_ARRIVED, HazardKind.LEFT_OVER),
    )

    def tell(self, hazard: Hazard) -> None:
        if hazard.buffer is None:
            return
        barrier, when, places = story.counter_of(hazard.at), story.at(hazard.at), story.waits_for(hazard.at)
        if hazard.kind is HazardKind.OVERRUN and hazard.other:
            message = (
                f"{barrier} can complete again before this wait{story.by(hazard.at)}{when} has seen its last phase, so "
                "the wait may hang; wait once for each phase, and hold the next arrival back until then"
            )
            places = [(hazard.other.item.node, f"completed again here{story.at(hazard.other)}")]
        elif hazard.kind is HazardKind.UNOBSERVED:
            seen, phases = hazard.numbers
            message = (
                f"{barrier} completes {phases} phases and the kernel waits for {f'only {seen}' if seen else 'none'} of "
                "them, so what it should order is not ordered; call `plgpu.barrier_wait` once for each phase"
            )
        elif hazard.kind is HazardKind.HALF_ARRIVED:
            message = (
                f"{barrier} is left with {hazard.numbers[0]} of {hazard.numbers[1]} arrivals after this one{when}, so "
                "its phases do not match the arrivals; make each phase get `num_arrivals` of them"
            )
        else:
            message = (
                f"No wait on {barrier} is left for the copy that starts here{when}, so it may still be writing to SMEM "
                "when its data is used or the block ends; wait for it too, or do not start it"
            )
        self.say(hazard, message, places + story.declaration(hazard))
