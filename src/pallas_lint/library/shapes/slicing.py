"""Functions that take a part of an array, or replace one."""

from __future__ import annotations

from pallas_lint.ir import shapes
from pallas_lint.ir.dtypes import INT32
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.traced import Dims, Shape, is_obj
from pallas_lint.ir.values import Value, integers, is_known_sequence
from pallas_lint.library.operands import parts_of
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, cdiv

_GATHER = "lax.GatherDimensionNumbers"


def _exceeds(a: Size, b: Size) -> bool:
    return isinstance(excess := a - b, int) and excess > 0


def _one_each(site: Site, x: Operand, what: str, given: Value) -> None:
    if x.shape is not None and is_known_sequence(given) and len(given) != len(x.shape):
        site.refuse(Fault.INDEX, f"but {site.written} gets {len(given)} {what}", "give one for each axis", x)


def _span(site: Site, x: Operand, extent: Size, start: Size, limit: Size, stride: Size) -> Size:
    if _exceeds(0, start) or _exceeds(start, limit) or _exceeds(limit, extent):
        reason = f"but {site.written} takes {show(start)}:{show(limit)} of its size {show(extent)}"
        site.refuse(Fault.SIZE, reason, "keep the bounds inside it, as `lax` does not clip them", x)
    return cdiv(limit - start, stride) if stride != 0 else site.t.fresh("size")


def _at(x: Operand, axis: int | None, *sizes: Size) -> Dims:
    return None if axis is None or x.shape is None else (*x.shape[:axis], *sizes, *x.shape[axis + 1 :])


def _take_starts(site: Site, x: Operand) -> None:
    starts = site.required("start_indices")
    _one_each(site, x, "start indices", starts.value)
    for start in parts_of(starts, site.call.node) if isinstance(starts.value, tuple | list) else ():
        site.ranked(site.take(start), 0, 0, Fault.INDEX)


def _check_inside(site: Site, x: Operand, part: Dims, *others: Operand) -> None:
    if x.shape is not None and type(part) is tuple and (len(part) != len(x.shape) or any(map(_exceeds, part, x.shape))):
        site.refuse(Fault.SIZE, f"and has no part of shape {show(part)}", "keep the part inside it", x, *others)


@shape_rule("lax.slice")
def _slice(site: Site) -> Value:
    x = site.operand()
    given = [site.get(1), site.get(2), site.get(3) or (1,) * len(x.shape or ())]
    for what, value in zip(("start indices", "limits", "strides"), given, strict=True):
        _one_each(site, x, what, value)
    columns = [column for value in given if is_known_sequence(value) and type(column := site.sizes(value)) is tuple]
    if x.shape is None or len(columns) < 3:
        return site.like(x, None)
    return site.like(x, tuple(_span(site, x, *row) for row in zip(x.shape, *columns, strict=True)))


@shape_rule("lax.slice_in_dim lax.index_in_dim")
def _slice_in_dim(site: Site) -> Value:
    x = site.operand()
    axis = site.axis(site.get("axis", 0), x)
    if axis is None or x.shape is None:
        return site.like(x, None)
    extent = x.shape[axis]

    def bound(value: Value, default: Size) -> Size:
        size = default if value is None else site.size(value)
        return size + extent if _exceeds(0, size) else size

    start = bound(site.get(1), 0)
    if site.name == "lax.slice_in_dim":
        size = _span(site, x, extent, start, bound(site.get(2), extent), site.size(site.get("stride", 1)))
        return site.like(x, _at(x, axis, size))
    _span(site, x, extent, start, start + 1, 1)
    keep = site.get("keepdims", True)
    return site.like(x, _at(x, axis, *[1] * keep) if type(keep) is bool else None)


@shape_rule("lax.dynamic_slice")
def _dynamic_slice(site: Site) -> Value:
    x = site.operand()
    _take_starts(site, x)
    dims = site.shape("slice_sizes")
    _check_inside(site, x, dims)
    return site.like(x, dims)


@shape_rule("lax.dynamic_slice_in_dim lax.dynamic_index_in_dim")
def _dynamic_slice_in_dim(site: Site) -> Value:
    x, start = site.operand(0), site.operand(1)
    site.ranked(start, 0, 0, Fault.INDEX)
    axis, keep = site.axis(site.get("axis", 0), x), site.get("keepdims", True)
    size = site.size(site.get("slice_size", 1))
    _check_inside(site, x, _at(x, axis, size))
    return site.like(x, _at(x, axis, *[size] * keep) if type(keep) is bool else None)


