"""`vmap` and `shard_map`, whose functions see a part of each array."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import shapes
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.ops import Call
from pallas_lint.ir.pytrees import branches
from pallas_lint.ir.traced import Array, Dims, Ref
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Value, is_known_sequence
from pallas_lint.library.meshes import axis_sizes, sharded
from pallas_lint.library.operands import as_size, dims_of
from pallas_lint.library.shapes.site import Operand, note_invalid
from pallas_lint.library.transforms import as_tracer, wrapper_of
from pallas_lint.library.trees import map_leaves, rebuild
from pallas_lint.symbolic.symbols import Size, SymExpr

Change = Callable[[Array, Value], Dims]  # Gets a leaf, and the axis or spec for it.


def _changed(t: Tracer, leaf: Value, option: Value, node: cst.CSTNode, change: Change) -> Value:
    leaf = as_tracer(t, leaf, node) if type(leaf) is Array else leaf
    source = leaf.source if type(leaf) is Array else leaf
    is_none = t.constraints.is_none(source) if type(source) is SymExpr else None
    if is_none or type(leaf) not in (Array, SymExpr, Ref):
        return None if is_none else leaf
    if type(leaf) is not Array:
        part = t.unknown(leaf)
        if is_none is False or type(leaf) is Ref:
            t.constraints.present.add(part)
        return part
    result = t.array(change(leaf, option), leaf.dtype, node, [leaf])
    result.is_leaf, result.weak = leaf.is_leaf, leaf.weak
    return result


def _mapped(t: Tracer, tree: Value, options: Value, node: cst.CSTNode, change: Change) -> Value:
    """`options` is a prefix of the tree. What has the option None stays as it is."""
    children, theirs = branches(tree), branches(options)
    if options is None:
        return tree
    if children and theirs and children.keys() == theirs.keys() and UNKNOWN_ITEMS not in children.values():
        return rebuild(t, tree, {key: _mapped(t, child, theirs[key], node, change) for key, child in children.items()})
    return map_leaves(t, lambda leaf: _changed(t, leaf, t.fresh() if theirs else options, node, change), tree)


def _arguments(t: Tracer, args: Args, options: Value, change: Change) -> list[Arg]:
    if not (is_known_sequence(options) and len(options) == len(args.positional) and UNKNOWN_ITEMS not in args.values):
        options = [t.fresh() if branches(options) else options] * len(args.positional)
    return [
        arg if option is None else Arg(_mapped(t, arg.value, option, arg.node, change), arg.node)
        for arg, option in zip(args.positional, options, strict=True)
    ]


@models("jax.vmap")
def _vmap(t: Tracer, call: Call) -> Value:
    def run(function: Value, args: Args) -> Value:
        batches: list[tuple[Size, Array]] = []

        def without_axis(array: Array, axis: Value) -> Dims:
            dims = dims_of(t, array)
            if type(dims) is not tuple or type(axis) is not int:
                return None
            if not -len(dims) <= axis < len(dims):
                reason, advice = f"but `vmap` maps its axis {axis}", "give `in_axes` its batch axis, or None"
                note_invalid(t, args.node, Fault.AXIS, reason, advice, Operand.of(t, _as_written(array, args)))
                return None
            batches.append((dims[axis], array))
            return tuple(size for i, size in enumerate(dims) if i != axis % len(dims))

        def with_axis(array: Array, axis: Value) -> Dims:
            dims = dims_of(t, array)
            if type(dims) is not tuple or type(axis) is not int or not -len(dims) - 1 <= axis <= len(dims):
                return None
            at = axis % (len(dims) + 1)
            return (*dims[:at], count, *dims[at:])

        positional = _arguments(t, args, call.args.get("in_axes", 1, 0), without_axis)
        keywords = {key: Arg(_mapped(t, a.value, 0, a.node, without_axis), a.node) for key, a in args.keywords.items()}
        _check_batches(t, batches, args)
        count = batches[0][0] if batches else as_size(t, call.args.get("axis_size", 4))
        name = call.args.get("axis_name", 3)
        sizes = {**t.axis_sizes, name: count} if type(name) is str else t.axis_sizes
        with t.using(binds_axis_names=t.binds_axis_names or name is not None, axis_sizes=sizes):
            result = t.call(function, Args(args.node, positional, keywords, args.open))
        return _mapped(t, result, call.args.get("out_axes", 2, 0), args.node, with_axis)

    return wrapper_of(call, run)


def _as_written(array: Array, args: Args) -> Arg:
    return next((arg for arg in args if arg.value is array), Arg(array, args.node))


def _check_batches(t: Tracer, batches: list[tuple[Size, Array]], args: Args) -> None:
    odd = next((array for size, array in batches if shapes.differ(size, batches[0][0])), None)
    if odd is not None:
        pair = (_as_written(each, args) for each in (batches[0][1], odd))
        reason, advice = "whose mapped axes differ in size", "give `in_axes` the batch axis of each, or None"
        note_invalid(t, args.node, Fault.AXIS, reason, advice, *(Operand.of(t, arg) for arg in pair))


@models("jax.shard_map jax.pmap")
def _shard_map(t: Tracer, call: Call) -> Value:
    def run(function: Value, args: Args) -> Value:
        is_partly_manual = call.args.arg("axis_names") or call.args.arg("auto")
        sizes = None if is_partly_manual else axis_sizes(t, call.args.get("mesh", 1))

        def change(inwards: bool) -> Change:
            return lambda x, spec: None if "pmap" in call.name else sharded(t, dims_of(t, x), spec, sizes, inwards)

        in_specs, out_specs = (call.args.get(name, at) or t.fresh() for at, name in ((2, "in_specs"), (3, "out_specs")))
        inner = Args(args.node, _arguments(t, args, in_specs, change(True)), args.keywords, args.open)
        around = (*t.shard_maps, call.args) if call.name == "jax.shard_map" else ()
        with t.using(binds_axis_names=True, shard_maps=around, axis_sizes={**t.axis_sizes, **(sizes or {})}):
            return _mapped(t, t.call(function, inner), out_specs, args.node, change(False))

    return wrapper_of(call, run)
