"""A launch asks for scratch memory or scalar prefetch, which Triton does not have."""

from __future__ import annotations

from pallas_lint.checks.operations.base import TRITON_PARAMS, LoweringRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import Launched, Scoped
from pallas_lint.ir.traced import is_obj
from pallas_lint.settings import TRITON

_ADVICE = "keep the value in a variable, or in the carry of a loop"


class ScratchOnTriton(LoweringRule):
    code = "PAL505"
    name = "scratch-on-triton"
    stage = Stage.LOWERING
    backend = TRITON

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        # The params decide even if the scratch or the grid spec is taken from another backend's module.
        is_triton = op.body.backend == TRITON or is_obj(launch.get("compiler_params"), *TRITON_PARAMS)
        if launch.kind != PALLAS_CALL or not is_triton:
            return
        if launch.prefetch and (prefetch := launch.arg("num_scalar_prefetch")):
            self.report(
                prefetch.node,
                f"Triton has no scalar prefetch, so `{launch.name}` cannot be lowered; "
                "pass the scalars as an ordinary operand and load them in the kernel",
            )
        elif (
            launch.counts.get(Role.SCRATCH)
            and launch.with_role(Role.SCRATCH)
            and (scratch := launch.arg("scratch_shapes"))
        ):
            self.report(scratch.node, f"Triton has no scratch memory, so `{launch.name}` cannot be lowered; {_ADVICE}")

    def visit_Scoped(self, op: Scoped) -> None:
        if self.on_backend(op):
            self.report(op.node, f"Triton has no scratch memory, so it cannot lower `{op.body.name}`; {_ADVICE}")
