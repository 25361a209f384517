"""Symbolic truth values, in a normal form, so that two spellings of one test share a decision."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from pallas_lint.symbolic.symbols import Size, SymExpr, key_of, symbol

Condition: TypeAlias = "bool | SymExpr"


def _leads_negative(size: SymExpr) -> bool:
    return size.atom is None and size.terms[min(filter(None, size.terms), key=hash)] < 0


def as_condition(value: Size) -> Condition:
    """The truth of a number or of an unknown value."""
    if isinstance(value, int):
        return bool(value)
    if value.kind == "bool":
        return value
    if value.kind in ("int", "size") or value.op in ("+", "%", "//"):
        return negate(equal(value, 0))
    return symbol("truth", value, kind="bool")


def flag_owner(condition: SymExpr) -> SymExpr | None:
    """If it only tests a setting, as `causal` and `config.bias is None` do, the value that holds the setting."""
    if condition.atom is None or condition.op not in ("truth", "is") or condition.may_be_traced:
        return None
    subject: SymExpr = condition.atom.args[0]
    while subject.atom is not None and subject.op == ".":
        subject = subject.atom.args[0]
    return None if SymExpr in map(type, condition.atom.args[1:]) else subject


def negate(condition: Condition) -> Condition:
    if isinstance(condition, bool):
        return not condition
    if condition.atom and condition.op == "not":
        inner: SymExpr = condition.atom.args[0]
        return inner
    return symbol("not", condition, kind="bool")


def all_of(conditions: Iterable[Condition]) -> Condition:
    open_ones: list[SymExpr] = []
    for condition in conditions:
        if condition is False:
            return False
        if isinstance(condition, SymExpr) and condition not in open_ones:
            open_ones.append(condition)
    if len(open_ones) > 1:
        return symbol("and", *open_ones, kind="bool")
    return open_ones[0] if open_ones else True


def any_of(conditions: Iterable[Condition]) -> Condition:
    return negate(all_of(map(negate, conditions)))


def choose(condition: Condition, a: Size, b: Size) -> Size:
    """`a` where the condition holds, else `b`."""
    if isinstance(condition, bool):
        return a if condition else b
    if all(type(each) is bool or (type(each) is SymExpr and each.kind == "bool") for each in (a, b)):
        return any_of([all_of([condition, as_condition(a)]), all_of([negate(condition), as_condition(b)])])
    return symbol("where", condition, a, b, kind="int")


def equal(a: Size, b: Size) -> Condition:
    """`a == b` for numbers: an atom "==0" over their difference."""
    difference = a - b
    if isinstance(difference, int):
        return difference == 0
    return symbol("==0", -difference if _leads_negative(difference) else difference, kind="bool")


def less(a: Size, b: Size) -> Condition:
    """`a < b` for integers: an atom "<0" over their difference, or its negation."""
    difference = a - b
    if isinstance(difference, int):
        return difference < 0
    if _leads_negative(difference):
        return negate(symbol("<0", -difference - 1, kind="bool"))
    return symbol("<0", difference, kind="bool")


def same(unknown: SymExpr, other: object) -> Condition:
    """`unknown == other` for what is no number: a string, a dtype, an enum member, None."""
    if other is None and (unknown.kind or unknown.op in ("+", "//", "%", "min", "max")):
        return False
    if type(other) is str and unknown.kind not in (None, "str"):
        return False
    if isinstance(other, SymExpr) and key_of(other) < unknown.key:
        unknown, other = other, unknown
    return symbol("is", unknown, other, kind="bool")


def compare(op: str, a: Size, b: Size) -> Condition:
    match op:
        case "==":
            return equal(a, b)
        case "!=":
            return negate(equal(a, b))
        case "<":
            return less(a, b)
        case ">":
            return less(b, a)
        case "<=":
            return negate(less(b, a))
    return negate(less(a, b))
