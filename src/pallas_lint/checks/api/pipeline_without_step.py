"""A TPU pipeline whose body does not take its step as an argument."""

from __future__ import annotations

from pallas_lint.checks.api.base import TracedApiRule
from pallas_lint.data.limits import RULES, holds
from pallas_lint.ir.ops import Call
from pallas_lint.settings import show_version
from pallas_lint.versions.config_flags import pipeline_gets_step


class PipelineWithoutStep(TracedApiRule):
    code = "PAL613"
    name = "pipeline-without-step"
    calls = ("pltpu.emit_pipeline", "pltpu.emit_pipeline_with_allocations")

    def visit_Call(self, call: Call) -> None:
        # Under a guess this would report nearly every pipeline, and advise what older releases lack.
        if not holds(self.name, self.jax) or (self.jax.assumed and not self.strict) or call.args.arg("body", 0) is None:
            return
        if pipeline_gets_step(call.args, self.context.source) is False and self.trusts_tracer:
            self.report(
                call.node,
                f"`{call.name}` without `_explicit_indices=True` is deprecated since JAX "
                f"{show_version(RULES[self.name].since)}: {self.jax} warns; pass it, give the body a first parameter "
                "`step`, and write `step.index[axis]` there for `pl.program_id(axis)`",
            )
