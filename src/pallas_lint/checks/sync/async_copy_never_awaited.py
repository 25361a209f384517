"""A DMA is started or a semaphore signalled, and nothing waits for it."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.copy_wording import named, written
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.ir.copies import Signal
from pallas_lint.settings import TPU


def _is_partly_awaited(hazard: Hazard) -> bool:
    return bool(hazard.numbers and hazard.numbers[0])


class AsyncCopyNeverAwaited(HazardRule):
    code, name = "PAL312", "async-copy-never-awaited"
    spoils = Spoils.WRITES
    backends, kinds = (TPU,), (HazardKind.LEFT_OVER,)

    def tell(self, hazard: Hazard) -> None:
        start, use = story.copy_of(hazard.at), story.use_at(hazard.at)
        if start is None or use is None or _is_partly_awaited(hazard):
            return
        copy = start.copy
        if hazard.is_unmatched:
            method = "wait" if len(copy.signals) == 1 else "wait_send" if use.signal is copy.signals[0] else "wait_recv"
            self.say(
                hazard,
                f"Nothing waits on {written(use.signal)}, so the copy into {named(copy.destination)} may still be "
                f"running when its data is used or the kernel ends; call `.{method}()` on the copy before that",
            )
        else:
            self.say(
                hazard,
                f"No wait on {story.counter_of(hazard.at)} is left for the copy into {named(copy.destination)} that "
                f"starts here{story.at(hazard.at)}, so it may still be running when the kernel ends; wait for it too, "
                "or do not start it",
                story.waits_for(hazard.at),
            )


class SemaphoreLeftSignalled(HazardRule):
    code, name = "PAL381", "semaphore-left-signalled"
    backends, kinds = (TPU,), (HazardKind.LEFT_OVER,)

    def tell(self, hazard: Hazard) -> None:
        semaphore, start = story.counter_of(hazard.at), story.copy_of(hazard.at)
        if type(hazard.at.item) is Signal:
            problem = f"No wait takes all that {semaphore} gets here{story.at(hazard.at)}"
            advice = "make the waits add up to the signals"
        elif start and _is_partly_awaited(hazard):
            taken, moved = (bits // 8 for bits in hazard.numbers)
            problem = f"The waits on {semaphore} take only {taken} of the {moved} bytes that this copy moves"
            problem += story.at(hazard.at)
            advice = f"wait with a descriptor of the same size as {named(start.copy.destination)} has here"
        else:
            return
        self.say(
            hazard,
            f"{problem}, so the semaphore is not zero when the kernel ends, which halts a TPU; {advice}",
            story.waits_for(hazard.at),
        )
