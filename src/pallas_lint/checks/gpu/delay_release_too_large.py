"""A pipeline that holds every stage back, so that none is free to fill."""

from __future__ import annotations

from pallas_lint.analyses.shared_memory import DEFAULT_STAGES
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Build
from pallas_lint.ir.traced import is_obj
from pallas_lint.ir.values import integers
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import SymExpr


class DelayReleaseTooLarge(Rule):
    code, name = "PAL424", "delay-release-too-large"
    stage = Stage.DECLARING

    def visit_Build(self, build: Build) -> None:
        launch = build.built
        if launch.kind not in DEFAULT_STAGES:
            return
        given, specs = launch.arg("max_concurrent_steps"), launch.get("in_specs", ())
        specs = specs if isinstance(specs, (tuple, list)) else [specs]
        stages = given.value if given else DEFAULT_STAGES[launch.kind]
        written = [spec.get("delay_release", 0) for spec in specs if is_obj(spec, "plgpu.BlockSpec")]
        delays = [delay for delay in written if isinstance(delay, (int, SymExpr))]
        if not delays or len(delays) < len(specs) or not isinstance(stages, (int, SymExpr)):
            return
        if all(build.constraints.less(delay, stages) is False for delay in delays):
            delay = max(numbers) if (numbers := integers(tuple(delays))) else delays[0]
            self.report(
                given.node if given else build.node,
                f"The inputs have delay_release={show(delay)} but max_concurrent_steps is {show(stages)}"
                f"{'' if given else ' by default'}, so the pipeline raises ValueError; "
                f"pass max_concurrent_steps={show(delay + 1)} or more, or lower the delay",
            )
