"""A warp-specialized pipeline is set up in a way that it does not support."""

from __future__ import annotations

from pallas_lint.checks.requirements.base import RequirementRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.launches import WARP_PIPELINE
from pallas_lint.ir.ops import Allocation, Launched, runs_unknown_code
from pallas_lint.ir.values import function_of


class WarpSpecializedPipelineMisuse(RequirementRule):
    code, name = "PAL442", "warp-specialized-pipeline-misuse"
    stage = Stage.DECLARING

    def visit_Launched(self, op: Launched) -> None:
        pipeline = op.owner
        context = pipeline.arg("compute_context") if pipeline.kind == WARP_PIPELINE else None
        if context is None or function_of(context.value) is None or runs_unknown_code(op.trace):
            return
        regions = {
            region for each in op.trace.of_type(Allocation) for region in each.regions if region.launch is pipeline
        }
        if pipeline.buffers and len(regions) != 1 and op.trace.finished:
            problem = "calls the pipeline more than once" if regions else "never calls the pipeline"
            self.report(
                context.node,
                f"`compute_context` {problem}, so JAX raises ValueError; call its argument once, with the first carry",
            )
