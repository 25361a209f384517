"""NumPy: the arrays that it makes, and what it does with traced values."""

from __future__ import annotations

from pallas_lint.data.array_functions import NUMPY_CONVERTS, NUMPY_DEFERS
from pallas_lint.interpreter.calls import call_library, unknown_call
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Ref
from pallas_lint.ir.values import Arg, Args, Lib, Value, integers, is_known_sequence
from pallas_lint.library.operands import as_dims, as_dtype
from pallas_lint.library.shapes.site import SHAPE_RULES, apply_rule
from pallas_lint.symbolic.symbols import symbol

_MAKERS = frozenset("array asarray arange linspace zeros ones full eye tri empty identity".split())
_TAKE_LISTS = frozenset("concatenate cumsum diff pad repeat sort tile".split())
# The position of `size`, in the functions of `np.random` and the methods of its generators.
_SIZE_POSITIONS = {
    **dict.fromkeys(("random", "random_sample", "standard_normal"), 0),
    **dict.fromkeys(("normal", "uniform", "randint", "integers", "lognormal"), 2),
    **dict.fromkeys(("exponential", "choice"), 1),
}


def _made(t: Tracer, call: Call, dims: Dims) -> Value:
    if not dims or type(dims) is not tuple:
        return t.unknown(call.args.values)
    result = t.array(dims, as_dtype(t, call.args.get("dtype")), call.node)
    result.numpy, result.op = True, call
    return result


def _random(t: Tracer, call: Call, name: str) -> Value:
    if name in ("default_rng", "RandomState", "Generator"):
        return Lib("np.random")
    if name in ("rand", "randn"):
        return _made(t, call, as_dims(t, tuple(call.args.values)))
    if name == "permutation":
        pool = call.args.get("x", 0)
        return _made(t, call, pool.dims if type(pool) is Array else (pool,) if type(pool) is int else None)
    if name == "choice" and type(pool := call.args.get("a", 0)) is not int and not integers(pool):
        return _made(t, call, None)  # It draws whole rows.
    return _made(t, call, as_dims(t, call.args.get("size", _SIZE_POSITIONS[name])) if name in _SIZE_POSITIONS else None)


def _with_arrays(t: Tracer, args: Args, has_several: bool) -> Args:
    """With an array in place of a first argument that lists integers, or of each such part of it."""

    def converted(value: Value) -> Value:
        return t.apply(Lib("np.array"), args.node, value) if integers(value) else value

    first, *rest = args.positional
    parts = first.value if has_several else None
    value = tuple(map(converted, parts)) if is_known_sequence(parts) else converted(first.value)
    return Args(args.node, [Arg(value, first.node), *rest], args.keywords, args.open)


@models("np.*")
def _numpy(t: Tracer, call: Call) -> Value:
    name = call.name.removeprefix("np.")
    if name in _TAKE_LISTS and call.args.positional:
        call.args = _with_arrays(t, call.args, name == "concatenate")
    values = [part for arg in call.args for part in (arg.value if isinstance(arg.value, tuple | list) else [arg.value])]
    arrays = [value for value in values if type(value) is Array]
    traced = next((array for array in arrays if not array.numpy), None)
    if traced is not None and name in NUMPY_DEFERS and traced is values[0]:
        return call_library(t, f"jnp.{name}", call.args, Spelling.METHOD)
    if traced is not None and name in NUMPY_CONVERTS:
        t.emit(ops.Coercion(call.node, traced, call.name))
    if name in NUMPY_CONVERTS and call.args.positional and type(call.args.values[0]) is Ref:
        t.emit(ops.UsedAsArray(call.args.positional[0].node, call.args.values[0], call.name))
    if traced is None and Ref not in map(type, values):
        if name.startswith("random."):
            return _random(t, call, name.removeprefix("random."))
        if f"jnp.{name}" in SHAPE_RULES and (arrays or name in _MAKERS):
            result = apply_rule(t, Call(call.node, f"jnp.{name}", call.args), is_numpy=True)
            for part in result if isinstance(result, tuple | list) else [result]:
                if type(part) is Array:
                    part.op = call
            return result
    return unknown_call(t, symbol("name", call.name), call.args, known=True)
