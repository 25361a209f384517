"""Comparing two trees of arrays that JAX needs to have one type."""

from __future__ import annotations

from typing import Literal, NamedTuple

from pallas_lint.checks.shapes.described import type_of
from pallas_lint.checks.wording import counted
from pallas_lint.ir.dtypes import SCALAR_TYPES, DType, is_wide
from pallas_lint.ir.ops import Op
from pallas_lint.ir.shapes import shapes_differ
from pallas_lint.ir.traced import Array, Shape
from pallas_lint.ir.values import Value, is_known_sequence


class Difference(NamedTuple):
    aspect: Literal["structure", "shape", "dtype"]
    first: str
    second: str


def structure(value: Value) -> str | None:
    """In words, if it is known."""
    if isinstance(value, tuple | list):
        return counted(len(value), "value") if is_known_sequence(value) else None
    is_one = type(value) in SCALAR_TYPES or (type(value) is Array and value.is_leaf)
    return "None" if value is None else "an array" if is_one else None


def _shape(value: Value, op: Op) -> Shape | None:
    shape: Shape | None = op.constraints.resolve(value.shape) if type(value) is Array else ()
    return shape


def _dtype(value: Value) -> DType | None:
    """That of a weak type may yet be promoted."""
    return value.known_dtype if type(value) is Array and not value.weak and not is_wide(value.dtype) else None


def first_difference(a: Value, b: Value, op: Op) -> Difference | None:
    first, second = structure(a), structure(b)
    if first is None or second is None or (a is None and b is None):
        return None
    if first != second:
        return Difference("structure", first, second)
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return next(filter(None, (first_difference(x, y, op) for x, y in zip(a, b, strict=True))), None)
    left, right = _shape(a, op), _shape(b, op)
    if left is not None and right is not None and shapes_differ(left, right):
        return Difference("shape", type_of(a, op), type_of(b, op))
    if _dtype(a) and _dtype(b) and _dtype(a) != _dtype(b):
        return Difference("dtype", type_of(a, op), type_of(b, op))
    return None
