"""Arithmetic and comparison operators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import libcst as cst

from pallas_lint.interpreter.calls import as_unknown, call_library
from pallas_lint.interpreter.python import truth
from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import MAX_ITEMS, UNKNOWN_ITEMS, Arg, Args, Items, Lib, Native, Value, is_size
from pallas_lint.symbolic import conditions, symbols
from pallas_lint.symbolic.symbols import MAX_INTEGER, SymExpr, symbol
from pallas_lint.syntax.quotients import quotient_plus_one

_ARITHMETIC: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "+": ("jnp.add", operator.add),
    "-": ("jnp.subtract", operator.sub),
    "*": ("jnp.multiply", operator.mul),
    "/": ("jnp.divide", operator.truediv),
    "//": ("jnp.floor_divide", operator.floordiv),
    "%": ("jnp.mod", operator.mod),
    "**": ("jnp.power", operator.pow),
    "@": ("jnp.matmul", operator.matmul),
    "&": ("jnp.bitwise_and", operator.and_),
    "|": ("jnp.bitwise_or", operator.or_),
    "^": ("jnp.bitwise_xor", operator.xor),
    "<<": ("jnp.left_shift", operator.lshift),
    ">>": ("jnp.right_shift", operator.rshift),
}
_COMPARISONS = {
    "==": "jnp.equal", "!=": "jnp.not_equal", "<": "jnp.less", "<=": "jnp.less_equal", ">": "jnp.greater",
    ">=": "jnp.greater_equal",
}  # fmt: skip
_SIGNS = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//", "Modulo": "%", "Power": "**",
    "MatrixMultiply": "@", "BitAnd": "&", "BitOr": "|", "BitXor": "^", "LeftShift": "<<", "RightShift": ">>",
}  # fmt: skip
SIGNS: dict[type, str] = {
    **{getattr(cst, name + suffix): sign for name, sign in _SIGNS.items() for suffix in ("", "Assign")},
    cst.Equal: "==", cst.NotEqual: "!=", cst.LessThan: "<", cst.LessThanEqual: "<=", cst.GreaterThan: ">",
    cst.GreaterThanEqual: ">=", cst.Is: "is", cst.IsNot: "is not", cst.In: "in", cst.NotIn: "not in",
}  # fmt: skip

_NUMBERS = (int, float, bool)
_SCALARS = (int, SymExpr, float, bool)
_ARRAY_LIKE = (Array, Ref, Native)
_SEQUENCES = (tuple, list)

Scalar: TypeAlias = "int | float | SymExpr"


def binary(t: Tracer, sign: str, left: Arg, right: Arg, node: cst.CSTNode) -> Value:
    a, b = left.value, right.value
    if isinstance(a, _SCALARS) and isinstance(b, _SCALARS):
        result = arithmetic(t, sign, a, b)
        if sign == "/" or (sign == "+" and quotient_plus_one(node)):
            t.quotients[type(result), result] = node
        return result
    if type(a) in _SEQUENCES or type(b) in _SEQUENCES:
        return _sequences(t, sign, t.expand(a), t.expand(b))
    if type(a) in _ARRAY_LIKE or type(b) in _ARRAY_LIKE:
        return call_library(t, _ARITHMETIC[sign][0], Args(node, [left, right]), Spelling.OPERATOR)
    if sign == "+" and type(a) is type(b) is str and len(a) + len(b) <= MAX_ITEMS:
        return a + b
    if sign == "|" and type(a) is type(b) is dict and UNKNOWN_ITEMS not in b:
        return t.made({**a, **b})
    if sign == "|" and type(a) is Lib and (b is None or type(b) is Lib):
        return (a, b)  # A union of types.
    a, b = (as_unknown(x) if type(x) is Lib else x for x in (a, b))
    return arithmetic(t, sign, a, b) if isinstance(a, _SCALARS) and isinstance(b, _SCALARS) else t.unknown(a, b)


def arithmetic(t: Tracer, sign: str, a: Scalar, b: Scalar) -> Value:
    """An operator on numbers, known or not."""
    if type(a) is not SymExpr and type(b) is not SymExpr:
        if sign in ("**", "<<") and abs(b) > 256:
            return t.fresh("float" if float in (type(a), type(b)) else "int")
        try:
            result: Value = _ARITHMETIC[sign][1](a, b)
        except (ArithmeticError, TypeError, ValueError):
            return t.fresh()
        if type(result) is int and abs(result) > MAX_INTEGER:
            return t.fresh("int")
        return result if type(result) in _NUMBERS else t.fresh()
    kinds = {x.kind if type(x) is SymExpr else "int" for x in (a, b)}
    if sign == "/" or isinstance(a, float) or isinstance(b, float) or "float" in kinds:
        return symbol(sign, a, b, kind="float") if sign == "/" else symbol("float" + sign, a, b, kind="float")
    if sign == "+" and any(type(x) is SymExpr and symbols.is_shape(x) for x in (a, b)):
        return _sequences(t, sign, t.expand(a), t.expand(b))
    if (
        sign == "&"
        and type(b) is int
        and b > 1
        and b & (b + 1) == 0
        and type(a) is SymExpr
        and a.kind in ("int", "size")
    ):
        sign, b = "%", b + 1
    if sign == "%" and t.repetitions and type(a) is SymExpr and a.op == "fresh" and not t.trace.is_kernel:
        t.constraints.vetted.add(b)  # As in `all(size % block == 0 for size in shape)`.
    if sign == "+" and (rounded := _rounded_up(a, b) or _rounded_up(b, a)):
        return t.resolve(rounded)
    if sign in ("+", "-", "*", "//", "%"):
        return t.resolve(_ARITHMETIC[sign][1](a, b))
    if sign in ("&", "|") and all(type(x) is bool or getattr(x, "kind", "") == "bool" for x in (a, b)):
        return (conditions.all_of if sign == "&" else conditions.any_of)(map(conditions.as_condition, (a, b)))
    if sign == "**" and type(b) is int and 0 <= b <= 3:
        return symbols.product([a] * b)
    return symbol(sign, a, b, kind=None if None in kinds or sign == "**" else "int")


def _rounded_up(quotient: Value, flag: Value) -> Value:
    """`n // b + (n % b != 0)` as a quotient that is rounded up, or None."""
    if type(flag) is not SymExpr or flag.kind != "bool" or type(quotient) is not SymExpr:
        return None
    if quotient.atom is None or quotient.op != "//":
        return None
    remainder = symbols.mod(*quotient.atom.args)
    is_left_over = flag in (conditions.as_condition(remainder), conditions.less(0, remainder))
    return symbols.cdiv(*quotient.atom.args) if is_left_over else None


def _sequences(t: Tracer, sign: str, a: Value, b: Value) -> Value:
    if sign == "*" and isinstance(a, _SEQUENCES):
        return _repeated(t, a, b)
    if sign == "*" and isinstance(b, _SEQUENCES):
        return _repeated(t, b, a)
    like = a if isinstance(a, _SEQUENCES) else b if isinstance(b, _SEQUENCES) else ()
    if sign != "+" or not {type(a), type(b)} <= {type(like), SymExpr}:
        return t.unknown(a, b)
    items = [part for x in (a, b) for part in (x if isinstance(x, _SEQUENCES) else (UNKNOWN_ITEMS,))]
    if len(items) <= MAX_ITEMS:
        return t.keep_lost(t.made(type(like)(items)), a, b)
    t.escape(a, b)
    return t.made(type(like)([UNKNOWN_ITEMS]))


def _repeated(t: Tracer, items: Items, times: Value) -> Value:
    if isinstance(times, int) and len(items) * times <= MAX_ITEMS:
        return t.made(items * max(times, 0) if items else items[:])
    if type(times) is SymExpr and times.kind == "bool":
        return t.made(items * t.decide(times, t.here))
    if not is_size(times):
        return t.unknown(items, times)
    t.escape(items)
    return t.keep_lost(t.made(type(items)([UNKNOWN_ITEMS])), dropped=items)


def compare(t: Tracer, sign: str, left: Arg, right: Arg, node: cst.CSTNode) -> Value:
    a, b = left.value, right.value
    if sign in ("is", "is not"):
        result = truth.identical(t, a, b)
    elif sign in ("in", "not in"):
        if type(a) is Array and type(b) in (*_SEQUENCES, range) and b:
            truth.truth(t, a, node)
        result = truth.contains(t, b, a)
    elif _is_elementwise(a, b, sign) or _is_elementwise(b, a, sign):
        return call_library(t, _COMPARISONS[sign], Args(node, [left, right]), Spelling.OPERATOR)
    elif sign in ("==", "!="):
        result = truth.equal(t, a, b)
    else:
        result = truth.ordered(t, sign, a, b)
    if sign in ("is not", "not in", "!="):
        result = conditions.negate(result)
    known = t.constraints.holds(result) if type(result) is SymExpr else None
    return result if known is None else known


def _is_elementwise(a: Value, b: Value, sign: str) -> bool:
    is_ref = type(a) is Ref and (a.is_leaf or (sign not in ("==", "!=") and type(b) in _NUMBERS))
    return (type(a) is Array or is_ref) and type(b) in (*_SCALARS, Array, Ref)
