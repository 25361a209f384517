"""A launch runs under a `shard_map` that checks how values vary, and does not say how its outputs do."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import Launched
from pallas_lint.ir.traced import is_obj
from pallas_lint.ir.values import Value


def _says_nothing_of_axes(output: Value) -> bool:
    return is_obj(output, "jax.ShapeDtypeStruct") and output.get("manual_axis_type") is output.get("vma") is None


class ShardMapChecksVaryingAxes(Rule):
    code, name = "PAL261", "shard-map-checks-varying-axes"
    stage = Stage.DECLARING

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        if launch.kind != PALLAS_CALL or not launch.shard_maps:
            return
        options = launch.shard_maps[-1]
        if options.get("check_vma", None, True) is not True or options.get("check_rep", 4, True) is not True:
            return
        if any(_says_nothing_of_axes(output.origin.value) for output in launch.with_role(Role.OUTPUT)):
            given = options.arg("check_vma") or options.arg("check_rep", 4)
            self.report(
                given.node if given else options.node,
                f"This `shard_map` checks how each value varies over the mesh, and the outputs of `{launch.name}` do "
                "not say, so JAX raises ValueError; pass `check_vma=False`",
                related=[(launch.node, "launched here")],
                dedupe_key=options.node,
            )
