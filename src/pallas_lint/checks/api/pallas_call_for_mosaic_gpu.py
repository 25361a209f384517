"""A Mosaic GPU kernel that is launched with `pallas_call`."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.api.base import TracedApiRule
from pallas_lint.data.api_usages import MOSAIC_GPU_CALL
from pallas_lint.data.limits import TRITON_REMOVED
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import Build
from pallas_lint.ir.values import Obj
from pallas_lint.settings import show_version
from pallas_lint.versions.events import ApiMosaicGpuCall

_FAILURES = {
    "compiler_params": "its compiler params raise a bare AssertionError",
    "scratch_shapes": "the call goes to Triton, which rejects its scratch memory,",
}


class PallasCallForMosaicGpu(TracedApiRule):
    code = "PAL603"
    name = "pallas-call-for-mosaic-gpu"

    def visit_ApiMosaicGpuCall(self, event: ApiMosaicGpuCall) -> None:
        self._report(event.node, event.keyword)

    def visit_Build(self, event: Build) -> None:
        """The objects may come through a parameter, a call or a grid spec."""
        launch = event.built
        if launch.kind != PALLAS_CALL or self.jax.number < MOSAIC_GPU_CALL.deprecated:
            return
        interpret = launch.get("interpret")
        keyword = "scratch_shapes" if launch.get("compiler_params") is None else "compiler_params"
        given = launch.arg(keyword)
        if given and (interpret is None or interpret is False):
            values = given.value if isinstance(given.value, (tuple, list)) else [given.value]
            if any(type(value) is Obj and value.kind.startswith("plgpu.") for value in values) and self.trusts_tracer:
                self._report(given.node, keyword)

    def _report(self, node: cst.CSTNode, keyword: str) -> None:
        outcome = _FAILURES[keyword] if self.jax.number >= MOSAIC_GPU_CALL.removed else "it is deprecated"
        if self.jax.number >= TRITON_REMOVED:
            outcome = "it raises ValueError"
        self.report(
            node,
            f"`pallas_call` cannot launch a Mosaic GPU kernel from JAX {show_version(MOSAIC_GPU_CALL.removed)} on: "
            f"{outcome} in {self.jax}; launch it with `plgpu.kernel`, and give the BlockSpecs to `plgpu.emit_pipeline`",
            only_warns=self.jax.number < MOSAIC_GPU_CALL.removed,
        )
