"""A launch is left for JAX to split over devices, which it cannot do with a kernel."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.objects import MESH, RESHARDS
from pallas_lint.ir.ops import Call, Launched
from pallas_lint.ir.traced import Array, is_obj
from pallas_lint.ir.values import Value, is_known_sequence
from pallas_lint.settings import TPU
from pallas_lint.syntax.walk import quote


def _names(value: Value) -> list[str] | None:
    names = [name for name in value if type(name) is str] if is_known_sequence(value) else []
    return names if is_known_sequence(value) and len(names) == len(value) else None


class OperandStillSharded(Rule):
    code, name = "PAL275", "operand-still-sharded"

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        if launch.kind != PALLAS_CALL or launch.in_named_axes or launch.operands is None:
            return
        for operand in launch.operands.positional:
            made = operand.value.op if type(operand.value) is Array else None
            if type(made) is Call and made.name in RESHARDS:
                return self.report(
                    operand.node,
                    f"{quote(operand.node, 'This operand')} is sharded over an explicit mesh axis, and JAX cannot "
                    f"split `{launch.name}` over devices, so it raises ValueError; wrap the launch in `jax.shard_map`",
                    related=[(made.node, "sharded here")],
                )


class MeshAxisNotManual(Rule):
    code, name = "PAL334", "mesh-axis-not-manual"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        if op.body.backend != TPU or launch.kind != PALLAS_CALL or len(launch.shard_maps) != 1:
            return
        mesh, given = launch.shard_maps[0].get("mesh", 1), launch.shard_maps[0].arg("axis_names")
        manual = _names(given.value) if given else None
        every = _names(mesh.get("axis_names")) if is_obj(mesh, MESH) else None
        if given and manual and (left := [name for name in every or () if name not in manual]):
            self.report(
                given.node,
                f"This `shard_map` leaves the mesh axis `{left[0]}` to the compiler, which cannot split "
                f"`{launch.name}` over devices, so JAX raises NotImplementedError; drop `axis_names`",
                related=[(launch.node, "launched here")],
                dedupe_key=given.node,
            )
