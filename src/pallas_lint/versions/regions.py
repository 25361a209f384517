"""Scopes, what they bind, and the conditions under which code is reached."""

from __future__ import annotations

import ast
import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

_EXITS = frozenset({"exit", "skip", "skipTest", "fail", "xfail", "fatal"})


class Kind(enum.Enum):
    BODY = enum.auto()  # Of the module, or of the function or class in `node`.
    BRANCH = enum.auto()  # Where the condition in `node` has the value `truth`.
    AFTER = enum.auto()  # The same, because the other case has left.
    CASE = enum.auto()  # Reached for some values of `node`, as the case of a `match` is.
    CALLED = enum.auto()  # Reached only if the call in `node` has returned.
    LOOP = enum.auto()
    TRY = enum.auto()
    HANDLER = enum.auto()
    SUCCEEDED = enum.auto()  # Reached only if the body of the `try` in `node` raised nothing.
    FAILED = enum.auto()  # Reached only if it did.
    WITHIN = enum.auto()  # The body of a `with`, or the arguments, of the call in `node`.


@dataclass(eq=False, slots=True)
class Namespace:
    node: ast.AST
    parent: Namespace | None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    expects_errors: list[ast.Call] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Reach:
    """Code that is reached under one condition more than its parent."""

    scope: Namespace
    parent: Reach | None
    kind: Kind
    node: Any
    truth: bool = True

    def below(self, kind: Kind, node: ast.AST, truth: bool = True) -> Reach:
        return Reach(self.scope, self, kind, node, truth)

    def chain(self) -> Iterator[Reach]:
        region: Reach | None = self
        while region is not None:
            yield region
            region = region.parent


@dataclass(eq=False, slots=True)
class Binding:
    """`value` is an imported path, an expression or a definition, or None if unknown. `node` does the binding."""

    value: str | ast.AST | None
    region: Reach
    node: Any


def last_name(node: ast.AST) -> str:
    """`c` of `a.b.c` or `c`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def expects_error(call: ast.Call) -> bool:
    return last_name(call.func).startswith(("raises", "assertRaises", "warns", "assertWarns", "deprecated_call"))


def leaves(body: Sequence[ast.stmt]) -> bool:
    """Whether the block ends by leaving the code around it."""
    match body[-1] if body else None:
        case ast.Return() | ast.Raise() | ast.Continue() | ast.Break():
            return True
        case ast.Expr(value=ast.Call(func=function)):
            return last_name(function) in _EXITS
        case ast.If(body=first, orelse=second) if leaves(first):
            while len(second) == 1 and isinstance(second[0], ast.If) and leaves(second[0].body):
                second = second[0].orelse
            return leaves(second)
        case ast.With(body=inner):
            return leaves(inner)
    return False
