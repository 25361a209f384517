from __future__ import annotations

from pallas_lint.analyses import steps
from pallas_lint.analyses.extents import Access, access_overrun, verb
from pallas_lint.checks.base import Rule
from pallas_lint.checks.grids.grid_sizes import named
from pallas_lint.checks.stages import Stage
from pallas_lint.symbolic.algebra import axes


class SliceOverrunsRef(Rule):
    code, name = "PAL107", "slice-overruns-ref"
    stage = Stage.ACCESSING

    def visit_Load(self, op: Access) -> None:
        found = access_overrun(op)
        if found is None or found.when.divisor is not None:
            return
        run, window = found.run, op.ref.buffer.window
        if run.extent == 1 and (window is None or window.whole) and found.proviso(op.constraints):
            return  # A whole array with a single row shows that the axis has a single step.
        start = steps.at(run.first, found.step, op.constraints)
        stop = steps.at(run.first + run.length, found.step, op.constraints)
        part = f"index {named(start, '?')}" if run.size == 1 else f"{named(start, '?')}:{named(stop, '?')}"
        part = part if "?" not in part else "before the start" if found.is_before else "past the end"
        limit = "it starts at 0" if found.is_before else f"its size is {named(run.extent, 'smaller')}"
        advice = "keep the index inside the Ref, or guard or mask that step"
        if window and set(axes(run.start)) & set(axes(*window.indices or ())) and run.size == run.extent:
            advice = "the Ref is already this step's block, so drop the offset"
        self.report(
            run.node or op.node,
            f"This {verb(op)} {part} of dimension {found.dim} of `{op.ref.name}` "
            f"{steps.show_step(found.step, op.constraints)}, but {limit}{found.proviso(op.constraints)}; {advice}",
            dedupe_key=(op.launch and op.launch.node, run.start, run.extent) if found.step else None,
        )

    visit_Store = visit_Effect = visit_Load
