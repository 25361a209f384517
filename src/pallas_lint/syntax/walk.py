"""Walking libcst trees by their fields, which unlike `node.visit()` rebuilds nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import libcst as cst

_TRIVIA = (
    "whitespace", "lpar", "rpar", "comma", "semicolon", "leading_lines", "lines_after_decorators", "header", "footer",
    "lbracket", "rbracket", "lbrace", "rbrace", "dot", "equal", "colon", "first_colon", "second_colon", "operator",
    "trailing_whitespace", "indent", "star",
)  # fmt: skip
_fields: dict[type, tuple[str, ...]] = {}


def children(node: cst.CSTNode) -> list[cst.CSTNode]:
    """The nodes directly below, without punctuation, operators and whitespace. Not always in source order."""
    kind = type(node)
    names = _fields.get(kind)
    if names is None:
        every = (field.name for field in dataclasses.fields(node))
        names = _fields[kind] = tuple(n for n in every if n not in _TRIVIA and not n.startswith("whitespace"))
    found: list[cst.CSTNode] = []
    for name in names:
        value = getattr(node, name)
        if type(value) in (tuple, list):
            found += value
        elif hasattr(value, "_codegen_impl"):  # isinstance on libcst's abstract classes is several times slower.
            found.append(value)
    return found


def walk(node: cst.CSTNode, skip: tuple[type, ...] = ()) -> Iterator[cst.CSTNode]:
    """The node and all below it. Nodes of the types in `skip` are yielded but not entered."""
    stack = [node]
    while stack:
        current = stack.pop()
        yield current
        if current is node or type(current) not in skip:
            stack += reversed(children(current))


def code(node: cst.CSTNode) -> str:
    """The node's text on one line, for messages."""
    return " ".join(cst.Module([]).code_for_node(node).split())
