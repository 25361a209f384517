"""The destination of a copy into SMEM is read before the wait on that copy's barrier."""

from __future__ import annotations

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.checks.sync.unordered_access import is_plain_copy_race
from pallas_lint.settings import MOSAIC_GPU


class SmemReadBeforeBarrierWait(HazardRule):
    code, name = "PAL402", "smem-read-before-barrier-wait"
    backends, kinds = (MOSAIC_GPU,), (HazardKind.READ_EARLY,)
    visit_Launched = HazardRule.visit_CopyStart

    def tell(self, hazard: Hazard) -> None:
        if (first := hazard.other) is None or not is_plain_copy_race(hazard):
            return
        if first.counter is None:
            advice = "call `plgpu.wait_gmem_to_smem` for that copy first"
        else:
            advice = f"call `plgpu.barrier_wait` on that copy's barrier, {story.counter_of(first)}, first"
        self.say(
            hazard,
            f"{story.name_of(hazard.buffer)} is read{story.by(hazard.at, first)}{story.at(hazard.at)} while the copy "
            f"into it{story.since(first, hazard.at)} may still be running, so the read may see old data; {advice}",
            [(first.item.node, "the copy starts here"), *story.waits_for(first)],
            dedupe_key=first.counter and first.counter.key,
        )
