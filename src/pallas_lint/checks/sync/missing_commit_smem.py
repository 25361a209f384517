"""SMEM is written and then copied out with no `commit_smem` between."""

from __future__ import annotations

from pallas_lint.analyses.sync.replay import hazards
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.sync.gpu_only import assume_mosaic_gpu
from pallas_lint.ir.copies import CopyStart
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.ops import Op
from pallas_lint.syntax.editor import Editor


class MissingCommitSmem(Rule):
    code, name = "PAL401", "missing-commit-smem"
    stage = Stage.ACCESSING

    def visit_CopyStart(self, start: CopyStart) -> None:
        found = hazards(start, "uncommitted") if start.copy.kind == "store" else []
        if not found:
            return
        writes = {hazard.other.node: hazard.other for hazard in found}

        def fix(edit: Editor) -> None:
            if all(_runs_with(write, start) for write in writes.values()):
                edit.insert_before(start.node, f"{edit.name('plgpu.commit_smem')}()")
                assume_mosaic_gpu(edit, start.node)
            elif all(map(self.context.source.span, writes)):  # Each thread commits its own writes.
                for node in writes:
                    edit.insert_after(node, f"{edit.name('plgpu.commit_smem', node)}()")
                    assume_mosaic_gpu(edit, node)

        self.report(
            start.node,
            f"{named(start.copy.source)} is copied out with no commit since it was written, so the copy may read stale "
            "data; call `plgpu.commit_smem()` between the write and the copy",
            related=[(found[0].other.node, "written here")],
            fix=fix,
            dedupe_key=found[0].other.node,
        )


def _runs_with(write: Op, start: Op) -> bool:
    """Whether every thread that does the write goes on to the copy."""
    return all(
        region in write.regions for region in start.regions if region.kind in (RegionKind.WHEN, RegionKind.WARPS)
    )
