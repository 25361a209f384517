"""Dataclasses and named tuples as JSON's lists, and back by their annotations. The data never names a class."""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from typing import Any, TypeVar

T = TypeVar("T")


def to_plain(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return [to_plain(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    return value if value is None or isinstance(value, int | str) else str(value)


def from_plain(kind: type[T], data: object) -> T:
    """Raises TypeError or ValueError if the data does not fit."""
    value: T = _built(kind, data)
    return value


def _built(kind: Any, data: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):  # Only `X | None`.
        return None if data is None else _built(arguments[0], data)
    if origin in (tuple, list):
        return origin(_built(arguments[0], item) for item in data)
    if hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields"):
        return kind(*(_built(part, item) for part, item in zip(_field_types(kind), data, strict=True)))
    return kind(data)


@functools.cache
def _field_types(kind: type) -> list[object]:
    return list(typing.get_type_hints(kind).values())
