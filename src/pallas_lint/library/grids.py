"""Grids and meshes, and the functions that ask a kernel where it is in them."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.python.captures import captured
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import GPU_KERNEL, TPU_PIPELINE, Launch
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, is_obj, kind_of
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Obj, Value, has_known_length
from pallas_lint.library.operands import as_size, scalar
from pallas_lint.symbolic.symbols import SymExpr, of
from pallas_lint.versions.config_flags import pipeline_gets_step

# For each mesh, the fields that name an axis and give its size.
_MESH_AXES = {
    "pltpu.TensorCoreMesh": (("axis_name", "num_cores"),),
    "plsc.ScalarSubcoreMesh": (("axis_name", "num_cores"),),
    "plsc.VectorSubcoreMesh": (("core_axis_name", "num_cores"), ("subcore_axis_name", "num_subcores")),
}
_ELSEWHERE = (cst.Call, cst.Attribute)


def _entries(t: Tracer, grid: Arg | None) -> list[Arg] | None:
    if grid is None or grid.value is None:
        return []
    value = t.expand(grid.value)
    if isinstance(value, (tuple, list)):
        return None if UNKNOWN_ITEMS in value else grid.with_value(value).items()
    is_number = type(value) is SymExpr and (value.kind or value.op in ("+", "//", "min", "max"))
    return [grid] if is_number or type(value) in (int, float) or (type(value) is Array and value.shape == ()) else None


def _written(entry: Arg, grid: Arg | None) -> cst.CSTNode:
    return (grid if grid and grid.node is entry.node else entry).origin().node


def read_grid(t: Tracer, launch: Launch, grid: Arg | None) -> None:
    entries = _entries(t, grid)
    if entries is None:
        return
    names: list[Value] = []
    if entries and all(has_known_length(entry.value) and len(entry.value) == 2 for entry in entries):
        names, entries = [entry.items()[0].value for entry in entries], [entry.items()[1] for entry in entries]
    t.escape([entry.value for entry in entries])
    known = (int, Array, SymExpr)
    sizes = [
        as_size(t, e.value)
        if type(e.value) in known and getattr(e.value, "kind", "") != "float"
        else t.fresh("int", True)
        for e in entries
    ]
    launch.grid, launch.grid_items = tuple(sizes), entries
    for place, entry in enumerate(entries):
        is_computed = type(entry.value) in (int, float, SymExpr) and isinstance(_written(entry, grid), _ELSEWHERE)
        if is_computed and (source := t.quotients.get((type(entry.value), entry.value))):
            launch.grid_sources[place] = source
    launch.axes = tuple(t.axis(size, f"program_id({axis})") for axis, size in enumerate(sizes))
    launch.axis_names = {name: axis for name, axis in zip(names, launch.axes, strict=False) if type(name) is str}


def read_mesh(t: Tracer, launch: Launch) -> None:
    """The grid and the axis names of a launcher that takes a mesh, or a GPU mesh's fields."""
    mesh = launch.mesh
    fields: Args | None = launch.args if launch.kind == GPU_KERNEL else mesh.args if type(mesh) is Obj else None
    if fields is None:
        return
    if launch.kind != GPU_KERNEL and not is_obj(mesh, "plgpu.Mesh"):
        launch.grid = () if is_obj(mesh, "pltpu.TensorCoreMesh") else None
        declared = _MESH_AXES.get(kind_of(mesh), ())
        named = [(fields.get(name), fields.get(size, None, t.fresh("int"))) for name, size in declared]
        launch.axis_names = {name: t.axis(as_size(t, size), name) for name, size in named if type(name) is str} or None
        return
    read_grid(t, launch, fields.arg("grid"))
    given = [fields.get(name, None, ()) for name in ("grid_names", "cluster_names", "cluster")]
    known: list[list[Value]] = [list(each) for each in given if has_known_length(each) or type(each) is str]
    launch.axis_names = None
    if launch.grid is None or len(known) < len(given):
        return
    names, clusters, sizes = known
    axes = dict(zip(names, launch.axes, strict=False))
    others = [*zip(clusters, sizes, strict=False), (fields.get("thread_name"), fields.get("num_threads"))]
    every = [*names, *clusters, fields.get("thread_name") or ""]
    if all(type(name) is str for name in every) and len(names) == len(launch.axes) and len(clusters) == len(sizes):
        launch.axis_names = axes | {name: t.axis(as_size(t, size), str(name)) for name, size in others if name}


def _grid_owner(t: Tracer) -> Launch | None:
    """The launch or pipeline whose grid `program_id` speaks of here."""
    for region in t.region.chain() if t.region else ():
        if region.kind is RegionKind.UNKNOWN or (
            region.kind is RegionKind.INDEX_MAP and region.launch and region.launch.is_pipeline
        ):
            return None
        if region.launch and (region.kind is RegionKind.INDEX_MAP or region.launch.kind == TPU_PIPELINE):
            is_pipeline = region.launch.kind == TPU_PIPELINE
            gets_step = is_pipeline and pipeline_gets_step(region.launch.args, t.program.source)
            return region.launch if gets_step is False else None
    return t.trace.launch


@models("pl.program_id pl.num_programs")
def _program_id(t: Tracer, call: Call) -> Value:
    given, owner = call.args.arg("axis", 0), _grid_owner(t)
    axis = given.value if given else None
    t.emit(ops.ProgramId(call.node, call.name, given or Arg(None, call.node), owner))
    place = axis if owner is not None and type(axis) is int and 0 <= axis < len(owner.axes) else None
    if call.name == "pl.num_programs":
        if place is None or owner is None or owner.arg("core_axis") or owner.arg("core_axis_name"):
            return t.fresh(may_be_traced=True)
        size = owner.grid_items[place].value
        if type(size) is not Array and not (type(size) is SymExpr and captured(t, size, call.node, or_numpy=True)):
            return owner.axes[place].count
        result = scalar(t, owner.axes[place].count, call.node)
    else:
        result = scalar(t, of(owner.axes[place]) if place is not None and owner else None, call.node)
    result.op = call
    return result


@models("lax.axis_index")
def _axis_index(t: Tracer, call: Call) -> Value:
    name, launch = call.args.get("axis_name", 0), t.trace.launch
    axis = launch.axis_names.get(name) if launch and launch.axis_names and type(name) is str else None
    for region in t.region.chain() if t.region else ():
        axis = region.axes[0] if region.kind is RegionKind.WARPS and region.axes[0].label == name else axis
    result = scalar(t, of(axis) if axis else None, call.node)
    result.op = call
    return result
