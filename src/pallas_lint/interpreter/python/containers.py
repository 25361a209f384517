"""Items and methods of tuples, lists and dicts."""

from __future__ import annotations

import functools
from collections.abc import Callable

import libcst as cst

from pallas_lint.interpreter.calls import forget_contents
from pallas_lint.interpreter.python.errors import fail
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.python.starred import note_unpacking
from pallas_lint.interpreter.python.truth import CONSTANTS, equal
from pallas_lint.interpreter.tracer import ATTRIBUTES, ITEM_STORES, SUBSCRIPTS, PathEnds, Tracer, handles
from pallas_lint.ir import dtypes, ops
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.traced import Array, is_obj
from pallas_lint.ir.values import (
    MAX_ITEMS,
    UNKNOWN_ITEMS,
    Arg,
    Args,
    Class,
    Instance,
    Items,
    Lib,
    Native,
    Transient,
    Value,
    integers,
    is_known_sequence,
)
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.walk import quote

MAX_CHOICES = 8

_ABSENT = Transient()


def is_key(key: Value) -> bool:
    if type(key) is tuple:
        return len(key) < 16 and all(type(part) is not tuple and is_key(part) for part in key)
    return type(key) in (*CONSTANTS, Lib, dtypes.DType, Class) or (
        type(key) is Instance and key.cls.kind is ClassKind.ENUM
    )


def _lose(t: Tracer, container: Value, *more: Value) -> Value:
    """An operation on a list or dict that the model does not follow."""
    result = t.unknown(container, *more)
    forget_contents(t, container)
    return result


def _is_fixed(sequence: Items, index: int | None, front: bool = True) -> bool:
    """Whether an index, or a slice's bound, falls on the same item however long the unknown stretches are."""
    if index is None or UNKNOWN_ITEMS not in sequence:
        return True
    reach = index + front if index >= 0 else -index
    return UNKNOWN_ITEMS not in (sequence[:reach] if index >= 0 else sequence[index:])


@handles(SUBSCRIPTS, tuple, list, str, range)
def _sequence_item(t: Tracer, owner: Items | str | range, index: Arg, node: cst.CSTNode) -> Value:
    key = index.value
    if isinstance(key, int) and (isinstance(owner, (str, range)) or _is_fixed(owner, key)):
        try:
            return t.resolve(owner[key])
        except (IndexError, OverflowError):
            if isinstance(owner, (tuple, list)):
                note_unpacking(t, node, owner, key + 1 if key >= 0 else -key, None)
        fail(t, node, "IndexError", f"{quote(node, 'This index')} asks for item {key} of {len(owner)}", "count from 0")
    if is_obj(key, "pl.ds") and type(owner) in (tuple, list):
        reason = f"{quote(node, 'This')} indexes a Python {type(owner).__name__} with `pl.ds`"
        fail(t, node, "TypeError", reason, "index one of its items")
    if type(key) is slice:
        known = [x for x in (key.start, key.stop, key.step) if x is None or type(x) is int]
        if len(known) == 3 and key.step != 0:
            start, stop, step = known
            if isinstance(owner, (str, range)) or UNKNOWN_ITEMS not in owner:
                return t.made(owner[start:stop:step])
            if step is None and all(_is_fixed(owner, x, front=False) for x in (start, stop)):
                return t.made(owner[start:stop])
        if traced := next((bound for bound in (key.start, key.stop) if type(bound) is Array), None):
            t.emit(ops.Coercion(index.node, traced, "index", owner))
        t.escape(owner)
        if isinstance(owner, (str, range)):
            return t.fresh()
        return t.keep_lost(t.made(type(owner)([UNKNOWN_ITEMS])), owner, dropped=owner)
    if type(key) is Array:
        t.emit(ops.Coercion(index.node, key, "index", owner))
    elif type(key) is SymExpr and key.kind == "bool" and is_known_sequence(owner) and len(owner) == 2:
        return owner[t.decide(key, node)]
    result = t.unknown(owner, key)
    for item in owner if isinstance(owner, (tuple, list)) else ():
        if type(item) in (list, dict) and not item:  # A bucket that is about to be filled.
            forget_contents(t, item)
    return result


def _find(t: Tracer, table: dict[Value, Value], key: Value, node: cst.CSTNode, required: bool) -> Value:
    if is_key(key):
        return table[key] if key in table else t.fresh() if UNKNOWN_ITEMS in table else _ABSENT
    # Tables of kernels and the like are worth a path for each entry.
    worth_paths = any(type(value) not in CONSTANTS for value in table.values())
    if type(key) is not SymExpr or UNKNOWN_ITEMS in table or len(table) > MAX_CHOICES or not worth_paths:
        return t.unknown(table, key)
    for position, (candidate, value) in enumerate(table.items(), 1):
        condition = equal(t, key, candidate)
        if required and position == len(table):
            t.require(condition)
            return value
        if t.decide(condition, t.program.site(node, position)):
            return value
    return _ABSENT


@handles(SUBSCRIPTS, dict)
def _dict_item(t: Tracer, owner: dict[Value, Value], index: Arg, node: cst.CSTNode) -> Value:
    found = _find(t, owner, index.value, node, required=True)
    if found is _ABSENT:
        raise PathEnds
    return t.resolve(found)


@handles(ITEM_STORES, dict)
def _dict_store(t: Tracer, owner: dict[Value, Value], index: Arg, value: Arg, node: cst.CSTNode) -> None:
    if is_key(index.value) and len(owner) < MAX_ITEMS:
        owner[index.value] = t.unknown(value.value) if t.changes_repeatedly(owner) else value.value
    else:
        _lose(t, owner, value.value)


