"""`jit`, `vmap`, `shard_map` and the other wrappers of functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import libcst as cst

from pallas_lint.interpreter.python.functions import required_arguments
from pallas_lint.interpreter.python.truth import equal
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import is_wide
from pallas_lint.ir.ops import Call
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Array, is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Lib, Native, Partial, Value
from pallas_lint.library.operands import dims_of, dtype_of
from pallas_lint.library.trees import map_leaves
from pallas_lint.settings import TPU
from pallas_lint.symbolic.conditions import Condition, all_of, any_of
from pallas_lint.symbolic.symbols import SymExpr, symbol

T = TypeVar("T")

_SHAPE_TYPES = ("jax.ShapeDtypeStruct", "jax.core.ShapedArray")


def wrapper_of(call: Call, wrap: Callable[[Value, Args], Value]) -> Value:
    """The wrapped function, or a decorator if the call did not give one."""
    given = call.args.arg("fun", 0) or call.args.arg("f")
    if given is None:
        return Partial(Lib(call.name), call.args)
    return Native(call.name, call.node, lambda args: wrap(given.value, args), (given.value,))


def spelt_out(t: Tracer, function: Value, args: Args) -> Args:
    """Wholly unknown arguments as one unknown value for each parameter that has no default."""
    parameters = parameters_of(function)
    if parameters is None or not args.open or args.values != [UNKNOWN_ITEMS] or parameters.has_varargs:
        return args
    required = required_arguments(t, args.node, parameters.positional, parameters.keyword_only)
    return Args(args.node, required.positional, required.keywords | args.keywords, True)


def as_tracer(t: Tracer, leaf: Value, node: cst.CSTNode) -> Value:
    if type(leaf) is SymExpr and not t.in_launch:
        traced = t.stand_in(leaf, node)
        if leaf.kind in ("int", "size"):
            traced.dims, traced.dtype, traced.is_leaf = (), None, True
        return traced
    if type(leaf) in (int, float, bool) or (type(leaf) is Array and leaf.numpy) or is_obj(leaf, *_SHAPE_TYPES):
        dtype, weak = dtype_of(t, leaf)
        traced = t.array(dims_of(t, leaf), None if is_wide(dtype) else dtype, node)
        traced.weak = weak
        return traced
    return leaf


def listed_as(value: Value, kind: type[T]) -> list[T] | None:
    values = [] if value is None else list(value) if isinstance(value, tuple | list | range) else [value]
    found = [part for part in values if isinstance(part, kind) and type(part) is kind]
    return found if len(found) == len(values) else None


@models("jax.jit")
def _jit(t: Tracer, call: Call) -> Value:
    numbers, names = listed_as(call.args.get("static_argnums"), int), listed_as(call.args.get("static_argnames"), str)

    def run(function: Value, args: Args) -> Value:
        parameters = parameters_of(function)
        if (
            numbers is not None
            and names is not None
            and min(numbers, default=0) >= 0
            and (parameters or not (numbers or names))
        ):
            args = spelt_out(t, function, args)
            order = [p.name.value for p in parameters.positional] if parameters else []
            static: set[object] = {*numbers, *names, *(i for i, name in enumerate(order) if name in names)}
            static |= {name for i, name in enumerate(order) if i in numbers}

            def traced(key: object, arg: Arg) -> Arg:
                if key in static or (type(key) is int and UNKNOWN_ITEMS in args.values[: key + 1]):
                    return arg
                return arg.with_value(map_leaves(t, lambda x: as_tracer(t, x, arg.node), arg.value))

            positional = [traced(position, arg) for position, arg in enumerate(args.positional)]
            args = Args(args.node, positional, {key: traced(key, arg) for key, arg in args.keywords.items()}, args.open)
        result = t.call(function, args)
        if type(result) is Native and (returned := t.returned):
            t.emit(ops.UsedAsArray(returned.result.node, result, "jit"))
        return result

    wrapped = wrapper_of(call, run)
    if type(wrapped) is Native:
        jitted = wrapped.call
        staged = Native(call.name, call.node, lambda args: t.unknown(jitted(args)), wrapped.holds)
        wrapped.attributes.update(lower=staged, trace=staged, eval_shape=staged)
    return wrapped


@models("jax.checkpoint jax.remat jax.named_call jax.ad_checkpoint.checkpoint")
def _transparent(t: Tracer, call: Call) -> Value:
    return wrapper_of(call, t.call)


@models("jax.eval_shape")
def _eval_shape(t: Tracer, call: Call) -> Value:
    """What it traces is never lowered, so in a kernel the function is left alone."""
    if t.trace.is_kernel or not call.args.positional:
        return t.unknown(call.args.values[1:])

    def traced(arg: Arg) -> Arg:
        if type(function := call.args.values[0]) is Native and function.name == "jax.jit":
            return arg  # It keeps its static arguments, and traces the others itself.
        return arg.with_value(map_leaves(t, lambda leaf: as_tracer(t, leaf, arg.node), arg.value))

    def described(leaf: Value) -> Value:
        if type(leaf) is not Array or not leaf.is_leaf:
            return t.unknown(leaf)
        parts = [t.attribute(leaf, name, call.node) for name in ("shape", "dtype")]
        return t.apply(Lib(_SHAPE_TYPES[0]), call.node, *parts)

    keywords = {name: traced(arg) for name, arg in call.args.keywords.items()}
    args = Args(call.node, list(map(traced, call.args.positional[1:])), keywords, call.args.open)
    return map_leaves(t, described, t.call(call.args.values[0], args))


@models("jax.named_scope")
def _named_scope(t: Tracer, call: Call) -> Value:
    return Lib("functools.cache")


@models("jax.block_until_ready")
def _identity(t: Tracer, call: Call) -> Value:
    return map_leaves(t, lambda leaf: as_tracer(t, leaf, call.node), call.args.get("x", 0))


@models("jax.default_backend")
def _default_backend(t: Tracer, call: Call) -> Value:
    backend = t.program.backend_setting
    return symbol("name", "jax.default_backend()") if backend is None else "tpu" if backend == TPU else "gpu"


@models("jax._src.test_util.test_device_matches")
def _device_matches(t: Tracer, call: Call) -> Value:
    """A test's skip and its launch often ask for the same platform, one as "gpu" and the other as "cuda"."""
    tags, platform = listed_as(call.args.get("device_types", 0), str), symbol("name", "jtu.device_under_test()")

    def matches(tag: str) -> Condition:
        if tag in ("cpu", "gpu", "tpu"):
            return equal(t, platform, tag)
        return all_of([equal(t, platform, "gpu"), symbol("name", f"is_{tag}", kind="bool")])

    return any_of(map(matches, tags)) if tags else t.fresh("bool")
