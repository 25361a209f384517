"""The destination of a copy into SMEM is read before the wait on that copy's barrier."""

from __future__ import annotations

from pallas_lint.analyses.sync.replay import hazards
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.copies import CopyStart
from pallas_lint.syntax.walk import code


class SmemReadBeforeBarrierWait(Rule):
    code, name = "PAL402", "smem-read-before-barrier-wait"
    stage = Stage.ACCESSING

    def visit_CopyStart(self, start: CopyStart) -> None:
        copy = start.copy
        for hazard in hazards(start, "read") if copy.kind == "load" else ():
            self.report(
                hazard.other.node,
                f"{named(copy.destination)} is read while the copy into it may still be running, so the read may see "
                f"old data; call `plgpu.barrier_wait` on that copy's barrier, `{code(copy.signals[0].node)}`, first",
                related=[(start.node, "the copy starts here")],
                dedupe_key=copy.signals[0].value.buffer,
            )
