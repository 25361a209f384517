"""Reverse-mode differentiation."""

from __future__ import annotations

import copy
from collections.abc import Sequence

from pallas_lint.data.array_functions import STOP_GRADIENTS
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, is_float
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Native, Value, is_known_sequence
from pallas_lint.library.operands import result_of
from pallas_lint.library.transforms import as_tracer, listed_as, spelt_out, wrapper_of
from pallas_lint.library.trees import leaves, map_leaves


def tangents_like(t: Tracer, call: Call, tree: Value) -> Value:
    def like(leaf: Value) -> Value:
        if type(leaf) is not Array:
            return t.fresh()
        made = result_of(t, call, leaf.dims, leaf.dtype if is_float(leaf) and not leaf.weak else None, [])
        made.is_leaf = leaf.is_leaf
        return made

    return map_leaves(t, like, tree)


def _differentiate(t: Tracer, call: Call, function: Value, args: Args, positions: Sequence[int]) -> Value:
    """The function's own result."""
    inputs: set[Array] = set()

    def tangent(leaf: Value) -> Value:
        t.escape(leaf)
        leaf = as_tracer(t, leaf, args.node)
        if type(leaf) is Array:
            leaf = copy.copy(leaf)  # The same array may also reach the function in another way, without a tangent.
            inputs.add(leaf)
        return leaf

    positional = [
        Arg(map_leaves(t, tangent, arg.value), arg.node) if i in positions else arg
        for i, arg in enumerate(args.positional)
    ]
    with t.using(differentiating=(call, inputs)):
        result = t.call(function, Args(args.node, positional, args.keywords, args.open))
    t.escape(result)
    return result


@models("jax.grad jax.value_and_grad")
def _grad(t: Tracer, call: Call) -> Value:
    numbers, has_aux = call.args.get("argnums", 1, 0), call.args.get("has_aux", 2, False)
    positions = listed_as(numbers, int) or []
    called: list[Args] = []

    def run(function: Value, args: Args) -> Value:
        called.append(args)
        args = spelt_out(t, function, args)
        value, given = _differentiate(t, call, function, args, positions), args.values
        if not positions or UNKNOWN_ITEMS in given or not all(0 <= i < len(given) for i in positions):
            return t.fresh(may_be_traced=True)
        gradients = tangents_like(
            t, call, given[numbers] if type(numbers) is int else tuple(given[i] for i in positions)
        )
        if call.name == "jax.value_and_grad":
            return value, gradients
        if has_aux is True and is_known_sequence(value) and len(value) == 2:
            return gradients, value[1]
        return gradients if has_aux is False else t.fresh(may_be_traced=True)

    wrapped = wrapper_of(call, run)
    if type(wrapped) is Native and not t.trace.is_kernel:
        t.pending.append(lambda: called or wrapped.call(Args.unknown(call.node)))
    return wrapped


@models("jax.vjp")
def _vjp(t: Tracer, call: Call) -> Value:
    primals = Args(call.node, call.args.positional[1:])
    value = _differentiate(t, call, call.args.get("fun", 0), primals, range(len(primals.positional)))

    def pull_back(args: Args) -> Value:
        t.escape(args.values)
        return tangents_like(t, call, tuple(primals.values))

    return t.fresh(may_be_traced=True) if call.args.arg("has_aux") else (value, Native("vjp", call.node, pull_back))


def needs_gradient(t: Tracer, values: list[Value]) -> bool:
    """Whether these were computed from what is being differentiated, in a way that passes a gradient on."""
    if t.differentiating is None:
        return False
    stack = [leaf for leaf in leaves(t, values) if type(leaf) is Array]
    seen = set(stack)
    while stack:
        array = stack.pop()
        stops = isinstance(array.op, Call) and array.op.name in STOP_GRADIENTS
        if stops or (isinstance(array.dtype, DType) and array.dtype.kind != "float"):
            continue
        if array in t.differentiating[1]:
            return True
        stack += [parent for parent in array.parents if parent not in seen]
        seen.update(array.parents)
    return False


def note_differentiation(t: Tracer, launch: Launch, operands: Args) -> None:
    """Tell the rules if a gradient would have to flow through this launch."""
    if t.differentiating and needs_gradient(t, operands.values):
        t.emit(ops.Differentiated(t.differentiating[0].node, launch, t.differentiating[0].name))
