"""Functions that make arrays, or rearrange them."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import FLOAT32, INT32, DType, ElementType
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Ref, Shape, axis_list
from pallas_lint.ir.values import UNKNOWN_ITEMS, Value, has_known_length
from pallas_lint.library.elementwise import any_function, numpy_result, operands_first, promoted, result_of
from pallas_lint.library.operands import as_dims, as_dtype, as_size, consume, dims_of, dtype_of, parts_of
from pallas_lint.symbolic.symbols import Size, SymExpr, cdiv, product


def dtype_argument(
    t: Tracer, call: Call, position: int | None, default: ElementType, name: str = "dtype"
) -> ElementType:
    given = call.args.get(name, position)
    return default if given is None else as_dtype(t, given)


def _first(t: Tracer, call: Call, position: int = 0) -> Value:
    args = operands_first(call)
    if len(args) <= position or any(arg.value is UNKNOWN_ITEMS for arg in args[: position + 1]):
        return t.unknown([arg.value for arg in args])
    value = args[position].value
    is_numpy_method = type(value) is Array and value.numpy and call.spelling is not Spelling.CALL
    return (
        value
        if is_numpy_method
        else consume(t, args[position], call.name if call.spelling is Spelling.CALL else "operator")
    )


def _like(t: Tracer, call: Call, x: Value, dims: Dims) -> Value:
    """The same elements in another shape."""
    if type(x) is Array and x.numpy and call.spelling is not Spelling.CALL:
        return numpy_result(t, call, dims, [x])
    dtype, weak = dtype_of(t, x)
    result = result_of(t, call, dims, dtype, [x])
    result.weak = weak
    result.is_leaf = call.spelling is Spelling.CALL or (
        type(x) is Array and x.is_leaf and x.source is None
    )  # Refs reshape too.
    return result


@models("jnp.zeros jnp.ones jnp.empty lax.empty pl.empty jnp.full lax.full")
def _filled(t: Tracer, call: Call) -> Value:
    dims = as_dims(t, call.args.get("shape", 0))
    if not call.name.endswith("full"):
        return result_of(t, call, dims, dtype_argument(t, call, 1, FLOAT32), [])
    fill = call.args.arg("fill_value", 1)
    value = fill and consume(t, fill, call.name)
    dtype, weak = dtype_of(t, value)
    result = result_of(t, call, dims, dtype_argument(t, call, 2, dtype), [value])
    result.weak = weak and call.args.get("dtype", 2) is None
    return result


@models("jnp.zeros_like jnp.ones_like jnp.empty_like jnp.full_like lax.full_like")
def _filled_like(t: Tracer, call: Call) -> Value:
    model = next((arg.value for arg in call.args), None)
    is_full = "full" in call.name
    shape = call.args.get("shape", 2 + is_full)
    dtype, weak = dtype_of(t, model)
    if type(model) is SymExpr and t.in_launch:
        return result_of(t, call, None, dtype_argument(t, call, 1 + is_full, None), [])
    dims = dims_of(t, model) if shape is None else as_dims(t, shape)
    result = result_of(
        t, call, dims, dtype_argument(t, call, 1 + is_full, dtype), [call.args.get("fill_value", 1)] * is_full
    )
    result.weak = weak and call.args.get("dtype", 1 + is_full) is None
    if result.weak and is_full and type(call.args.get("fill_value", 1)) is Array:
        result.dtype = None  # Whether it stays weak depends on the fill's shape.
    return result


@models("jnp.arange")
def _arange(t: Tracer, call: Call) -> Value:
    bounds = [call.args.get(name, i) for i, name in enumerate(("start", "stop", "step"))]
    start, stop, step = (0, bounds[0], bounds[2]) if bounds[1] is None else bounds
    step = 1 if step is None else step
    given = (start or 0, stop, step)
    if any(type(x) is float or getattr(x, "kind", "") == "float" for x in given):
        return result_of(t, call, (t.fresh("size"),), dtype_argument(t, call, 3, FLOAT32), [])
    first, last, stride = (as_size(t, x) for x in given)
    size = cdiv(last - first, stride) if not isinstance(stride, int) or stride > 0 else t.fresh("size")
    size = max(size, 0) if isinstance(size, int) else size
    is_integer = all(type(x) is int or dtype_of(t, x)[0] == INT32 or getattr(x, "op", "") == "[]" for x in given)
    return result_of(t, call, (size,), dtype_argument(t, call, 3, INT32 if is_integer else None), list(given))


@models("lax.iota lax.broadcasted_iota plgpu.broadcasted_iota")
def _iota(t: Tracer, call: Call) -> Value:
    shape = (call.args.get("size", 1),) if call.name == "lax.iota" else call.args.get("shape", 1)
    return result_of(t, call, as_dims(t, shape), dtype_argument(t, call, 0, None), [])


@models("jnp.linspace jnp.eye jnp.identity jnp.tri")
def _sized(t: Tracer, call: Call) -> Value:
    if call.name == "jnp.linspace":
        ends = [call.args.get("start", 0), call.args.get("stop", 1)]
        is_plain = Array not in map(type, ends) and not call.args.arg("retstep", 4)
        dims = (as_size(t, call.args.get("num", 2, 50)),) if is_plain else None
        return result_of(t, call, dims, dtype_argument(t, call, 5, FLOAT32 if is_plain else None), ends)
    rows = as_size(t, call.args.get("N", 0))
    columns = None if call.name == "jnp.identity" else call.args.get("M", 1)
    dtype = dtype_argument(t, call, 1 if call.name == "jnp.identity" else 3, FLOAT32)
    return result_of(t, call, (rows, rows if columns is None else as_size(t, columns)), dtype, [])


@models("jax.random.normal jax.random.uniform jax.random.randint jax.random.bits pltpu.prng_random_bits")
def _random(t: Tracer, call: Call) -> Value:
    dims = as_dims(t, call.args.get("shape", call.name.startswith("jax."), ()))
    is_float = call.name.endswith(("normal", "uniform"))
    dtype = (
        dtype_argument(t, call, 2, FLOAT32)
        if is_float
        else dtype_argument(t, call, 4, INT32)
        if "randint" in call.name
        else None
    )
    return result_of(t, call, dims, dtype, call.args.values)


def literal_dims(value: Value) -> Shape | None:
    """The shape of a nested list of numbers."""
    dims: list[Size] = []
    while has_known_length(value) and type(value) is not dict and value and len(dims) < 8:
        dims.append(len(value))
        value = value[0]
    return tuple(dims) if type(value) in (int, float, bool) else None


@models("jnp.array jnp.asarray")
def _array(t: Tracer, call: Call) -> Value:
    value: Value = next((arg.value for arg in call.args), None)
    if "ndmin" in call.args.keywords:
        return any_function(t, call)
    if type(value) not in (tuple, list):
        return _convert(t, call, "dtype")
    result = any_function(t, call)
    result.dims, result.dtype = literal_dims(value), dtype_argument(t, call, 1, None)
    if result.dims and not result.parents and SymExpr not in map(type, value) and t.in_launch:
        t.emit(ops.Capture(call.node, result))  # JAX makes it with NumPy.
    return result


@models("jnp.astype lax.convert_element_type")
def _astype(t: Tracer, call: Call) -> Value:
    return _convert(t, call, "new_dtype" if call.name.startswith("lax.") else "dtype")


def _convert(t: Tracer, call: Call, keyword: str) -> Value:
    x = _first(t, call)
    if type(x) is Array and x.numpy and call.spelling is not Spelling.CALL:
        result = numpy_result(t, call, x.dims, [x])
        if type(result) is Array:
            result.dtype = dtype_argument(t, call, 1, None)
        return result
    dtype, weak = dtype_of(t, x)
    default = None if call.name == "jnp.astype" else dtype
    result = result_of(t, call, dims_of(t, x), dtype_argument(t, call, 1, default, keyword), [x])
    result.weak = weak and call.args.get(keyword, 1) is None
    if isinstance(result.dtype, DType) and result.dtype.is_integer and dtype == INT32:
        result.term = x.term if type(x) is Array else x if type(x) in (int, SymExpr) else None
    return result


@models("lax.bitcast_convert_type jnp.view pltpu.bitcast")
def _bitcast(t: Tracer, call: Call) -> Value:
    x = _first(t, call)
    old, new = dtype_of(t, x)[0], as_dtype(t, [arg.value for arg in call.args][-1] if call.args.positional else None)
    same_width = isinstance(old, DType) and isinstance(new, DType) and old.bits == new.bits
    return result_of(t, call, dims_of(t, x) if same_width else None, None if dtype_of(t, x)[1] else new, [x])


def reshaped(t: Tracer, old: Dims, sizes: list[Value]) -> Dims:
    """The shape after `reshape(*sizes)`, with its -1 worked out."""
    dims = as_dims(t, sizes[0] if len(sizes) == 1 else tuple(sizes))
    if type(dims) is not tuple or -1 not in dims:
        return dims
    rest = product([size for size in dims if size != -1])
    missing = product(old) // rest if type(old) is tuple and rest != 0 else t.fresh("size")
    return tuple(missing if size == -1 else size for size in dims)


@models("jnp.reshape lax.reshape jnp.ravel jnp.flatten")
def _reshape(t: Tracer, call: Call) -> Value:
    x = _first(t, call)
    sizes = call.args.values[1:] if call.spelling is Spelling.METHOD else [call.args.get("shape", 1)]
    return _like(t, call, x, reshaped(t, dims_of(t, x), sizes if "reshape" in call.name else [-1]))


@models("jnp.broadcast_to pl.broadcast_to lax.broadcast_in_dim")
def _broadcast(t: Tracer, call: Call) -> Value:
    return _like(t, call, _first(t, call), as_dims(t, call.args.get("shape", 1)))


def transposed(dims: Dims, order: Value) -> Dims:
    if type(dims) is not tuple:
        return None
    axes = list(reversed(range(len(dims)))) if order is None else axis_list(order, len(dims))
    return tuple(dims[axis] for axis in axes) if axes and len(axes) == len(dims) else None


@models("jnp.transpose lax.transpose jnp.swapaxes jnp.matrix_transpose")
def _transpose(t: Tracer, call: Call) -> Value:
    x = _first(t, call)
    dims, rest = dims_of(t, x), [arg.value for arg in call.args][1:]
    order: Value = rest[0] if len(rest) == 1 else rest or None
    if call.name.endswith(("swapaxes", "matrix_transpose")) and type(dims) is tuple:
        pair = axis_list(rest or [-1, -2], len(dims))
        swap = dict(zip(pair, pair[::-1], strict=True)) if pair else None
        order = [swap.get(axis, axis) for axis in range(len(dims))] if swap else t.fresh()
    return _like(t, call, x, transposed(dims, order))


@models("jnp.expand_dims lax.expand_dims jnp.squeeze lax.squeeze")
def _unit_axes(t: Tracer, call: Call) -> Value:
    x = _first(t, call)
    dims, axis = dims_of(t, x), call.args.get("axis" if call.name.startswith("jnp.") else "dimensions", 1)
    if type(dims) is not tuple:
        return _like(t, call, x, None)
    if "expand" in call.name:
        rank = len(dims) + (len(axis) if has_known_length(axis) else 1)
        axes, sizes = axis_list(axis, rank), iter(dims)
        return _like(t, call, x, tuple(1 if i in axes else next(sizes, 1) for i in range(rank)) if axes else None)
    if axis is None and all(isinstance(size, int) for size in dims):
        return _like(t, call, x, tuple(size for size in dims if size != 1))
    axes = axis_list(axis, len(dims))
    return _like(t, call, x, tuple(size for i, size in enumerate(dims) if i not in axes) if axes else None)


@models("jnp.concatenate jnp.concat lax.concatenate jnp.stack")
def _join(t: Tracer, call: Call) -> Value:
    group = next(iter(call.args), None)
    if group is None or not has_known_length(group.value) or type(group.value) is dict or not group.value:
        return any_function(t, call)
    parts = [consume(t, part, call.name) for part in parts_of(group, call.node)]
    shapes = [shape for part in parts if type(shape := dims_of(t, part)) is tuple]
    axis = call.args.get("dimension" if call.name.startswith("lax.") else "axis", 1, 0)
    dims: Dims = None
    stacks = call.name == "jnp.stack"
    if len(shapes) == len(parts) and len({*map(len, shapes)}) == 1 and (at := axis_list(axis, len(shapes[0]) + stacks)):
        size = len(parts) if stacks else sum(sizes[at[0]] for sizes in shapes)
        dims = (*shapes[0][: at[0]], size, *shapes[0][at[0] + (not stacks) :])
    dtype, weak = promoted(t, parts)
    return result_of(t, call, dims, dtype_argument(t, call, 3 if stacks else 2, None if weak else dtype), parts)


@models("jnp.pad jnp.tile jnp.repeat pltpu.repeat")
def _grow(t: Tracer, call: Call) -> Value:
    x = _first(t, call)
    dims = dims_of(t, x)
    amount: Value = next((arg.value for arg in list(call.args)[1:]), None)
    is_listed = call.name == "jnp.pad" and has_known_length(amount) and type(amount) is not dict
    has_pairs = is_listed and all(has_known_length(pair) and len(pair) == 2 for pair in amount)
    if has_pairs and type(dims) is SymExpr and len(amount) > 1:
        dims = t.assume_rank(dims, len(amount))
    if type(dims) is not tuple:
        return _like(t, call, x, None)
    new: list[Size] = [t.fresh("size") for _ in dims]
    if has_pairs and len(amount) == len(dims):
        new = [size + as_size(t, low) + as_size(t, high) for size, (low, high) in zip(dims, amount, strict=True)]
    elif call.name == "jnp.tile":
        times = as_dims(t, amount)
        if type(times) is not tuple or len(times) > len(dims):
            return _like(t, call, x, None)
        new = [size * n for size, n in zip(dims, (1,) * (len(dims) - len(times)) + times, strict=True)]
    elif "repeat" in call.name:
        at = axis_list(call.args.get("axis", 2), len(dims))
        if not at or type(amount) is not int or "total_repeat_length" in call.args.keywords:
            return _like(t, call, x, None)
        new = [size * amount if axis in at else size for axis, size in enumerate(dims)]
    return _like(t, call, x, tuple(new))


@models("lax.dynamic_slice lax.dynamic_update_slice jnp.take_along_axis")
def _windowed(t: Tracer, call: Call) -> Value:
    result = any_function(t, call)
    x = next((arg.value for arg in call.args), None)
    dtype, weak = dtype_of(t, x)
    result.dtype = None if weak else dtype
    if call.name == "lax.dynamic_slice":
        result.dims = as_dims(t, call.args.get("slice_sizes", 2))
    elif call.name == "lax.dynamic_update_slice" and type(x) is Array:
        result.dims = x.dims
    return result


@models("jnp.shape jnp.ndim jnp.size np.shape np.ndim np.size")
def _property(t: Tracer, call: Call) -> Value:
    x = call.args.get("a", 0)
    known = type(x) in (Array, Ref, SymExpr) and len(list(call.args)) == 1
    return t.attribute(x, call.name.partition(".")[2], call.node) if known else t.fresh()
