"""Truth and equality of the model's values, where "not known" is an exception."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeVar

from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import UNKNOWN_ITEMS, Lib, Obj, Value, has_known_length, is_known_sequence
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Size, SymExpr

T = TypeVar("T")


class NotKnown(Exception):
    """The source does not decide the question."""


def known(answer: T | None) -> T:
    if answer is None:
        raise NotKnown
    return answer


def some(test: Callable[[T], bool], items: Iterable[T]) -> bool:
    """`any`, which one true item decides however many others are not known."""
    is_open = False
    for item in items:
        try:
            if test(item):
                return True
        except NotKnown:
            is_open = True
    if is_open:
        raise NotKnown
    return False


def every(test: Callable[[T], bool], items: Iterable[T]) -> bool:
    return not some(lambda item: not test(item), items)


def as_size(value: Value) -> Size:
    if type(value) is int or (type(value) is SymExpr and value.kind != "float" and not value.may_be_traced):
        return value
    raise NotKnown


def truth(value: Value, constraints: Constraints) -> bool:
    if type(value) is SymExpr:
        return known(constraints.holds(as_condition(value)))
    if value is None or isinstance(value, (int, float, str)) or has_known_length(value):
        return bool(value)
    return known(type(value) is Obj or None)


def is_none(value: Value, constraints: Constraints) -> bool:
    if isinstance(value, (Array, Ref)) and not value.is_leaf:
        return known(constraints.is_none(value.source) if value.source else None)
    if type(value) is SymExpr:
        return not value.kind and known(constraints.is_none(value))
    if value is UNKNOWN_ITEMS:
        raise NotKnown
    return value is None


def equal(a: Value, b: Value, constraints: Constraints) -> bool:
    a, b = constraints.resolve(a), constraints.resolve(b)
    if a is None or b is None:
        return is_none(a, constraints) and is_none(b, constraints)
    if SymExpr in (type(a), type(b)):
        return known(constraints.equal(as_size(a), as_size(b)))
    if is_known_sequence(a) and is_known_sequence(b):
        return len(a) == len(b) and every(lambda pair: equal(*pair, constraints), zip(a, b, strict=True))
    return _plain(a) == _plain(b)


def _plain(value: Value) -> Value:
    """A dtype stands for its name, and so does a member of one of JAX's enumerations."""
    if type(value) is DType:
        return value.name
    if type(value) is Lib and value.name.startswith(("pl", "lax.")) and value.name.rpartition(".")[2][:1].isupper():
        return value.name.rpartition(".")[2]
    if isinstance(value, (int, float, str)) or has_known_length(value):
        return value
    raise NotKnown
