"""SMEM is written and then read asynchronously with no `commit_smem` between."""

from __future__ import annotations

import libcst as cst

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.checks.sync.gpu_only import assume_mosaic_gpu
from pallas_lint.ir.copies import AsyncStart
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.ops import Op, Store
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.syntax.editor import Editor


class MissingCommitSmem(HazardRule):
    code, name = "PAL401", "missing-commit-smem"
    backends, kinds = (MOSAIC_GPU,), (HazardKind.UNFENCED,)

    def tell(self, hazard: Hazard) -> None:
        if start := story.copy_of(hazard.at):
            self._tell(hazard, start, f"{named(start.copy.source)} is copied out", "the copy")

    def _tell(self, hazard: Hazard, start: Op, use: str, reader: str) -> None:
        write = hazard.other.item if hazard.other else None
        if type(write) is not Store:
            return

        def fix(edit: Editor) -> None:
            writes = _writes_beside(write)
            if _runs_with(write, start):
                edit.insert_before(start.node, f"{edit.name('plgpu.commit_smem')}()")
                assume_mosaic_gpu(edit, start.node)
            elif all(map(self.context.source.span, writes)):  # Each thread commits its own writes.
                for node in writes:
                    edit.insert_after(node, f"{edit.name('plgpu.commit_smem', node)}()")
                    assume_mosaic_gpu(edit, node)

        self.say(
            hazard,
            f"{use} with no commit since it was written, so {reader} may read stale data; call `plgpu.commit_smem()` "
            f"between the write and {reader}",
            [(write.node, "written here")],
            fix,
            write.node,
        )


class MissingCommitBeforeProduct(MissingCommitSmem):
    code, name = "PAL484", "missing-commit-before-product"

    def tell(self, hazard: Hazard) -> None:
        if type(start := hazard.at.item) is AsyncStart:
            self._tell(hazard, start, f"{story.name_of(hazard.buffer)} goes into `{start.via}`", "the tensor core")


def _writes_beside(write: Store) -> list[cst.CSTNode]:
    """The stores to the same buffer in the same body."""
    stores = (op for op in write.ref.buffer.log if type(op) is Store and op.region is write.region)
    return list(dict.fromkeys(store.node for store in stores))


def _runs_with(write: Op, start: Op) -> bool:
    """Whether every thread that does the write goes on to the copy."""
    return all(
        region in write.regions for region in start.regions if region.kind in (RegionKind.WHEN, RegionKind.WARPS)
    )
