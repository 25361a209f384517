"""Library objects that are only read: each is an instance with the fields that are known."""

from __future__ import annotations

from pallas_lint.ir.values import Class, Instance, Value
from pallas_lint.symbolic.symbols import SymExpr


def record(name: str, rest: SymExpr | None = None, /, **fields: Value) -> Instance:
    """An object of one of JAX's dataclasses. If it has other fields, they are those of `rest`."""
    return Instance(Class(name, [], list(fields), is_tree=rest is None), fields, rest)