@shape_rule("lax.dynamic_update_slice lax.dynamic_update_slice_in_dim lax.dynamic_update_index_in_dim")
def _dynamic_update(site: Site) -> Value:
    x, update = site.operand(0), site.operand(1)
    part = update.dims
    if site.name == "lax.dynamic_update_slice":
        _take_starts(site, x)
    else:
        site.ranked(site.operand(2), 0, 0, Fault.INDEX)
        axis = site.axis(site.get("axis"), x)
        if "index" in site.name and type(part) is tuple and x.shape and len(part) < len(x.shape):
            part = None if axis is None else (*part[:axis], 1, *part[axis:])
    _check_inside(site, x, part, update)
    dtype, weak = site.same_dtype([x, update])
    return site.result(x.dims, None if weak or x.weak else dtype)


def _indices(site: Site) -> Operand:
    indices = site.operand(1)
    if indices.kind == "float":
        site.refuse(Fault.INDEX, "but serves as indices", "convert it with `.astype(jnp.int32)`", indices)
    return indices


@shape_rule("jnp.take")
def _take(site: Site) -> Value:
    x, indices, given = site.operand(0), _indices(site), site.get("axis")
    axis = site.axis(given, x)
    dims = indices.dims if given is None else None if indices.shape is None else _at(x, axis, *indices.shape)
    return site.result(dims, None if x.weak else x.dtype)


@shape_rule("jnp.take_along_axis")
def _take_along_axis(site: Site) -> Value:
    x, indices, given = site.operand(0), _indices(site), site.get("axis", -1)
    axis = site.axis(given, x)
    dims: Dims = None
    if (
        axis is not None
        and x.shape
        and (picked := indices.shape) is not None
        and (len(picked) != 1 or len(x.shape) == 1)
    ):
        whole: Shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        if len(picked) != len(whole) or shapes.clash(whole, picked):
            advice = f"give the indices its shape, in all but axis {axis}"
            site.refuse(Fault.BROADCAST, "which `take_along_axis` cannot line up", advice, x, indices)
        dims = site.broadcast([whole, picked])
    return site.result(dims, None if x.weak else x.dtype)


@shape_rule("lax.gather")
def _gather(site: Site) -> Value:
    x, indices, numbers = site.operand(0), _indices(site), site.get("dimension_numbers")
    fields = ("offset_dims", "collapsed_slice_dims", "start_index_map", "operand_batching_dims")
    listed = [integers(numbers.get(name, ())) for name in fields] if is_obj(numbers, _GATHER) else [None]
    sizes, known = site.sizes(site.get("slice_sizes")), [each for each in listed if each is not None]
    if len(known) < len(fields) or type(sizes) is not tuple or not indices.shape:
        return site.like(x, None)
    offsets, collapsed, indexed, batched = known
    _check_inside(site, x, sizes)
    if shapes.differ(indices.shape[-1], len(indexed)):
        reason = f"but its last size must be {len(indexed)}, the length of `start_index_map`"
        site.refuse(Fault.INDEX, reason, "add that axis, as with `[..., None]`", indices)
    kept, dims = [n for axis, n in enumerate(sizes) if axis not in collapsed + batched], list(indices.shape[:-1])
    for axis, size in zip(offsets, kept, strict=False):
        dims.insert(axis, size)
    return site.like(x, tuple(dims) if len(offsets) == len(kept) else None)


@shape_rule("jnp.diff")
def _diff(site: Site) -> Value:
    x, order = site.operand(), site.get("n", 1)
    axis = site.axis(site.get("axis", -1), x)
    if axis is None or not x.shape or order != 1:
        return site.result(None, None)
    is_plain = site.get("prepend") is None and site.get("append") is None
    size = x.shape[axis] - 1 if is_plain and x.shape[axis] else site.t.fresh("size")
    return site.result(_at(x, axis, size), x.dtype if is_plain and not x.weak else None)


@shape_rule("jnp.diagonal")
def _diagonal(site: Site) -> Value:
    x = site.operand()
    site.ranked(x, 2)
    axes = site.axes((site.get("axis1", 0), site.get("axis2", 1)), x)
    if axes is None or x.shape is None:
        return site.result(None, None if x.weak else x.dtype)
    rows, columns = (x.shape[axis] for axis in axes)
    size = rows if rows == columns and site.get("offset", 0) == 0 else site.t.fresh("size")
    return site.result((*(n for i, n in enumerate(x.shape) if i not in axes), size), None if x.weak else x.dtype)


@shape_rule("jnp.searchsorted")
def _search(site: Site) -> Value:
    site.ranked(site.operand(0), 1, 1)
    return site.result(site.operand(1).dims, INT32)


@shape_rule("jnp.bincount")
def _bincount(site: Site) -> Value:
    site.ranked(site.operand(), 1, 1)
    length = site.get("length")
    size = site.t.fresh("size") if length is None else site.size(length)
    return site.result((size,), INT32 if site.get("weights") is None else None)
