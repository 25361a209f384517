"""More copies arrive on one phase of a barrier than it was declared for."""

from __future__ import annotations

from pallas_lint.analyses.sync.replay import hazards
from pallas_lint.analyses.sync.signals import arrivals_of
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import written
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.copies import CopyStart


class BarrierTooFewArrivals(Rule):
    code, name = "PAL405", "barrier-too-few-arrivals"
    stage = Stage.ACCESSING

    def visit_CopyStart(self, start: CopyStart) -> None:
        for hazard in hazards(start, "crowded") if start.copy.kind == "load" else ():
            (signal,) = start.copy.signals
            barrier = signal.value.buffer
            self.report(
                start.node,
                f"{written(signal)} has num_arrivals={arrivals_of(barrier, start.constraints)} but gets at least "
                f"{hazard.copies} copies before a wait, so the wait can return before all the data is there; set "
                "`num_arrivals` to the number of copies, or give each copy a barrier of its own",
                related=[(barrier.origin.node, "declared here"), (hazard.other.node, "the first copy")],
                dedupe_key=barrier,
            )
