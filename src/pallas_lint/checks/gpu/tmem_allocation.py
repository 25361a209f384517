"""Buffers that TMEM cannot hold, alone or together."""

from __future__ import annotations

from pallas_lint.analyses.tensor_memory import COLUMNS, tensor_memory
from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.traced import is_obj
from pallas_lint.settings import MOSAIC_GPU


class TmemAllocationInvalid(RequirementRule):
    code, name = "PAL448", "tmem-allocation-invalid"
    stage = Stage.DECLARING

    def visit_Launched(self, op: Launched) -> None:
        if op.owner.is_pipeline or op.body.backend != MOSAIC_GPU or op.body.interpreted:
            return
        usage = tensor_memory(op.body)
        kinds = {
            shared: buffer
            for buffer in op.body.buffers
            if is_obj(declared := buffer.origin.value, "plgpu.TMEM")
            and type(shared := declared.get("collective") or False) is bool
        }
        if len(kinds) == 2:
            self.report(
                kinds[False].origin.node,
                "This TMEM is not collective and another buffer is, and one kernel cannot have both kinds, so lowering "
                "raises ValueError; give all the same `collective`",
                related=[(kinds[True].origin.node, "this one is collective")],
            )
        elif usage.total > COLUMNS:
            largest = max(usage.shares, key=usage.shares.__getitem__)
            self.report(
                largest.origin.node,
                f"Kernel `{op.owner.name}` needs {usage.total} columns of TMEM, {usage.shares[largest]} of them for "
                f"`{largest.name}`, but there are {COLUMNS}, so lowering raises ValueError; use fewer stages or a "
                "smaller N, or share columns with `plgpu.RefUnion`",
                dedupe_key=op.node,
            )
