"""Joining arrays, cutting them into parts, and making them longer."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from pallas_lint.ir import shapes
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.traced import Array, Dims, Shape
from pallas_lint.ir.values import MAX_ITEMS, Value, integers, is_known_sequence
from pallas_lint.library.operands import as_size
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, SymExpr, product


def _with(shape: Shape, axis: int, *sizes: Size) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def _parts(site: Site) -> list[Operand]:
    parts = site.operands()
    if not parts:
        site.refuse(Fault.JOIN, f"{site.written} gets an empty list here", "give it at least one array")
    return parts


def _agreeing(site: Site, parts: Sequence[Operand], axis: int | None) -> list[Shape]:
    """The known shapes, which must agree in all but the axis."""
    known = [(part, shape) for part in parts if (shape := part.shape) is not None and part.is_firm]
    for (a, left), (b, right) in itertools.pairwise(known):
        if len(left) != len(right):
            site.refuse(Fault.JOIN, f"but {site.written} needs one rank", "add the missing axis, with `None`", a, b)
        others = [i for i in range(len(left)) if i != axis and shapes.differ(left[i], right[i])]
        if others:
            could_join = axis is not None and len(others) == 1 and left[axis] == right[axis]
            advice = f"join them along axis {others[0]}" if could_join else "make the sizes agree"
            joined = "are stacked" if axis is None else f"are joined along axis {axis}"
            site.refuse(Fault.JOIN, f"which differ in axis {others[0]} but {joined}", advice, a, b)
        for i, (x, y) in enumerate(zip(left, right, strict=True)):
            site.tie(Fault.JOIN, x, x if i == axis else y, a, b)
    return [shape for part in parts if (shape := part.shape) is not None] if site.is_numpy else [s for _, s in known]


def _joined(site: Site, parts: Sequence[Operand], dims: Dims) -> Value:
    dtype, weak = site.same_dtype(parts) if site.is_lax else site.promotable(parts)
    return site.result(dims, site.dtype(None if weak else dtype))


def _concatenated(site: Site, parts: Sequence[Operand], given: Value) -> Dims:
    if given is None:
        counts = [product(shape) for part in parts if (shape := part.shape) is not None]
        return (sum(counts),) if len(counts) == len(parts) else None
    model = next((part for part in parts if part.shape is not None and (part.is_firm or site.is_numpy)), parts[0])
    if len({len(shape) for part in parts if (shape := part.shape) is not None}) > 1:
        _agreeing(site, parts, None)
        return None
    site.ranked(model, 1, fault=Fault.JOIN)
    if site.is_lax and type(given) is int and given < 0:
        site.refuse(Fault.AXIS, f"but `lax.concatenate` gets axis {given}", "count from the front", model)
    axis = site.axis(given, model)
    if axis is None or not (known := _agreeing(site, parts, axis)):
        return None
    size = sum(shape[axis] for shape in known) if len(known) == len(parts) else site.t.fresh("size")
    return _with(known[0], axis, size)


@shape_rule("jnp.concatenate jnp.concat lax.concatenate")
def _concatenate(site: Site) -> Value:
    parts = _parts(site)
    return _joined(site, parts, _concatenated(site, parts, site.get("dimension" if site.is_lax else "axis", 0)))


@shape_rule("jnp.append")
def _append(site: Site) -> Value:
    parts = [site.operand(0), site.operand(1)]
    return _joined(site, parts, _concatenated(site, parts, site.get("axis")))


@shape_rule("jnp.hstack jnp.vstack")
def _stack_by_rank(site: Site) -> Value:
    parts = _parts(site)
    least = 1 if site.name == "jnp.hstack" else 2
    for part in parts:
        part.dims = None if part.shape is None else (1,) * (least - len(part.shape)) + part.shape
    first = parts[0].shape
    axis = 0 if least == 2 else site.t.fresh() if first is None else int(len(first) > 1)
    return _joined(site, parts, _concatenated(site, parts, axis))


@shape_rule("jnp.stack lax.stack")
def _stack(site: Site) -> Value:
    parts = _parts(site)
    known = _agreeing(site, parts, None)
    axis = site.axis(site.get("axis", 0), next((part for part in parts if part.shape in known), parts[0]), added=1)
    return _joined(site, parts, None if axis is None or not known else (*known[0][:axis], len(parts), *known[0][axis:]))


def _cut(site: Site, x: Operand, axis: int | None, sizes: Sequence[Size] | None) -> Value:
    if sizes is None or len(sizes) > MAX_ITEMS:
        result = site.result(None, None)
        if type(result) is Array:
            result.is_leaf = False
        return result
    shape = x.shape
    return site.t.made([site.like(x, None if axis is None or not shape else _with(shape, axis, n)) for n in sizes])


@shape_rule("jnp.split jnp.array_split lax.split")
def _split(site: Site) -> Value:
    x, cuts = site.operand(), site.get(1)
    axis = site.axis(site.get("axis", 0), x)
    extent = site.t.fresh("size") if axis is None or not x.shape else x.shape[axis]
    sizes: Sequence[Size] | None = None
    if site.is_lax and is_known_sequence(cuts):
        sizes = list(map(site.size, cuts))
        if shapes.differ(sum(sizes), extent):
            site.refuse(Fault.SIZE, f"but is split into {show(tuple(sizes))}", f"give sizes that add up to {extent}", x)
    elif type(cuts) is int and cuts < 1:
        site.refuse(Fault.SIZE, f"but is split into {cuts} parts", "ask for at least one", x)
    elif type(cuts) is int and cuts <= MAX_ITEMS and (site.name == "jnp.split" or isinstance(extent, int)):
        if site.name == "jnp.split" and isinstance(extent, int) and extent % cuts:
            site.refuse(Fault.SIZE, f"and {cuts} does not divide its size {extent}", "split it into equal parts", x)
        sizes = [extent // cuts + (isinstance(extent, int) and i < extent % cuts) for i in range(cuts)]
    elif is_known_sequence(cuts):
        edges: list[Size] = [0, *(as_size(site.t, cut) for cut in cuts), extent]
        sizes = [end - start for start, end in itertools.pairwise(edges)]
        if any(isinstance(size, int) and size < 0 for size in [*sizes, *edges]):
            sizes = [site.t.fresh("size") for _ in sizes]
    return _cut(site, x, axis, sizes)


@shape_rule("jnp.unstack lax.unstack")
def _unstack(site: Site) -> Value:
    x = site.operand()
    axis = site.axis(site.get("axis", 0), x)
    if axis is None or not x.shape or not isinstance(count := x.shape[axis], int) or count > MAX_ITEMS:
        return _cut(site, x, None, None)
    return tuple(site.like(x, _with(x.shape, axis)) for _ in range(count))


def _pad_widths(site: Site, x: Operand, widths: Value) -> list[tuple[Value, Value]] | None:
    """Before and after each axis."""
    if type(widths) is int or (type(widths) is SymExpr and widths.kind):
        widths = [widths]
    if not is_known_sequence(widths) or not widths:
        return None
    rows = [row for row in widths if is_known_sequence(row)]
    if not rows and len(widths) <= 2 and all(type(n) is int or (type(n) is SymExpr and n.kind) for n in widths):
        rows = [widths]
    elif len(rows) < len(widths):
        return None
    if type(x.dims) is SymExpr and len(rows) > 1:
        x.dims = site.t.assume_rank(x.dims, len(rows))
    if x.shape is None or not all(1 <= len(row) <= 2 for row in rows):
        return None
    if len(rows) not in (1, len(x.shape)):
        site.refuse(Fault.SIZE, f"but `pad` gets widths for {len(rows)} axes", "give one pair for each axis", x)
    return [(row[0], row[-1]) for row in rows] * (len(x.shape) if len(rows) == 1 else bool(x.shape))


@shape_rule("jnp.pad")
def _pad(site: Site) -> Value:
    x = site.operand()
    widths = _pad_widths(site, x, site.get("pad_width"))
    if x.shape is None or widths is None:
        return site.like(x, None if x.shape is None else tuple(site.t.fresh("size") for _ in x.shape))
    if any(type(width) is int and width < 0 for pair in widths for width in pair):
        site.refuse(Fault.SIZE, f"but is padded by {show(widths)}", "give no negative width, or use `lax.pad`", x)
    return site.like(x, tuple(n + site.size(a) + site.size(b) for n, (a, b) in zip(x.shape, widths, strict=True)))


@shape_rule("lax.pad")
def _lax_pad(site: Site) -> Value:
    x, fill, config = site.operand(0), site.operand(1), site.get("padding_config")
    dtype, weak = site.same_dtype([x, fill])
    site.ranked(fill, 0, 0, Fault.SIZE)
    rows = [site.sizes(row) for row in config] if is_known_sequence(config) else None
    if x.shape is None or rows is None:
        return site.result(None, dtype, weak)
    if len(rows) != len(x.shape):
        site.refuse(Fault.SIZE, f"but `pad` gets widths for {len(rows)} axes", "give three widths for each axis", x)
    sizes = [
        n + row[0] + row[1] + (n - 1) * row[2] if type(row) is tuple and len(row) == 3 and n else site.t.fresh("size")
        for n, row in zip(x.shape, rows, strict=True)
    ]
    if any(isinstance(size, int) and size < 0 for size in sizes):
        site.refuse(Fault.SIZE, f"but is padded to {show(tuple(sizes))}", "cut off no more than it has", x)
    return site.result(tuple(sizes), dtype, weak)


@shape_rule("jnp.tile lax.tile")
def _tile(site: Site) -> Value:
    x, times = site.operand(), site.shape(1)
    if x.shape is None or type(times) is not tuple:
        return site.like(x, None)
    pairs = itertools.zip_longest(reversed(x.shape), reversed(times), fillvalue=1)
    return site.like(x, tuple(size * count for size, count in pairs)[::-1])


@shape_rule("jnp.repeat pltpu.repeat")
def _repeat(site: Site) -> Value:
    x, count, given, total = site.operand(), site.get(1), site.get("axis"), site.get("total_repeat_length")
    shape = x.shape if given is not None else (site.t.fresh("size") if x.shape is None else product(x.shape),)
    axis = 0 if given is None else site.axis(given, x) if x.shape != () else None
    if axis is None or shape is None:
        return site.like(x, None)
    if total is not None:
        size = site.size(total)
    elif type(count) is int or (type(count) is SymExpr and (count.kind or site.t.in_launch)):
        size = shape[axis] * count
    else:
        size = sum(counts) if (counts := integers(count)) and len(counts) > 1 else site.t.fresh("size")
    return site.like(x, _with(shape, axis, size))
