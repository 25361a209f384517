"""One end of a DMA is used between its start and its wait."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard, Occurrence
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.settings import TPU


def _places(start: Occurrence) -> list[story.Place]:
    return [(start.item.node, "the copy starts here"), *story.waits_for(start)]


class BufferOverwrittenDuringCopy(HazardRule):
    code, name = "PAL328", "buffer-overwritten-during-copy"
    backends, kinds = (TPU,), (HazardKind.OVERWRITTEN,)

    def tell(self, hazard: Hazard) -> None:
        if (first := hazard.other) and (start := story.copy_of(first)):
            self.say(
                hazard,
                f"{named(start.copy.source)} is written{story.at(hazard.at)} while the copy out of it"
                f"{story.since(first, hazard.at)} may still be running, so {named(start.copy.destination)} may get the "
                f"new data; wait on {story.counter_of(first)} for that copy before this write",
                _places(first),
            )


class BufferReadDuringCopy(HazardRule):
    code, name = "PAL329", "buffer-read-during-copy"
    backends, kinds = (TPU,), (HazardKind.READ_EARLY,)

    def tell(self, hazard: Hazard) -> None:
        if (first := hazard.other) and (start := story.copy_of(first)):
            self.say(
                hazard,
                f"{named(start.copy.destination)} is read{story.at(hazard.at)} while the copy into it"
                f"{story.since(first, hazard.at)} may still be running, so the read may see old data; wait on "
                f"{story.counter_of(first)} for that copy before this read",
                _places(first),
            )


class CopyDestinationWritten(HazardRule):
    code, name = "PAL382", "copy-destination-written"
    backends, kinds = (TPU,), (HazardKind.CLOBBERED,)

    def tell(self, hazard: Hazard) -> None:
        if (first := hazard.other) and (start := story.copy_of(first)):
            self.say(
                hazard,
                f"{named(start.copy.destination)} is written{story.at(hazard.at)} while the copy into it"
                f"{story.since(first, hazard.at)} may still be running, so either may overwrite the other; store "
                f"before the copy starts, or wait on {story.counter_of(first)} first",
                _places(first),
            )
