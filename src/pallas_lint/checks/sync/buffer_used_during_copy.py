"""One end of a DMA is used between its start and its wait."""

from __future__ import annotations

from pallas_lint.analyses.sync.replay import hazards
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.copies import CopyStart


class BufferOverwrittenDuringCopy(Rule):
    code, name = "PAL328", "buffer-overwritten-during-copy"
    stage = Stage.ACCESSING

    def visit_CopyStart(self, start: CopyStart) -> None:
        copy = start.copy
        for hazard in hazards(start, "overwritten") if copy.on_tpu else ():
            which = "an earlier step's copy" if hazard.later_turn else "a copy"
            self.report(
                hazard.other.node,
                f"{named(copy.source)} is written while {which} out of it "
                f"may still be running, so {named(copy.destination)} may get the new data; wait on "
                f"{named(copy.signals[0])} for that copy before this write",
                related=[(start.node, "the copy starts here")],
                dedupe_key=copy.source.value.buffer,
            )


class BufferReadDuringCopy(Rule):
    code, name = "PAL329", "buffer-read-during-copy"
    stage = Stage.ACCESSING

    def visit_CopyStart(self, start: CopyStart) -> None:
        copy = start.copy
        for hazard in hazards(start, "read") if copy.on_tpu else ():
            self.report(
                hazard.other.node,
                f"{named(copy.destination)} is read while the copy into it may still be running, so the read may see "
                f"old data; wait on {named(copy.signals[-1])} for that copy before this read",
                related=[(start.node, "the copy starts here")],
                dedupe_key=copy.destination.value.buffer,
            )
