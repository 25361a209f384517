"""Truth and equality of values."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeGuard

import libcst as cst

from pallas_lint.interpreter.calls import PALLAS, as_unknown
from pallas_lint.interpreter.environments import Closure
from pallas_lint.interpreter.tracer import LIBRARY, Tracer
from pallas_lint.ir import dtypes, ops
from pallas_lint.ir.copies import Copy
from pallas_lint.ir.kinds import ClassKind
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import (
    UNKNOWN_ITEMS,
    Class,
    Count,
    Instance,
    Lib,
    Native,
    Obj,
    Partial,
    Ran,
    Value,
    integers,
    is_known_sequence,
)
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.conditions import Condition, all_of, any_of, negate, same
from pallas_lint.symbolic.symbols import Size, SymExpr, item, length, symbol

CONSTANTS = (int, float, bool, str, bytes, type(None), type(...), range)
ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_OBJECTS = (Closure, Partial, Native, Class, Obj, Copy, dtypes.DType, slice)
_NEVER_IDENTICAL = ({Instance, int}, {Instance, str})
_ENUM_MIXINS = [Lib(name) for name in ("builtins.int", "builtins.str", "enum.IntEnum", "enum.StrEnum")]


def is_definite(value: Lib) -> bool:
    """Whether the name is surely a function, class or enum member, and no setting such as `jax.config.x`."""
    return value.name in LIBRARY or value.name.startswith((*PALLAS, "jnp.", "lax.", "jax.nn.", "builtins."))


def truth(t: Tracer, value: Value, node: cst.CSTNode) -> Condition:
    if type(value) in CONSTANTS:
        return bool(value)
    if type(value) is SymExpr:
        return conditions.as_condition(value)
    if isinstance(value, (tuple, list, dict)):
        return t.fresh("bool") if value and all(part is UNKNOWN_ITEMS for part in value) else bool(value)
    if type(value) is Array or type(value) is Ref or type(value) is Native:
        t.emit(ops.Branch(node, value))
    if type(value) is Array:
        return conditions.as_condition(value.source) if value.source else t.fresh("bool")
    if type(value) is Ref:
        return negate(is_none(t, value))
    if type(value) is Lib:
        return is_definite(value) or conditions.as_condition(as_unknown(value))
    if type(value) is Instance and not (
        value.cls.find("__len__") or value.cls.find("__bool__") or value.cls.kind is ClassKind.ENUM
    ):
        return True
    return type(value) is not Ran and (type(value) in _OBJECTS or t.fresh("bool"))


def is_none(t: Tracer, value: Value) -> Condition:
    if type(value) is SymExpr:
        return same(value, None)
    if type(value) is Lib and not is_definite(value):
        return same(as_unknown(value), None)
    if (type(value) is Ref or type(value) is Array) and value.source is not None:
        if type(value) is Ref and not value.buffer.doubts and t.constraints.is_none(value.source) is not False:
            t.doubt(ops.Reason.MAY_BE_NONE, [value.buffer])  # Then nothing need write it.
        return same(value.source, None)
    if type(value) is Array and not value.is_leaf and type(value.op) is not ops.Call:  # An item of a tree.
        return symbol("is", t.identity(value), None, kind="bool")
    return value is None or type(value) is Ran


def identical(t: Tracer, a: Value, b: Value) -> Condition:
    if a is None or b is None:
        return is_none(t, b if a is None else a)
    if type(a) is SymExpr and type(b) is bool:
        return same(a, b)
    if (type(a) in (Array, Ref, list, dict) or {type(a), type(b)} in _NEVER_IDENTICAL) and type(b) is not SymExpr:
        return a is b
    return equal(t, a, b)


def _is_its_value(member: Instance) -> bool:
    """Whether it belongs to an enum of integers or strings."""
    mixed = [base for cls in member.cls.lineage() for base in cls.bases if base in _ENUM_MIXINS]
    return member.cls.kind is ClassKind.ENUM and "value" in member.attributes and bool(mixed)


def equal(t: Tracer, a: Value, b: Value) -> Condition:
    t.tick()
    if a is b:
        return True
    a, b = (as_unknown(x) if type(x) is Lib and not is_definite(x) else t.expand(x) for x in (a, b))
    if type(a) is not SymExpr and type(b) is SymExpr:
        a, b = b, a
    first, second = type(a), type(b)
    if type(a) is SymExpr:
        if isinstance(b, (int, SymExpr)):
            return conditions.equal(a, b)
        if is_known_sequence(b):
            parts = [equal(t, item(a, index), part) for index, part in enumerate(b)]
            return all_of([conditions.equal(length(a), len(b)), *parts])
        return same(a, b) if second in (*CONSTANTS, Lib, dtypes.DType, Instance, Class) else t.fresh("bool")
    if isinstance(a, (tuple, list)) and isinstance(b, (tuple, list)):
        if UNKNOWN_ITEMS in a or UNKNOWN_ITEMS in b:
            return t.fresh("bool")
        return first is second and len(a) == len(b) and all_of([equal(t, x, y) for x, y in zip(a, b, strict=True)])
    if (first is second and first in (dtypes.DType, Lib)) or (first in CONSTANTS and second in CONSTANTS):
        return bool(a == b)
    if type(a) is type(b) is Instance and a.cls.kind == b.cls.kind is ClassKind.ENUM:
        return False
    for member, other in ((a, b), (b, a)):
        if type(member) is Instance and type(other) in (int, str) and _is_its_value(member):
            return equal(t, member.attributes["value"], other)
    if (a is None or b is None) or {first, second} in ({tuple, int}, {tuple, str}, {list, str}):
        return identical(t, a, b) if a is None or b is None else False
    return t.fresh("bool")


def contains(t: Tracer, container: Value, value: Value) -> Condition:
    container = t.expand(container)
    if isinstance(container, (tuple, list, dict)):
        known = [equal(t, value, part) for part in container if part is not UNKNOWN_ITEMS]
        return any_of([*known, t.fresh("bool")] if UNKNOWN_ITEMS in container else known)
    if type(container) is type(value) is str:
        return value in container
    if type(container) is range and type(value) is int:
        return value in container
    if type(container) in (SymExpr, Count, range, str) and type(value) in (*CONSTANTS, SymExpr):
        return symbol("in", value, container, kind="bool")
    return t.fresh("bool")


def _is_integral(value: Value) -> TypeGuard[Size]:
    return isinstance(value, int) or (type(value) is SymExpr and value.kind != "float")


def ordered(t: Tracer, op: str, a: Value, b: Value) -> Condition:
    kinds = {type(a), type(b)}
    if SymExpr in kinds and _is_integral(a) and _is_integral(b):
        return conditions.compare(op, a, b)
    if kinds <= {int, float, bool} or kinds == {str} or (kinds == {tuple} and None not in (integers(a), integers(b))):
        return ORDERINGS[op](a, b)
    return symbol(op, a, b, kind="bool") if kinds <= {SymExpr, int, float, tuple, str} else t.fresh("bool")
