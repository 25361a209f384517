"""A kernel that needs more shared memory than a thread block has."""

from __future__ import annotations

import libcst as cst

from pallas_lint.analyses.shared_memory import SmemShare, shared_memory
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import listed
from pallas_lint.data.devices import KIB, roomiest_gpu
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.traced import Buffer
from pallas_lint.ir.values import Obj
from pallas_lint.settings import MOSAIC_GPU


def _describe(share: SmemShare) -> str:
    stages = f"{share.copies} stages of " if share.copies > 1 else ""
    return f"`{share.buffer.name}` ({stages}{share.size / KIB:g} KiB)"


def _declaration(buffer: Buffer) -> cst.CSTNode | None:
    declared = buffer.window.spec if buffer.window else buffer.origin.value
    return declared.node if type(declared) is Obj else None


class SmemBudgetExceeded(Rule):
    code, name = "PAL409", "smem-budget-exceeded"
    stage = Stage.LOWERING

    def visit_Launched(self, launched: Launched) -> None:
        if launched.owner.is_pipeline or launched.body.backend != MOSAIC_GPU:
            return
        limit = roomiest_gpu(self.context.settings.device).smem or 0
        usage, condition = shared_memory(launched.body), ""
        if usage.total <= limit and self.strict:
            usage, condition = shared_memory(launched.body, long_grids=True), " once its pipeline fills every stage"
        if usage.total <= limit:
            return
        shares = sorted((share for share in usage.shares if share.buffer.space is Space.SMEM), key=lambda s: -s.total)
        largest = (shares or usage.shares)[0]
        owner = largest.buffer.launch
        stages = owner.arg("max_concurrent_steps") if owner and largest.copies > 1 else None
        self.report(
            stages.node if stages else _declaration(largest.buffer) or launched.node,
            f"Kernel `{launched.owner.name}` needs at least {usage.total} bytes of shared memory{condition}, "
            f"mostly for {listed([_describe(share) for share in shares[:3]])}, but a block has {limit}, "
            f"so lowering raises ValueError; use smaller buffers{' or fewer stages' if stages else ''}",
            dedupe_key=launched.node,
        )
