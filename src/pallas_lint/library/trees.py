"""Pytrees."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import libcst as cst

from pallas_lint.interpreter.tracer import ATTRIBUTES, Tracer, handles, models
from pallas_lint.ir.copies import Copy
from pallas_lint.ir.ops import Call
from pallas_lint.ir.pytrees import branches
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import (
    UNKNOWN_ITEMS,
    Arg,
    Args,
    Class,
    Instance,
    Lib,
    Obj,
    Partial,
    Transient,
    Value,
    is_known_sequence,
)
from pallas_lint.symbolic.symbols import SymExpr


def rebuild(t: Tracer, like: Value, children: dict[Value, Value]) -> Value:
    if type(like) is Instance:
        return Instance(like.cls, like.attributes | {str(name): child for name, child in children.items()})
    if type(like) is dict:
        return t.made(children)
    return t.made(type(like)(children.values())) if like and isinstance(like, (tuple, list)) else like


def map_leaves(
    t: Tracer,
    function: Callable[..., Value],
    tree: Value,
    *others: Value,
    is_leaf: Callable[[Value], bool] | None = None,
) -> Value:
    """Apply a function to each leaf, and to what the other trees hold in its place."""
    t.tick()
    children = None if is_leaf and tree is not UNKNOWN_ITEMS and is_leaf(tree) else branches(tree)
    if children is None:
        return tree if tree is UNKNOWN_ITEMS else function(tree, *others)
    parts = [branches(other) for other in others]
    if any(part is None or part.keys() != children.keys() for part in parts):
        return t.unknown(tree, others)
    mapped = {
        key: map_leaves(t, function, child, *(part[key] for part in parts if part), is_leaf=is_leaf)
        for key, child in children.items()
    }
    return rebuild(t, tree, mapped)


def leaves(t: Tracer, tree: Value) -> list[Value]:
    """The leaves, with UNKNOWN_ITEMS where some are unknown. An unknown leaf may itself be a tree."""
    t.tick()
    children = branches(tree)
    return [tree] if children is None else [leaf for child in children.values() for leaf in leaves(t, child)]


def is_surely_leaf(t: Tracer, value: Value) -> bool:
    if type(value) is SymExpr:
        return value in t.constraints.arrays or value.kind is not None
    if type(value) is Array or type(value) is Ref:
        return bool(value.is_leaf or value.shape is not None or value.source in t.constraints.arrays)
    return type(value) in (int, float, bool, str, Obj, Lib, Copy)


def _leaf_test(t: Tracer, call: Call, tree: Value) -> Callable[[Value], bool] | None:
    """What `is_leaf` says of the inner nodes of a tree. None if an answer is not known."""
    chosen, stack = set(), [tree]
    while stack:
        if (children := branches(node := stack.pop())) is not None:
            answer = t.resolve(t.apply(call.args.get("is_leaf"), call.node, node))
            if type(answer) is not bool:
                return None
            chosen |= {id(node)} if answer else set()
            stack += () if answer else children.values()
    return lambda node: id(node) in chosen


@models("jax.tree.map jax.tree_map jax.tree.map_with_path")
def _map(t: Tracer, call: Call) -> Value:
    function, *trees = call.args.values or [None]
    is_leaf = _leaf_test(t, call, trees[0]) if trees and list(call.args.keywords) == ["is_leaf"] else None
    if not trees or not call.args.has_known_length or (call.args.keywords and not is_leaf):
        return t.unknown([arg.value for arg in call.args])
    if call.name.endswith("path"):
        function = Partial(function, Args.of(call.node, t.fresh()))

    def apply(leaf: Value, *others: Value) -> Value:
        if is_surely_leaf(t, leaf) or branches(leaf) is not None:
            return t.apply(function, call.node, leaf, *others)
        # It may be a tree. The function then gets parts of it and of the others, and shows nothing about the whole.
        part = t.apply(function, call.node, *map(t.unknown, (leaf, *others)))
        return t.keep_lost(t.unknown(part), dropped=[part])

    if UNKNOWN_ITEMS not in leaves(t, trees):
        return map_leaves(t, apply, *trees, is_leaf=is_leaf)
    t.escape(trees)
    part = apply(*(t.fresh() for _ in trees))
    return t.keep_lost(map_leaves(t, apply, *trees, is_leaf=is_leaf), part)


@models("jax.tree.leaves")
def _leaves(t: Tracer, call: Call) -> Value:
    found = leaves(t, call.args.get("tree", 0))
    if call.args.keywords or not all(is_surely_leaf(t, leaf) for leaf in found):
        return t.keep_lost(t.unknown(found), *found, dropped=found)
    return t.made(found)


@dataclass(eq=False, slots=True)
class _Structure(Transient):
    """A `PyTreeDef`, as a tree that has it."""

    tree: Value


@models("jax.tree.flatten")
def _flatten(t: Tracer, call: Call) -> Value:
    found = _leaves(t, call)
    copy = map_leaves(t, lambda _: 0, call.args.get("tree", 0))
    return found, _Structure(copy) if type(found) is list else t.fresh()


@models("jax.tree.structure")
def _structure(t: Tracer, call: Call) -> Value:
    return t.subscript(_flatten(t, call), Arg(1, call.node), call.node)


@handles(ATTRIBUTES, _Structure)
def _structure_method(t: Tracer, owner: _Structure, name: str, node: cst.CSTNode) -> Value:
    return Partial(Lib("jax.tree.unflatten"), Args.of(node, owner)) if name == "unflatten" else t.fresh()


@models("jax.tree.unflatten")
def _unflatten(t: Tracer, call: Call) -> Value:
    structure, given = call.args.get("treedef", 0), call.args.get("leaves", 1)
    if type(structure) is _Structure and is_known_sequence(given) and len(given) == len(leaves(t, structure.tree)):
        left = iter(given)
        return map_leaves(t, lambda _: next(left), structure.tree)
    return t.keep_lost(t.unknown(given), given, dropped=leaves(t, given))


@models("jax.tree_util.register_dataclass jax.tree_util.register_pytree_node_class jax.tree_util.register_static")
def _register(t: Tracer, call: Call) -> Value:
    cls = call.args.get("nodetype", 0)
    if cls is None:
        return Partial(Lib(call.name), Args(call.node, [], call.args.keywords))
    static = call.args.get("meta_fields", 2, ())
    if type(cls) is Class and call.name.endswith("dataclass") and is_known_sequence(static):
        cls.is_tree, cls.static = True, list(static)
    return cls
