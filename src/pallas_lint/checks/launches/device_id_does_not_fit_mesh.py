"""The `device_id` of a remote copy or signal does not name a device of the mesh."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import counted, listed
from pallas_lint.ir.copies import CopyKind, CopyStart
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Call, Op
from pallas_lint.ir.traced import Array, is_float, is_obj, kind_of
from pallas_lint.ir.values import Arg, Value, is_known_sequence
from pallas_lint.settings import TPU


def _mesh_axes(launch: Launch | None) -> list[str] | None:
    """The names of the device mesh's axes, if one `shard_map` in sight makes them all manual."""
    if launch is None or len(launch.shard_maps) != 1 or launch.shard_maps[0].get("axis_names") is not None:
        return None
    mesh = launch.shard_maps[0].get("mesh", 1)
    names = mesh.get("axis_names") if is_obj(mesh, "jax.sharding.Mesh") else None
    return list(map(str, names)) if is_known_sequence(names) else None


def _is_scalar(value: Value) -> bool:
    return type(value) is int or (type(value) is Array and value.is_leaf)


def _problem(target: Value, is_logical: bool, op: Op) -> str | None:
    launch = op.trace.launch
    parts = list(target.values()) if type(target) is dict else target if is_known_sequence(target) else [target]
    if any(map(is_float, parts)):
        return "holds a float, so lowering fails; divide with `//`"
    if is_logical and type(target) is dict:
        return "is a dict, which a logical id cannot be, so lowering fails; drop `device_id_type`"
    axes = _mesh_axes(launch)
    if launch is None or axes is None or is_logical:
        return None
    known = listed([f"`{name}`" for name in axes])
    if type(target) is not dict:
        if len(parts) == len(axes) or not all(map(_is_scalar, parts)):
            return None
        return (
            f"has {counted(len(parts), 'coordinate')} for a mesh with the axes {known}, so lowering raises ValueError; "
            f'give one for each axis, or name those that change, as in `{{"{axes[0]}": index}}`'
        )
    own = launch.axis_names
    unknown = [key for key in target if type(key) is str and key not in axes and own is not None and key not in own]
    return (
        f"names `{unknown[0]}`, and the mesh has only {known}, so lowering fails; use one of those" if unknown else None
    )


class DeviceIdDoesNotFitMesh(Rule):
    code, name = "PAL271", "device-id-does-not-fit-mesh"
    stage = Stage.LOWERING
    calls = ("pl.semaphore_signal", "plgpu.semaphore_signal")

    def visit_CopyStart(self, op: CopyStart) -> None:
        if op.copy.kind is CopyKind.REMOTE and op.trace.backend == TPU:
            args = op.copy.call.args
            self._check(op, args.arg("device_id", 4), args.get("device_id_type", 5))

    def visit_Call(self, call: Call) -> None:
        if call.trace.backend is not None:
            self._check(call, call.args.arg("device_id"), call.args.get("device_id_type"))

    def _check(self, op: Op, target: Arg | None, id_type: Value) -> None:
        style = "MESH" if id_type is None else kind_of(id_type).rpartition(".")[2]
        if target is None or target.value is None or style not in ("MESH", "LOGICAL") or not op.trace.finished:
            return
        if problem := _problem(target.value, style == "LOGICAL", op):
            self.report(target.node, f"This `device_id` {problem}")
