"""The conditions under which code is reached, as far as its syntax shows them."""

from __future__ import annotations

import ast
import enum
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pallas_lint.syntax.variables import Scope

_EXITS = frozenset({"exit", "skip", "skipTest", "fail", "xfail", "fatal"})


class ReachKind(enum.Enum):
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
    MANAGED = enum.auto()  # The body of a `with` on what is no call.


@dataclass(eq=False, slots=True)
class Reach:
    """Code that is reached under one condition more than its parent."""

    scope: Scope
    parent: Reach | None
    kind: ReachKind
    node: Any
    truth: bool = True

    def below(self, kind: ReachKind, node: ast.AST, truth: bool = True) -> Reach:
        return Reach(self.scope, self, kind, node, truth)

    def chain(self) -> Iterator[Reach]:
        region: Reach | None = self
        while region is not None:
            yield region
            region = region.parent

    @property
    def is_for_types(self) -> bool:
        """Whether it lies under `if TYPE_CHECKING`."""
        return any(
            e.kind is ReachKind.BRANCH and e.truth and last_name(e.node) == "TYPE_CHECKING" for e in self.chain()
        )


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


def following(statement: ast.stmt, region: Reach, refusers: Container[str]) -> Reach:
    """Where the rest of the statement's block lies. `refusers` names the functions that may raise on purpose."""
    if type(statement) is ast.Assert:
        return region.below(ReachKind.AFTER, statement.test)
    if type(statement) is ast.If:
        return _after_if(statement, region)
    if type(statement) is ast.Expr and type(call := statement.value) is ast.Call and last_name(call.func) in refusers:
        return region.below(ReachKind.CALLED, call)
    if type(statement) is ast.For:
        return after_search(statement, region, ast.Return)
    if type(statement) is ast.Try:
        if leaves(statement.orelse or statement.body):
            return region.below(ReachKind.FAILED, statement)
        if any(leaves(handler.body) for handler in statement.handlers):
            return region.below(ReachKind.SUCCEEDED, statement)
    return region


def _after_if(node: ast.If, region: Reach) -> Reach:
    while leaves(node.body):
        region = region.below(ReachKind.AFTER, node.test, False)
        if len(node.orelse) != 1 or not isinstance(node.orelse[0], ast.If):
            return region
        node = node.orelse[0]
    return region.below(ReachKind.AFTER, node.test) if leaves(node.orelse) else region


def after_search(node: ast.For | ast.AsyncFor, region: Reach, stop: type[ast.stmt]) -> Reach:
    """What follows a loop that stops at the first match runs only if its test always failed."""
    for statement in node.body:
        if isinstance(statement, ast.If) and isinstance(statement.body[-1], stop | ast.Return):
            region = region.below(ReachKind.CASE, statement.test)
    return region
