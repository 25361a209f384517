"""Meshes of devices, the axis names that `shard_map` and `vmap` bind, and collectives over them."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.objects import MESH, RESHARDS
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Lib, Obj, Value, is_known_sequence
from pallas_lint.library.operands import as_dims, as_size
from pallas_lint.library.shapes.site import Site, shape_rule
from pallas_lint.library.transforms import as_tracer, listed_as
from pallas_lint.library.trees import map_leaves
from pallas_lint.symbolic.symbols import Size, product

PARTITION_SPEC, NAMED_SHARDING = "jax.sharding.PartitionSpec", "jax.sharding.NamedSharding"
_EXPLICIT = Lib("jax.sharding.AxisType.Explicit")


@models(f"{MESH} jax.sharding.AbstractMesh jax.make_mesh")
def _mesh(t: Tracer, call: Call) -> Value:
    names = listed_as(call.args.get("axis_names", 1), str)
    given = call.args.get("axis_sizes" if "Abstract" in call.name else "axis_shapes", 0)
    if call.name == MESH:
        devices = call.args.get("devices", 0)
        given = devices.shape if type(devices) is Array else (len(devices),) if is_known_sequence(devices) else None
    if not names:
        return t.fresh()
    listed = given if is_known_sequence(given) and len(given) == len(names) else [t.fresh("size") for _ in names]
    sizes = [as_size(t, size) for size in listed]
    types = call.args.get("axis_types", 2, (_EXPLICIT,) * len(names) if call.name == "jax.make_mesh" else ())
    typed = zip(names, types if is_known_sequence(types) else (), strict=False)
    fields: dict[str, Value] = {
        "surely_explicit": tuple(name for name, kind in typed if kind == _EXPLICIT),
        "axis_names": tuple(names),
        "axis_sizes": tuple(sizes),
        "sizes_by_name": dict(zip(names, sizes, strict=True)),
        "size": product(sizes),
    }
    return Obj(MESH, Args(call.node, [], {name: Arg(value, call.node) for name, value in fields.items()}), t.fresh())


@models("jax.experimental.mesh_utils.create_device_mesh")
def _device_grid(t: Tracer, call: Call) -> Value:
    devices = t.array(as_dims(t, call.args.get("mesh_shape", 0)), None, call.node)
    devices.numpy = True
    return devices


@models(f"{PARTITION_SPEC} jax.P")
def _partition_spec(t: Tracer, call: Call) -> Value:
    return Obj(PARTITION_SPEC, call.args, t.fresh())


@models(f"{NAMED_SHARDING} jax.NamedSharding")
def _named_sharding(t: Tracer, call: Call) -> Value:
    fields = {name: arg for at, name in enumerate(("mesh", "spec")) if (arg := call.args.arg(name, at))}
    return Obj(NAMED_SHARDING, Args(call.node, [], fields), t.fresh())


def _splits_explicitly(call: Call) -> bool:
    """Whether the result's type says that it is sharded. `reshard` takes no other axes than explicit ones."""
    sharding = call.args.get("device" if call.name == "jax.device_put" else "out_shardings", 1)
    spec, mesh = (sharding.get("spec"), sharding.get("mesh")) if is_obj(sharding, NAMED_SHARDING) else (sharding, None)
    used = {
        name
        for entry in (spec.args.values if is_obj(spec, PARTITION_SPEC) else ())
        for name in listed_as(entry, str) or ()
    }
    if call.name != "jax.device_put":
        return bool(used)
    return is_obj(mesh, MESH) and not used.isdisjoint(listed_as(mesh.get("surely_explicit"), str) or ())


@models(" ".join(RESHARDS))
def _reshard(t: Tracer, call: Call) -> Value:
    splits = _splits_explicitly(call)

    def moved(leaf: Value) -> Value:
        leaf = as_tracer(t, leaf, call.node)
        was_split = type(leaf) is Array and type(leaf.op) is Call and leaf.op.name in RESHARDS
        if type(leaf) is not Array or not (was_split or splits):
            return leaf
        result = t.array(leaf.dims, leaf.dtype, call.node, [leaf])
        result.is_leaf, result.weak, result.op = leaf.is_leaf, leaf.weak, call if splits else None
        return result

    return map_leaves(t, moved, call.args.get("x" if call.name == "jax.device_put" else "xs", 0))


