from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.model.coverage import is_seen_whole
from pallas_lint.model.events import Launched
from pallas_lint.model.resets import bad_resets
from pallas_lint.settings import MOSAIC_GPU, TRITON


class AccumulatorResetOnWrongAxis(Rule):
    code, name = "PAL240", "accumulator-reset-on-wrong-axis"

    def visit_Launched(self, event: Launched) -> None:
        launch = event.owner
        if not launch.axes or (event.body.backend in (MOSAIC_GPU, TRITON) and not launch.is_pipeline):
            return  # A GPU runs the steps of a launch side by side.
        for buffer in launch.with_role("output", "scratch"):
            found = next(bad_resets(event, buffer), None) if is_seen_whole(event, buffer) else None
            if found is None or buffer.aliased:
                continue
            place = launch.axes.index(found.axis)
            problem = (
                f"is not reset for the later blocks along grid axis {place}, so they start from garbage"
                if found.missed
                else f"is reset again at later steps of grid axis {place}, which it accumulates over, so the earlier "
                "steps are lost"
            )
            tests = [f"pl.{axis.label} == 0" for axis in found.summed]
            test = tests[0] if len(tests) == 1 else " & ".join(f"({each})" for each in tests)
            guard = next((region.node for region in found.store.regions if region.kind == "when"), found.store.node)
            self.report(
                guard,
                f"`{buffer.name}` {problem}; reset it {f'under `@pl.when({test})`' if tests else 'at every step'}",
                once=guard,
            )
