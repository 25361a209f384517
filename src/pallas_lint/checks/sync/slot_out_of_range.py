"""An index into an array of semaphores or barriers passes its end."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.settings import MOSAIC_GPU, TPU


class SlotOutOfRange(HazardRule):
    code, name = "PAL280", "slot-out-of-range"
    spoils = Spoils.WRITES
    backends, kinds = (TPU, MOSAIC_GPU), (HazardKind.OUT_OF_RANGE,)

    def tell(self, hazard: Hazard) -> None:
        index, extent = hazard.numbers
        self.say(
            hazard,
            f"{story.name_of(hazard.buffer)} has {extent} slot{'s' * (extent != 1)} and gets the index {index}"
            f"{story.at(hazard.at)}, so this acts on other memory; declare one for each slot, or wrap the index "
            f"at {extent}",
            story.declaration(hazard),
        )
