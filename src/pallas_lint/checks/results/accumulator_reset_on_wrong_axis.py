from __future__ import annotations

from pallas_lint.analyses.resets import bad_resets, reset_on_every_turn
from pallas_lint.analyses.steps import proviso
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import RegionKind, Role
from pallas_lint.ir.ops import Allocation, Launched
from pallas_lint.settings import MOSAIC_GPU, TRITON


class AccumulatorResetOnWrongAxis(Rule):
    code, name = "PAL240", "accumulator-reset-on-wrong-axis"
    stage = Stage.RESULT

    def visit_Allocation(self, op: Allocation) -> None:
        buffer = op.buffer
        is_in_a_loop = any(each.region and each.region.kind is RegionKind.LOOP for each in buffer.log)
        if is_in_a_loop and buffer.is_seen_whole and (reset := reset_on_every_turn(buffer)):
            self.report(
                reset.node,
                f"`{buffer.name}` is reset on every turn of the loop that it accumulates over, so the earlier turns "
                "are lost; reset it before the loop",
            )

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        if not launch.axes or (op.body.backend in (MOSAIC_GPU, TRITON) and not launch.is_pipeline):
            return  # A GPU runs the steps of a launch side by side.
        for buffer in launch.with_role(Role.OUTPUT, Role.SCRATCH):
            found = next(bad_resets(op, buffer), None) if buffer.is_seen_whole else None
            if found is None or (found.missed and buffer.aliased):
                continue
            axis = found.axis and f"grid axis {launch.axes.index(found.axis)}"
            if axis is None:
                problem = "is not reset at the first step, which adds to garbage"
            elif found.missed:
                problem = f"is not reset for the later blocks along {axis}, so they start from garbage"
            else:
                problem = f"is reset again along {axis}, which it accumulates over, so the earlier steps are lost"
            problem += proviso([found.axis] if found.axis else [], op.constraints)
            tests = [f"pl.{each.label} == 0" for each in found.summed]
            test = tests[0] if len(tests) == 1 else " & ".join(f"({each})" for each in tests)
            advice = f"just when `{test}`" if tests else "at the first step of each sum"
            self.report(found.node, f"`{buffer.name}` {problem}; reset it {advice}", about=buffer)
