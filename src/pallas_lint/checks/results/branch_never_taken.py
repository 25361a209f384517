"""A result is stored under a test of the grid's indices that no step passes."""

from __future__ import annotations

from pallas_lint.analyses.accumulators import writes
from pallas_lint.analyses.coverage import is_dropped
from pallas_lint.analyses.dead_branches import axis_compared_with_its_size, is_dead
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.kinds import RegionKind, Role
from pallas_lint.ir.launches import Region
from pallas_lint.ir.ops import Launched, Op
from pallas_lint.ir.traced import Array, Buffer
from pallas_lint.symbolic.algebra import show


def _branches(op: Op) -> list[Region]:
    return [region for region in op.regions if region.kind is RegionKind.WHEN]


class BranchNeverTaken(Rule):
    code, name = "PAL282", "branch-never-taken"
    stage = Stage.RESULT
    spoils = Spoils.WRITES

    def visit_Launched(self, op: Launched) -> None:
        for buffer in op.owner.with_role(Role.OUTPUT) if op.body.finished else ():
            if not is_dropped(buffer) and not self._check(op, buffer):
                self.refute((op.trace.entry, buffer.key))

    def _check(self, op: Launched, buffer: Buffer) -> bool:
        constraints, changes = op.constraints, writes(buffer)
        regions = dict.fromkeys(region for change in changes for region in _branches(change))
        for region in regions:
            if axis := axis_compared_with_its_size(region, constraints):
                advice = f"the last step is `{show(constraints.resolve(axis.count) - 1)}`, one less than the size"
                return self._report(op, buffer, region, "this store to", advice)
        if (
            not (changes and buffer.is_seen_whole and all(map(_branches, changes)))
            or buffer.aliased
            or buffer.name[0] == "_"
        ):
            return False
        dead = [next((region for region in _branches(each) if is_dead(region, constraints)), None) for each in changes]
        advice = "test for a step that the grid has; its indices run from 0 to one less than its size"
        return all(dead) and dead[0] is not None and self._report(op, buffer, dead[0], "every store to", advice)

    def _report(self, op: Launched, buffer: Buffer, region: Region, which: str, advice: str) -> bool:
        self.report(
            region.condition.node if type(region.condition) is Array else region.node,
            f"No step passes this test, so {which} `{buffer.name}` is left out and the result is wrong; {advice}",
            on_all_paths=(op.trace.entry, buffer.key),
            about=buffer,
        )
        return True