def axis_sizes(t: Tracer, mesh: Value) -> dict[str, Size] | None:
    found = mesh.get("sizes_by_name") if is_obj(mesh, MESH) else None
    return {str(name): as_size(t, size) for name, size in found.items()} if type(found) is dict else None


def sharded(t: Tracer, dims: Dims, spec: Value, sizes: dict[str, Size] | None, inwards: bool) -> Dims:
    """The shape of one shard of an array, or, if not `inwards`, that of the array with such shards."""
    if type(dims) is not tuple:
        return None
    entries = spec.args.values if is_obj(spec, PARTITION_SPEC) else [UNKNOWN_ITEMS]
    result: list[Size] = []
    for axis, size in enumerate(dims):
        names = (
            None
            if UNKNOWN_ITEMS in entries[: axis + 1]
            else listed_as(entries[axis] if axis < len(entries) else None, str)
        )
        if names is None or (names and (sizes is None or not sizes.keys() >= set(names))):
            result.append(t.fresh("size"))
        else:
            count = product([sizes[name] for name in names] if sizes else [])
            result.append(size // count if inwards else size * count)
    return tuple(result)


def _axis_size(t: Tracer, given: Value) -> Size:
    launch, names = t.trace.launch, listed_as(given, str)
    inner = launch.axis_names if launch else None
    bound = {**t.axis_sizes, **{str(name): axis.count for name, axis in (inner or {}).items()}}
    return product([bound[name] for name in names]) if names and bound.keys() >= set(names) else t.fresh("size")


@models("lax.axis_size")
def _size_of_axis(t: Tracer, call: Call) -> Value:
    return _axis_size(t, call.args.get("axis_name", 0))


@shape_rule("lax.psum lax.pmean lax.pmax lax.pmin lax.ppermute lax.pvary lax.pcast lax.with_sharding_constraint")
def _same_shapes(site: Site) -> Value:
    tree = site.required(0)
    if site.name == "lax.psum" and type(tree.value) is int:
        return tree.value * _axis_size(site.t, site.get("axis_name"))

    def leaf(value: Value) -> Value:
        if type(value) is not Array or not value.is_leaf:
            return site.t.unknown(value)
        x = site.take(Arg(value, tree.node))
        return site.result(x.dims, None if site.name in ("lax.psum", "lax.pmean") and x.kind != "float" else x.dtype)

    return map_leaves(site.t, leaf, tree.value)


@shape_rule("lax.all_gather lax.psum_scatter")
def _gather_or_scatter(site: Site) -> Value:
    if type(tree := site.get(0)) is not Array or not tree.is_leaf:
        return site.t.unknown(tree)
    x, gathers, tiled = site.operand(), site.name == "lax.all_gather", site.get("tiled", False)
    axis = site.axis(site.get("axis" if gathers else "scatter_dimension", 0), x, added=gathers and tiled is not True)
    if axis is None or x.shape is None or type(tiled) is not bool or site.get("axis_index_groups") is not None:
        return site.like(x, None)
    count, sizes = _axis_size(site.t, site.get("axis_name")), list(x.shape)
    if tiled:
        sizes[axis] = sizes[axis] * count if gathers else sizes[axis] // count
    else:
        sizes[axis : axis + (not gathers)] = [count] * gathers
    return site.like(x, tuple(sizes))


@shape_rule("lax.all_to_all")
def _all_to_all(site: Site) -> Value:
    if type(tree := site.get(0)) is not Array or not tree.is_leaf:
        return site.t.unknown(tree)
    x = site.operand()
    if x.shape is None or site.get("tiled") is not True or site.get("axis_index_groups") is not None:
        return site.like(x, None)
    split, joined = (site.axis(site.get(name), x) for name in ("split_axis", "concat_axis"))
    if split is None or joined is None:
        return site.like(x, None)
    count, sizes = _axis_size(site.t, site.get("axis_name")), list(x.shape)
    if split != joined:
        sizes[split], sizes[joined] = sizes[split] // count, sizes[joined] * count
    return site.like(x, tuple(sizes))
