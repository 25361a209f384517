"""A wait on a TPU's semaphore is for more than can have been signalled."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.ir.copies import SignalWait
from pallas_lint.settings import TPU


class WaitNeverSatisfied(HazardRule):
    code, name = "PAL380", "wait-never-satisfied"
    spoils = Spoils.WRITES
    backends, kinds = (TPU,), (HazardKind.HANG,)

    def tell(self, hazard: Hazard) -> None:
        wait, last = hazard.at.item, hazard.other
        if type(wait) is not SignalWait or (hazard.is_unmatched and wait.copy):
            return
        semaphore, (has, wants) = story.counter_of(hazard.at), hazard.numbers or (0, 0)
        if has and wait.copy:
            problem = f"is for {wants // 8} bytes, and the copies on {semaphore} bring only {has // 8}"
            advice = "start the copies that are missing, or wait with a descriptor of their size"
        elif has:
            problem, advice = f"is for {wants}, and {semaphore} gets only {has}", "make the signals add up to it"
        elif wait.copy:
            problem = f"finds no copy in flight on {semaphore}" + (", as the last one has been awaited" if last else "")
            advice = "start its copy before it, on the same semaphore"
        else:
            problem, advice = f"finds no signal on {semaphore}", "signal the semaphore before it"
        self.say(
            hazard,
            f"This wait{story.at(hazard.at)} {problem}, so it never returns; {advice}",
            [(last.item.node, f"last signalled here{story.at(last)}")] if last else [],
        )
