"""More copies arrive on one phase of a barrier than it was declared for."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.settings import MOSAIC_GPU


class BarrierTooFewArrivals(HazardRule):
    code, name = "PAL405", "barrier-too-few-arrivals"
    backends, kinds = (MOSAIC_GPU,), (HazardKind.CROWDED,)

    def tell(self, hazard: Hazard) -> None:
        copies, arrivals = hazard.numbers
        self.say(
            hazard,
            f"{story.counter_of(hazard.at)} has num_arrivals={arrivals} but gets at least {copies} copies before a "
            "wait, so the wait can return before all the data is there; set `num_arrivals` to the number of copies, or "
            "give each copy a barrier of its own",
            story.declaration(hazard) + [(each.item.node, "the first copy") for each in [hazard.other] if each],
        )
