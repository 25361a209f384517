"""A `pallas_call` goes to the Triton backend, in a JAX that has deprecated or removed it."""

from __future__ import annotations

from pallas_lint.checks.api.base import TracedApiRule
from pallas_lint.checks.stages import Stage
from pallas_lint.data.limits import LAST_WITH_TRITON, RULES, TRITON_REMOVED, holds
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.traced import kind_of
from pallas_lint.settings import MOSAIC_GPU, TRITON, show_version
from pallas_lint.versions.set_back import is_set_back

_REMOVED = show_version(TRITON_REMOVED)
_WAYS_OUT = f"port the kernel to Mosaic GPU's `plgpu.kernel`, or require jax<{_REMOVED}"


def _is_compiled(op: Launched) -> bool:
    """Whether it is a `pallas_call` that surely does not run in an interpreter."""
    interpret = op.constraints.resolve(op.owner.get("interpret"))
    return op.owner.kind == PALLAS_CALL and not op.body.interpreted and (interpret is None or interpret is False)


class TritonBackendRemoved(TracedApiRule):
    code = "PAL508"
    name = "triton-backend-removed"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        if op.body.backend not in (TRITON, MOSAIC_GPU) or not holds(self.name, self.jax) or not _is_compiled(op):
            return
        # The Triton module is reported at its import, Mosaic GPU's objects by PAL603, and `backend=` by PAL602.
        has_objects = any(
            kind_of(buffer.origin.value).startswith("plgpu.") for buffer in launch.with_role(Role.SCRATCH)
        )
        if launch.get("compiler_params") is not None or launch.arg("backend") or has_objects or TRITON in op.body.shown:
            return
        if self.trusts_tracer:
            checked = f", and its kernel is checked as for {show_version(LAST_WITH_TRITON)}" if self.jax.assumed else ""
            self.report(
                launch.node,
                f"JAX {_REMOVED} removed the Triton backend, so on a GPU this `pallas_call` raises ValueError in "
                f"{self.jax}{checked}; {_WAYS_OUT}",
            )


class TritonBackendDeprecated(TracedApiRule):
    """Without `strict`, its claim becomes a note in the summary."""

    code = "PAL509"
    name = "triton-backend-deprecated"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        if op.body.backend != TRITON or not holds(self.name, self.jax) or not _is_compiled(op):
            return
        if self.trusts_tracer and not is_set_back(self.jax):
            self.report(
                op.owner.node,
                f"The Triton backend is deprecated since JAX {show_version(RULES[self.name].since)}: {self.jax} warns "
                f"when it lowers a Triton kernel, and JAX {_REMOVED} removes the backend; {_WAYS_OUT}",
                dedupe_key=TRITON,
            )
