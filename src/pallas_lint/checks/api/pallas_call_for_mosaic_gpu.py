"""A Mosaic GPU kernel that is launched with `pallas_call`."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.data.api_usages import MOSAIC_GPU_CALL
from pallas_lint.model.api.events import ApiMosaicGpuCall
from pallas_lint.settings import show_version

_FAILURES = {
    "compiler_params": "its compiler params raise a bare AssertionError",
    "scratch_shapes": "the call goes to Triton, which rejects its scratch memory,",
}


class PallasCallForMosaicGpu(Rule):
    code = "PAL603"
    name = "pallas-call-for-mosaic-gpu"

    def visit_ApiMosaicGpuCall(self, event: ApiMosaicGpuCall) -> None:
        self._report(event.node, event.keyword)

    def _report(self, node: cst.CSTNode, keyword: str) -> None:
        outcome = _FAILURES[keyword] if self.jax.number >= MOSAIC_GPU_CALL.removed else "it is deprecated"
        self.report(
            node,
            f"`pallas_call` cannot launch a Mosaic GPU kernel from JAX {show_version(MOSAIC_GPU_CALL.removed)} on: "
            f"{outcome} in {self.jax}; launch it with `plgpu.kernel`, and give the BlockSpecs to `plgpu.emit_pipeline`",
        )