def _stretch(key: Value, owner: list[Value]) -> slice[int | None, int | None, None] | None:
    if type(key) is not slice or key.step is not None or UNKNOWN_ITEMS in owner:
        return None
    bounds = [bound for bound in (key.start, key.stop) if bound is None or type(bound) is int]
    return slice(bounds[0], bounds[1]) if len(bounds) == 2 else None


@handles(ITEM_STORES, list)
def _list_store(t: Tracer, owner: list[Value], index: Arg, value: Arg, node: cst.CSTNode) -> None:
    key = index.value
    if type(key) is int and -len(owner) <= key < len(owner) and _is_fixed(owner, key):
        owner[key] = t.unknown(value.value, owner[key]) if t.changes_repeatedly(owner) else value.value
    elif (stretch := _stretch(key, owner)) and not t.changes_repeatedly(owner):
        owner[stretch] = items(t, value.value, node)
    elif type(key) is SymExpr:
        t.escape(owner, value.value)
        owner[:] = [part if part is UNKNOWN_ITEMS else t.fresh() for part in owner]
    else:
        _lose(t, owner, value.value)


def _extend(t: Tracer, owner: list[Value], more: list[Value]) -> None:
    if t.changes_repeatedly(owner) or len(owner) + len(more) > MAX_ITEMS:
        t.escape(more)
        t.keep_lost(owner, dropped=more)
        more = [] if owner[-1:] == [UNKNOWN_ITEMS] else [UNKNOWN_ITEMS]
    owner += more


def _list_method(t: Tracer, owner: Items, name: str, args: Args) -> Value:
    values = args.values
    if name in ("append", "extend") and type(owner) is list and len(values) == 1 and values[0] is not UNKNOWN_ITEMS:
        t.keep_lost(owner, *values[: name == "extend"])
        _extend(t, owner, values if name == "append" else items(t, values[0], args.node))
        return None
    if name == "copy":
        return t.made(list(owner))
    if name == "index" and len(values) == 1 and UNKNOWN_ITEMS not in owner:
        matches = [equal(t, values[0], part) for part in owner]
        first = next((i for i, match in enumerate(matches) if match is not False), None)
        return first if first is not None and matches[first] is True else t.fresh("int")
    if name == "count" and integers(owner) is not None and integers(values):
        return owner.count(values[0])
    if name in ("index", "count"):
        return t.fresh("int")
    at = values[0] if values else -1
    if type(at) is int and type(owner) is list and not t.changes_repeatedly(owner) and _is_fixed(owner, at):
        if name == "pop" and -len(owner) <= at < len(owner):
            return owner.pop(at)
        if name == "insert" and len(values) == 2:
            owner.insert(at, values[1])
            return None
        if name == "sort" and not any(args) and (numbers := integers(owner)) is not None:
            owner[:] = sorted(numbers)
            return None
        if name == "reverse":
            owner.reverse()
            return None
    return _lose(t, owner, values)


def update(t: Tracer, owner: dict[Value, Value], args: Args) -> None:
    pairs: list[Value] = []
    for other in args.values:
        pairs += list(other.items()) if type(other) is dict else items(t, other, args.node)
    pairs += [(name, arg.value) for name, arg in args.keywords.items()] + [UNKNOWN_ITEMS] * args.open
    for pair in pairs:
        if isinstance(pair, (tuple, list)) and len(pair) == 2 and pair[0] is not UNKNOWN_ITEMS:
            _dict_store(t, owner, Arg(pair[0], args.node), Arg(pair[1], args.node), args.node)
        else:  # Unknown entries may replace the known ones.
            t.escape(owner, pair)
            owner.update({key: t.fresh() for key in owner})
            owner[UNKNOWN_ITEMS] = UNKNOWN_ITEMS


def _dict_method(t: Tracer, owner: dict[Value, Value], name: str, args: Args) -> Value:
    values = args.values
    views: dict[str, Callable[[Value, Value], Value]] = {
        "keys": lambda key, _: key, "values": lambda _, value: value, "items": lambda key, value: (key, value)
    }  # fmt: skip
    if name in views:
        return t.made(
            [UNKNOWN_ITEMS if key is UNKNOWN_ITEMS else views[name](key, value) for key, value in owner.items()]
        )
    if name == "copy":
        return t.made(dict(owner))
    if name == "update":
        update(t, owner, args)
        return None
    if values and (name == "get" or (name in ("pop", "setdefault") and is_key(values[0]))):
        found = _find(t, owner, values[0], args.node, required=False)
        result = found if found is not _ABSENT else values[1] if len(values) > 1 else None
        if name == "pop":
            owner.pop(values[0], None)
        elif name == "setdefault":
            owner[values[0]] = result
        return result
    return _lose(t, owner, values)


@handles(ATTRIBUTES, tuple, list, dict)
def _method(t: Tracer, owner: Items | dict[Value, Value], name: str, node: cst.CSTNode) -> Value:
    if name == "astype":
        raise PathEnds
    if not hasattr(type(owner), name):
        return t.unknown(owner)
    if isinstance(owner, dict):
        return Native(f"dict.{name}", node, functools.partial(_dict_method, t, owner, name), (owner,))
    return Native(f"{type(owner).__name__}.{name}", node, functools.partial(_list_method, t, owner, name), (owner,))
