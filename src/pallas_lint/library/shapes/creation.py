"""Functions that make arrays."""

from __future__ import annotations

from pallas_lint.ir import ops, shapes
from pallas_lint.ir.dtypes import BOOL, FLOAT32, INT32, SCALAR_TYPES, DType, ElementType, named, promote
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.traced import Array, Dims, Shape, is_float
from pallas_lint.ir.values import Value, is_known_sequence
from pallas_lint.library.operands import any_function, as_dims, dims_of, dtype_of
from pallas_lint.library.shapes.conversions import converted
from pallas_lint.library.shapes.elementwise import broadcast_together
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import SymExpr, cdiv


def _check_fill(site: Site, fill: Operand, dims: Dims) -> None:
    if fill.shape and site.is_lax:
        site.refuse(Fault.BROADCAST, f"but `{site.name}` fills with a scalar", "use `jnp.full`", fill)
    if fill.shape and type(dims) is tuple and not shapes.broadcasts_to(fill.shape, dims):
        site.refuse(Fault.BROADCAST, f"which does not broadcast to {show(dims)}", "make the sizes agree", fill)


@shape_rule("jnp.zeros jnp.ones jnp.empty lax.empty pl.empty")
def _blank(site: Site) -> Value:
    return site.result(site.shape(), site.dtype(FLOAT32), computed=False)


@shape_rule("jnp.full lax.full")
def _full(site: Site) -> Value:
    dims, fill = site.shape(), site.operand("fill_value")
    _check_fill(site, fill, dims)
    return site.result(dims, site.dtype(fill.dtype), fill.weak and site.get("dtype") is None)


@shape_rule("jnp.zeros_like jnp.ones_like jnp.empty_like jnp.full_like lax.full_like")
def _like(site: Site) -> Value:
    model = Operand.of(site.t, site.required(0))
    dims = (model.dims if model.is_firm else None) if site.get("shape") is None else site.shape()
    dtype, weak = site.dtype(model.dtype), model.weak and site.get("dtype") is None
    fill = site.operand("fill_value") if "full" in site.name else None
    if fill:
        _check_fill(site, fill, dims)
        dtype = None if weak and type(fill.arg.value) is Array else dtype  # Whether it stays weak depends on the fill.
    result = site.result(dims, dtype, weak, computed=False)
    if type(result) is Array and fill and type(fill.arg.value) is Array:
        result.parents.append(fill.arg.value)
    return result


def _check_counts(site: Site) -> None:
    site.needs_dtype("dtype")
    if site.dtype() == BOOL:
        site.refuse(Fault.DTYPE, f"{site.written} cannot count in bool", "give an integer dtype")


def _is_size(value: Value) -> bool:
    return type(value) is SymExpr and (value.op == "[]" or value.kind == "size")


