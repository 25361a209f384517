"""Iterating over values and taking them apart."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.shapes import differ
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import MAX_ITEMS, UNKNOWN_ITEMS, Cursor, Instance, Native, Value
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.symbols import SymExpr, is_shape, item, length


def items(t: Tracer, value: Value, node: cst.CSTNode) -> list[Value]:
    """What iterating gives. UNKNOWN_ITEMS stands for the part that is not known."""
    value = t.expand(value)
    if isinstance(value, (tuple, list, dict)) or (isinstance(value, (range, str)) and not value[MAX_ITEMS:]):
        return list(value)
    if type(value) is Cursor:
        left, value.holds, value.drained = value.holds, [], True
        return list(left)
    if type(value) is Instance and value.cls.kind is ClassKind.NAMEDTUPLE:
        return [t.attribute(value, name, node) for name in value.cls.all_fields]
    if type(value) is Array and value.shape and isinstance(count := value.shape[0], int) and count <= 16:
        return _rows(t, value, count, node)
    t.escape(value)
    return [UNKNOWN_ITEMS]


def _rows(t: Tracer, array: Array, count: int, node: cst.CSTNode) -> list[Value]:
    if array.numpy:
        return [t.fresh() for _ in range(count)]
    rows = [t.array(array.shape[1:] if array.shape else None, array.dtype, node, [array]) for _ in range(count)]
    for row in rows:
        row.is_leaf, row.trace, row.region = array.is_leaf, array.trace, array.region
    if not array.is_leaf and type(array.op) is ops.Load:
        t.escape(array)
    return list(rows)


def unpack(t: Tracer, value: Value, count: int, star: int | None, node: cst.CSTNode) -> list[Value] | None:
    """The values for `count` targets, of which the one at `star` takes a list. None if their number cannot fit."""
    value = t.expand(value)
    after = 0 if star is None else count - star - 1
    if type(value) is SymExpr:
        if star is None:
            t.require(conditions.equal(length(value), count))
            return [t.resolve(item(value, index)) for index in range(count)]
        middle = item(value, slice(star, -after or None)) if is_shape(value) else t.made([UNKNOWN_ITEMS])
        return [*(item(value, i) for i in range(star)), middle, *(item(value, i) for i in range(-after, 0))]
    if value is None:
        return None
    if type(value) is Native:
        t.emit(ops.UsedAsArray(node, value, "unpacking"))
    if type(value) is Array and star is None:
        is_refused = value.shape is not None and (
            not value.shape or differ(t.constraints.resolve(value.shape[0]), count)
        )
        return None if is_refused else _rows(t, value, count, node)
    if type(value) is Ref and star is None:
        return [t.unknown(value) for _ in range(count)]
    known = items(t, value, node)
    if UNKNOWN_ITEMS in known:
        return _unpack_open(t, known, count, star)
    if star is None:
        return known if len(known) == count else None
    end = len(known) - after
    return [*known[:star], t.made(known[star:end]), *known[end:]] if end >= star else None


def _unpack_open(t: Tracer, known: list[Value], count: int, star: int | None) -> list[Value]:
    head, tail = known[: known.index(UNKNOWN_ITEMS)], known[len(known) - known[::-1].index(UNKNOWN_ITEMS) :]
    front = min(len(head), count if star is None else star)
    back = min(len(tail), count - front if star is None else count - star - 1)
    rest = known[front : len(known) - back]
    result = [*head[:front], *(t.fresh() for _ in range(count - front - back)), *tail[len(tail) - back :]]
    if star is not None and front == star and back == count - star - 1:
        result[star] = t.made(rest)
    else:
        t.escape(rest)
        if star is not None:
            result[star] = t.made([UNKNOWN_ITEMS])
    return result
