"""Reverse-mode differentiation, and the custom rules that stop it."""

from __future__ import annotations

import copy

from pallas_lint.data.array_functions import STOP_GRADIENTS
from pallas_lint.interpreter.python.functions import unknown_argument
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Call
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg, Args, Native, Value, function_of, has_known_length
from pallas_lint.library.elementwise import result_of
from pallas_lint.library.transforms import as_tracer, listed_as, spelt_out, wrapper_of
from pallas_lint.library.trees import leaves, map_leaves


@models("jax.custom_vjp jax.custom_jvp jax.custom_gradient jax.custom_batching.custom_vmap")
def _custom_rule(t: Tracer, call: Call) -> Value:
    def run(function: Value, args: Args) -> Value:
        with t.using(differentiating=None):
            return t.call(function, args)

    def register(args: Args) -> Value:
        t.escape([arg.value for arg in args])
        return args.get("", 0)

    wrapped = wrapper_of(call, run)
    if type(wrapped) is Native:
        for name in ("defjvp", "defjvps", "def_vmap"):
            wrapped.attributes[name] = Native(name, call.node, register)
        wrapped.attributes["defvjp"] = Native("defvjp", call.node, lambda args: _register_passes(t, args, call.args))
    return wrapped


@models("custom_vjp.defvjp")
def _defvjp(t: Tracer, call: Call) -> None:
    """On a function whose `custom_vjp` is out of sight."""
    _register_passes(t, call.args, Args.unknown(call.node))


def _register_passes(t: Tracer, args: Args, options: Args) -> None:
    forward, backward = args.get("fwd", 0), args.get("bwd", 1)
    first, second = parameters_of(forward), parameters_of(backward)
    if t.trace.is_kernel or t.muted or not first or not second or first.has_varargs or args.get("symbolic_zeros", 2):
        t.escape([arg.value for arg in args])
        return
    given = Args(args.node, [unknown_argument(t, parameter) for parameter in first.positional], open=True)
    numbers = listed_as(options.get("nondiff_argnums", 1), int)
    names = listed_as(options.get("nondiff_argnames", 2), str)
    if numbers is None or names is None:
        static: list[Value] = [unknown_argument(t, parameter).value for parameter in second.positional[:-2]]
    else:
        pairs = enumerate(zip(first.positional, given.values, strict=True))
        static = [value for i, (parameter, value) in pairs if i in numbers or parameter.name.value in names]
    t.pending.append(lambda: _both_passes(t, forward, backward, static, given))


def _both_passes(t: Tracer, forward: Value, backward: Value, static: list[Value], args: Args) -> None:
    """A backward pass gets what its forward pass saved, and runs only if that pass's checks held."""
    result = t.call(forward, args)
    if not has_known_length(result) or len(result) != 2:
        t.escape(result, backward)
        return

    def cotangent(leaf: Value) -> Value:
        if type(leaf) is not Array:
            return t.fresh()
        made = t.array(leaf.dims, None, args.node)
        made.is_leaf = leaf.is_leaf
        return made

    t.escape(result[0])
    values = [*static, result[1], map_leaves(t, cotangent, result[0])]
    if function := function_of(backward):
        t.program.backward_passes.add(function.node)
    t.escape(t.apply(backward, args.node, *values))


def _differentiate(t: Tracer, call: Call, function: Value, args: Args, positions: list[Value] | None) -> Value:
    args = spelt_out(t, function, args)
    inputs: set[Array] = set()

    def tangent(leaf: Value) -> Value:
        t.escape(leaf)
        leaf = as_tracer(t, leaf, args.node)
        if type(leaf) is Array:
            leaf = copy.copy(leaf)  # The same array may also reach the function in another way, without a tangent.
            inputs.add(leaf)
        return leaf

    positional = [
        Arg(map_leaves(t, tangent, arg.value), arg.node) if i in (positions or ()) else arg
        for i, arg in enumerate(args.positional)
    ]
    with t.using(differentiating=(call, inputs)):
        t.escape(t.call(function, Args(args.node, positional, args.keywords, args.open)))
    return t.fresh(may_be_traced=True)


@models("jax.grad jax.value_and_grad")
def _grad(t: Tracer, call: Call) -> Value:
    positions = listed_as(call.args.get("argnums", 1, 0), int)
    called: list[Args] = []

    def run(function: Value, args: Args) -> Value:
        called.append(args)
        result = _differentiate(t, call, function, args, positions)
        is_plain = call.name == "jax.grad" and call.args.has_known_length and len(list(call.args)) == 1
        primal = args.get("", 0)
        if is_plain and type(primal) is Array and primal.is_leaf:
            return result_of(t, call, primal.dims, None if primal.weak else primal.dtype, [])
        return result

    wrapped = wrapper_of(call, run)
    if type(wrapped) is Native and not t.trace.is_kernel:
        t.pending.append(lambda: called or wrapped.call(Args.unknown(call.node)))
    return wrapped


@models("jax.vjp")
def _vjp(t: Tracer, call: Call) -> Value:
    primals = Args(call.node, call.args.positional[1:])
    return _differentiate(t, call, call.args.get("fun", 0), primals, list(range(len(primals.positional))))


def note_differentiation(t: Tracer, launch: Launch, operands: Args) -> None:
    """Tell the rules if a gradient would have to flow through this launch."""
    if t.differentiating is None:
        return
    call, inputs = t.differentiating
    stack = [leaf for leaf in leaves(t, operands.values) if type(leaf) is Array]
    seen = set(stack)
    while stack:
        array = stack.pop()
        stops = isinstance(array.op, Call) and array.op.name in STOP_GRADIENTS
        if stops or (isinstance(array.dtype, DType) and array.dtype.kind != "float"):
            continue
        if array in inputs:
            t.emit(ops.Differentiated(call.node, launch, call.name))
            return
        stack += [parent for parent in array.parents if parent not in seen]
        seen.update(array.parents)
