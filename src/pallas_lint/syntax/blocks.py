"""What a block of statements does, as far as its syntax shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import libcst as cst

from pallas_lint.syntax.walk import last_name

REPORTS = frozenset({"warn", "warning", "info", "debug", "error", "print"})


def arm(node: cst.If, outcome: bool) -> Sequence[cst.CSTNode]:
    """The statements that run for an outcome of the test."""
    other = node.orelse
    return node.body.body if outcome else () if other is None else [other] if type(other) is cst.If else other.body.body


def statements(block: Sequence[cst.CSTNode], into_definitions: bool = False) -> Iterator[cst.CSTNode]:
    """The small and the compound statements of a block, at any depth."""
    stack = list(block)
    while stack:
        node = stack.pop()
        kind = type(node)
        if kind not in (cst.SimpleStatementLine, cst.IndentedBlock, cst.SimpleStatementSuite, cst.Else):
            yield node
        if into_definitions or kind not in (cst.FunctionDef, cst.ClassDef):
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                below = getattr(node, field, None) or ()
                stack += below if isinstance(below, tuple | list) else [below]


def last_statement(block: Sequence[cst.CSTNode]) -> cst.CSTNode | None:
    last = block[-1] if block else None
    return last.body[-1] if type(last) is cst.SimpleStatementLine else last


def jumps(*block: cst.CSTNode) -> bool:
    """Whether it holds a `return`, a `break` or a `continue`."""
    return any(type(node) in (cst.Return, cst.Break, cst.Continue) for node in statements(block))


def _ends_in_raise(block: Sequence[cst.CSTNode]) -> bool:
    last = last_statement(block)
    if type(last) is cst.If:
        return _ends_in_raise(arm(last, True)) and _ends_in_raise(arm(last, False))
    is_false = type(last) is cst.Assert and type(last.test) is cst.Name and last.test.value == "False"
    return type(last) is cst.Raise or is_false


def always_raises(block: Sequence[cst.CSTNode]) -> bool:
    return _ends_in_raise(block) and not jumps(*block)


def only_validates(node: cst.CSTNode) -> bool:
    """Whether it can do nothing but raise or warn."""
    stack = [node]
    while stack:
        current = stack.pop()
        if type(current) is cst.If:
            arms = (arm(current, outcome) for outcome in (True, False))
            stack += (part for block in arms if not always_raises(block) for part in block)
        elif type(current) is cst.SimpleStatementLine:
            stack += current.body
        elif type(current) is cst.For and current.orelse is None:
            stack += current.body.body
        elif type(current) is cst.Expr:
            if type(current.value) is not cst.SimpleString and last_name(current.value) not in REPORTS:
                return False
        elif type(current) not in (cst.Assert, cst.Pass):
            return False
    return any(type(each) in (cst.Raise, cst.Assert) for each in statements([node]))
