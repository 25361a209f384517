"""Walking libcst trees by their fields, which unlike `node.visit()` rebuilds nothing."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterator

import libcst as cst

MAX_QUOTED = 48

_TRIVIA = (
    "whitespace", "lpar", "rpar", "comma", "semicolon", "leading_lines", "lines_after_decorators", "header", "footer",
    "lbracket", "rbracket", "lbrace", "rbrace", "dot", "equal", "colon", "first_colon", "second_colon", "operator",
    "trailing_whitespace", "indent", "star",
)  # fmt: skip
_BREAK = re.compile(r"(?<=[(\[])\s*\n\s*|\s*\n\s*(?=[)\]]|\.\w)")  # Line breaks that leave no space behind.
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


@functools.lru_cache(maxsize=256)  # Every path asks again.
def code(node: cst.CSTNode) -> str:
    """The node's text on one line, for messages."""
    if type(node) is cst.Name and not node.lpar:
        return node.value
    return " ".join(_BREAK.sub("", cst.Module([]).code_for_node(node)).split())


@functools.lru_cache(maxsize=256)
def names_in(node: cst.CSTNode) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.value for part in walk(node) if type(part) is cst.Name))


def last_name(node: cst.CSTNode) -> str:
    """`raises` for `pytest.raises(ValueError)`; empty if the expression is no dotted name or call of one."""
    if type(node) is cst.Call:
        node = node.func
    return node.attr.value if type(node) is cst.Attribute else node.value if type(node) is cst.Name else ""


@functools.lru_cache(maxsize=256)
def assigned_names(block: cst.CSTNode) -> dict[str, str]:
    """The names that the statements assign, each marked "augmented" if only `+=` and the like do so."""
    names: dict[str, str] = {}
    stack = [block]
    while stack:
        node = stack.pop()
        kind = type(node)
        targets: list[cst.CSTNode] = []
        if isinstance(node, cst.Assign):
            targets += [target.target for target in node.targets]
        elif kind in (cst.AnnAssign, cst.AugAssign, cst.For):
            targets.append(getattr(node, "target", node))
        for target in targets:
            if type(target) is cst.Name and not (kind is cst.AugAssign and target.value in names):
                names[target.value] = "augmented" if kind is cst.AugAssign else "assigned"
            elif isinstance(target, cst.Tuple | cst.List):
                targets += [element.value for element in target.elements]
        if kind is not cst.FunctionDef and kind is not cst.ClassDef:
            for field in ("body", "orelse", "finalbody", "handlers", "cases"):
                below = getattr(node, field, None) or ()
                stack += below if isinstance(below, tuple | list) else [below]
    return names


def quote(node: cst.CSTNode, otherwise: str = "this value") -> str:
    """The node's text in backticks, if it is short enough for a message."""
    text = code(node)
    return f"`{text}`" if len(text) <= MAX_QUOTED and not set(text) & set(";#`") else otherwise


@functools.lru_cache(maxsize=256)
def grown_lists(node: cst.CSTNode) -> set[str]:
    """The names on which the code calls `append`, `extend` or `insert`."""
    methods = (
        each for each in walk(node) if type(each) is cst.Attribute and each.attr.value in ("append", "extend", "insert")
    )
    return {method.value.value for method in methods if type(method.value) is cst.Name}
