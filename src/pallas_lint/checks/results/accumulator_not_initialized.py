from __future__ import annotations

from pallas_lint.analyses.accumulators import accumulates, writes
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Role, Space
from pallas_lint.ir.ops import Allocation


class AccumulatorNotInitialized(Rule):
    code, name = "PAL217", "accumulator-not-initialized"
    stage = Stage.RESULT

    def visit_Allocation(self, op: Allocation) -> None:
        buffer, trace, launch = op.buffer, op.trace, op.buffer.launch
        if buffer.role not in (Role.OUTPUT, Role.SCRATCH, Role.SCOPED) or buffer.space in (
            Space.ACC,
            Space.SEMAPHORE,
            Space.BARRIER,
        ):
            return
        changes = writes(buffer)
        if not changes or not trace.finished:
            return
        key = launch and launch.node, buffer.key
        starts_filled = buffer.aliased or (launch and launch.is_pipeline and launch.get("should_accumulate_out"))
        if not buffer.is_seen_whole or starts_filled or not all(accumulates(change, buffer) for change in changes):
            self.refute(key)
            return
        advice = "store its starting value first"
        if (
            trace.backend in ("triton", "mosaic-gpu")
            and buffer.role is Role.OUTPUT
            and launch
            and not launch.is_pipeline
        ):
            advice += ", or pass one in through `input_output_aliases`"
        elif launch and launch.axes and buffer.role is not Role.SCOPED:
            advice += ", under `@pl.when(pl.program_id(axis) == 0)` for the axis that it accumulates over"
        self.report(
            changes[0].node,
            f"Every write to `{buffer.name}` builds on what it held, but nothing sets it first, so garbage flows into "
            f"the result; {advice}",
            on_all_paths=key,
        )
