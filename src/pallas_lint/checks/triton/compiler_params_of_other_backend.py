"""A GPU kernel is launched with the compiler params of a backend that cannot compile it."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.operations.base import TRITON_PARAMS
from pallas_lint.checks.stages import Stage
from pallas_lint.data.limits import TPU_PARAMS_ON_A_GPU, has_triton
from pallas_lint.ir.launches import GPU_KERNEL, PALLAS_CALL, Trace
from pallas_lint.ir.ops import Call, Launched
from pallas_lint.ir.values import Obj
from pallas_lint.settings import TRITON

_TPU_PARAMS = ("pltpu.CompilerParams", "pltpu.TPUCompilerParams")
_ALSO_LOWER_ON_TPU = ("pltriton.load", "pltriton.store")


class CompilerParamsOfOtherBackend(Rule):
    code = "PAL506"
    name = "compiler-params-of-other-backend"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        launch, params = op.owner, op.owner.arg("compiler_params")
        if params is None or not isinstance(params.value, Obj) or params.value.kind not in _TPU_PARAMS + TRITON_PARAMS:
            self.refute(launch.node)
            return
        kind = params.value.kind
        if launch.kind == GPU_KERNEL:
            message = f"`plgpu.kernel` fails with `{kind}`, as it always uses Mosaic GPU; pass `plgpu.CompilerParams`"
            self.report(params.node, message)
        elif kind in TRITON_PARAMS:
            self.refute(launch.node)
        elif launch.kind == PALLAS_CALL and (call := self._triton_call(op.body)):
            self.report(
                params.node,
                f"`{launch.name}` calls Triton's `{call.name}`, but a GPU cannot lower a launch with `{kind}`; "
                "pass `pltriton.CompilerParams`",
                related=[(call.node, "the kernel uses Triton here")],
                on_all_paths=launch.node,  # Params that are chosen at run time may follow the kernel's own test.
            )

    def _triton_call(self, body: Trace) -> Call | None:
        if not (has_triton(self.jax) and TPU_PARAMS_ON_A_GPU.include(self.jax.number)):
            return None
        for_triton = self.context.settings.backend == TRITON
        calls = (call for call in body.of_type(Call) if call.name.startswith("pltriton."))
        return next((call for call in calls if for_triton or call.name not in _ALSO_LOWER_ON_TPU), None)
