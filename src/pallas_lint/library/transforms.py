"""`jit`, `vmap`, `shard_map` and the other wrappers of functions."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from pallas_lint.interpreter.calls import unknown_call
from pallas_lint.interpreter.python.functions import required_arguments
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.ops import Call
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Array, Dims, Ref
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Lib, Native, Partial, Value, has_known_length
from pallas_lint.library.operands import dims_of, dtype_of
from pallas_lint.library.trees import map_leaves
from pallas_lint.settings import TPU
from pallas_lint.symbolic.symbols import SymExpr, symbol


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
    if type(leaf) in (int, float, bool) or (type(leaf) is Array and leaf.numpy):
        dtype, weak = dtype_of(t, leaf)
        traced = t.array(dims_of(t, leaf), None if getattr(dtype, "bits", 0) > 32 else dtype, node)
        traced.weak = weak
        return traced
    return leaf


def listed_as(value: Value, kind: type) -> list[Value] | None:
    values = [] if value is None else list(value) if type(value) in (tuple, list, range) else [value]
    return values if all(type(part) is kind for part in values) else None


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
            static = {*numbers, *names, *(i for i, name in enumerate(order) if name in names)}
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


def _reshaped(t: Tracer, tree: Value, node: cst.CSTNode, change: Callable[[Dims], Dims]) -> Value:
    def leaf(value: Value) -> Value:
        source = value.source if type(value) is Array else value
        is_none = t.constraints.is_none(source) if type(source) is SymExpr else None
        if is_none or type(value) not in (Array, SymExpr, Ref):
            return None if is_none else value
        if type(value) is not Array:
            part = t.unknown(value)
            if is_none is False or type(value) is Ref:
                t.constraints.present.add(part)
            return part
        result = t.array(change(dims_of(t, value)), value.dtype, node, [value])
        result.is_leaf, result.weak = value.is_leaf, value.weak
        return result

    return map_leaves(t, leaf, tree)


@models("jax.vmap")
def _vmap(t: Tracer, call: Call) -> Value:
    def run(function: Value, args: Args) -> Value:
        axes = call.args.get("in_axes", 1, 0)
        per_argument = list(axes) if has_known_length(axes) and len(axes) == len(args.positional) else None

        def mapped(axis: Value, arg: Arg) -> Arg:
            def drop(dims: Dims) -> Dims:
                if type(dims) is not tuple or type(axis) is not int or not -len(dims) <= axis < len(dims):
                    return None
                return tuple(size for i, size in enumerate(dims) if i != axis % len(dims))

            return arg if axis is None else Arg(_reshaped(t, arg.value, arg.node, drop), arg.node)

        positional = [mapped(per_argument[i] if per_argument else axes, arg) for i, arg in enumerate(args.positional)]
        inner = Args(args.node, positional, {key: mapped(0, arg) for key, arg in args.keywords.items()}, args.open)
        result = _with_axis_names(t, function, inner) if call.args.arg("axis_name", 3) else t.call(function, inner)
        return _reshaped(t, result, args.node, lambda _: None)

    return wrapper_of(call, run)


def _with_axis_names(t: Tracer, function: Value, args: Args) -> Value:
    with t.using(binds_axis_names=True):
        return t.call(function, args)


@models("jax.shard_map jax.pmap")
def _shard_map(t: Tracer, call: Call) -> Value:
    def shard(dims: Dims) -> Dims:
        return tuple(t.fresh("size") for _ in dims) if type(dims) is tuple and call.name != "jax.pmap" else None

    def run(function: Value, args: Args) -> Value:
        inner = [Arg(_reshaped(t, arg.value, arg.node, shard), arg.node) for arg in args.positional]
        with t.using(shard_maps=(*t.shard_maps, call.args) if call.name == "jax.shard_map" else ()):
            result = _with_axis_names(t, function, Args(args.node, inner, args.keywords, args.open))
        return _reshaped(t, result, args.node, shard)

    return wrapper_of(call, run)


@models("jax.checkpoint jax.remat jax.named_call jax.ad_checkpoint.checkpoint")
def _transparent(t: Tracer, call: Call) -> Value:
    return wrapper_of(call, t.call)


@models("jax.eval_shape")
def _eval_shape(t: Tracer, call: Call) -> Value:
    """What it traces is never lowered, so in a kernel the function is left alone."""
    if t.trace.is_kernel:
        return t.unknown(call.args.values[1:])
    return unknown_call(t, symbol("name", call.name), call.args, known=True)


@models("jax.named_scope")
def _named_scope(t: Tracer, call: Call) -> Value:
    return Lib("functools.cache")


@models("jax.block_until_ready jax.device_put")
def _identity(t: Tracer, call: Call) -> Value:
    return map_leaves(t, lambda leaf: as_tracer(t, leaf, call.node), call.args.get("x", 0))


@models("jax.default_backend")
def _default_backend(t: Tracer, call: Call) -> Value:
    backend = t.program.backend_setting
    return symbol("name", "jax.default_backend()") if backend is None else "tpu" if backend == TPU else "gpu"