@shape_rule("jnp.arange")
def _arange(site: Site) -> Value:
    start, stop, step = (site.get(name) for name in ("start", "stop", "step"))
    given = (
        0 if start is None or stop is None else start,
        start if stop is None else stop,
        1 if step is None else step,
    )
    if step == 0:
        site.refuse(Fault.SIZE, "`arange` gets the step 0", "give another step")
    _check_counts(site)
    if any(map(is_float, given)):
        return site.result((site.t.fresh("size"),), site.dtype(FLOAT32))
    first, last, stride = map(site.size, given)
    size = cdiv(last - first, stride) if not isinstance(stride, int) or stride > 0 else site.t.fresh("size")
    if isinstance(first, int) and isinstance(last, int) and isinstance(stride, int) and stride:
        size = max(-((first - last) // stride), 0)
    is_integer = all(dtype_of(site.t, x)[0] == INT32 or _is_size(x) for x in given)
    return site.result((size,), site.dtype(INT32 if is_integer else None))


@shape_rule("lax.iota lax.broadcasted_iota plgpu.broadcasted_iota")
def _iota(site: Site) -> Value:
    dims, dimension = site.shape(1), site.get("dimension")
    _check_counts(site)
    if type(dims) is tuple and type(dimension) is int and not 0 <= dimension < len(dims):
        advice = f"use a dimension from 0 to {len(dims) - 1}" if dims else "give a shape with an axis"
        site.refuse(Fault.AXIS, f"This iota has shape {show(dims)} but counts along dimension {dimension}", advice)
    return site.result(dims, site.dtype(), computed=False)


@shape_rule("jnp.linspace")
def _linspace(site: Site) -> Value:
    ends = [site.operand(0), site.operand(1)]
    dims, count = broadcast_together(site, ends), site.size(site.get("num", 50))
    if site.arg("retstep"):
        return site.t.unknown(*site.taken)
    is_plain = Array not in map(type, site.taken)
    dims = (count,) if is_plain else (count, *dims) if type(dims) is tuple and site.get("axis", 0) == 0 else None
    return site.result(dims, site.dtype(FLOAT32 if is_plain else None))


@shape_rule("jnp.eye jnp.identity jnp.tri")
def _square(site: Site) -> Value:
    rows, columns = site.size(site.get(0)), site.get("M")
    return site.result((rows, rows if columns is None else site.size(columns)), site.dtype(FLOAT32))


@shape_rule("jax.nn.one_hot")
def _one_hot(site: Site) -> Value:
    x = site.operand()
    classes, axis = site.size(site.get("num_classes")), site.axis(site.get("axis", -1), x, added=1)
    dims = None if axis is None or x.shape is None else (*x.shape[:axis], classes, *x.shape[axis:])
    return site.result(dims, site.dtype(FLOAT32))


def _literal_type(site: Site, value: Value, depth: int = 8) -> tuple[Shape | None, ElementType]:
    """Of nested lists of numbers and arrays. Only the first item of a list of lists is looked into."""
    if not is_known_sequence(value):
        is_plain = type(value) in (*SCALAR_TYPES, Array) or (type(value) is SymExpr and value.kind)
        dims = dims_of(site.t, value) if is_plain else None
        return dims if type(dims) is tuple else None, dtype_of(site.t, value)[0] if is_plain else None
    if not value or not depth:
        return None if value else (0,), None
    inner, dtype = _literal_type(site, value[0], depth - 1)
    for item in value[1:]:
        other, weak = dtype_of(site.t, item)
        dtype = promote(dtype, False, other, weak and Array in map(type, value))[0] if other else None
    is_sure = type(value[0]) is Array or Array not in map(type, value)
    return None if inner is None else (len(value), *inner), dtype if is_sure else None


@shape_rule("jnp.array jnp.asarray")
def _array(site: Site) -> Value:
    value = site.get(0)
    if site.get("ndmin"):
        return any_function(site.t, site.call)
    if type(value) is range:
        return site.result((len(value),), site.dtype(INT32))
    if not isinstance(value, tuple | list):
        return converted(site, site.operand(), "dtype")
    dims, dtype = _literal_type(site, value)
    if site.is_numpy:
        return site.result(dims, site.dtype(dtype))
    result = any_function(site.t, site.call)
    result.dims, result.dtype = dims, site.dtype(None if any(each.weak for each in result.parents) else dtype)
    if result.dims and not result.parents and SymExpr not in map(type, value) and site.t.in_launch:
        site.t.emit(ops.Capture(site.call.node, result))  # JAX makes it with NumPy.
    return result


@shape_rule("pltpu.prng_random_bits")
def _random_bits(site: Site) -> Value:
    return site.result(site.shape(), None)


@shape_rule("jnp.broadcast_shapes lax.broadcast_shapes")
def _broadcast_shapes(site: Site) -> Value:
    found = site.broadcast(as_dims(site.t, value) for value in site.call.args.values)
    return site.t.fresh() if found is None else found


_FLOATS = "normal uniform truncated_normal exponential gumbel laplace logistic cauchy beta gamma lognormal".split()
_RANDOM_TYPES = {
    **dict.fromkeys(_FLOATS, "float32"),
    **dict.fromkeys(("randint", "categorical", "poisson", "rademacher"), "int32"),
    "bernoulli": "bool",
    "bits": "uint32",
}


@shape_rule(" ".join(f"jax.random.{name}" for name in _RANDOM_TYPES))
def _random(site: Site) -> Value:
    name = site.name.rpartition(".")[2]
    dims = site.shape() if site.get("shape") is not None else () if name in ("normal", "uniform", "bits") else None
    dtype = site.dtype(named(_RANDOM_TYPES[name]))
    if name in _FLOATS and isinstance(dtype, DType) and dtype.kind not in ("float", "complex"):
        site.refuse(Fault.DTYPE, f"{site.written} cannot give {dtype}", "ask for a float")
    return site.result(dims, dtype)


@shape_rule("jax.random.permutation jax.random.choice")
def _drawn(site: Site) -> Value:
    pool = site.get(1)
    is_count = type(pool) is int or (type(pool) is SymExpr and pool.kind in ("int", "size"))
    x = site.operand(1)
    dims = (site.size(pool),) if is_count else x.dims if x.shape else None
    if site.name.endswith("choice"):
        drawn = site.sizes(site.get("shape", ()))
        dims = drawn if type(dims) is tuple and len(dims) == 1 else None
    return site.result(dims, x.dtype if is_count or not x.weak else None)
