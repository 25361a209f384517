"""What a caller replaces while it runs, as with `mock.patch`. The source no longer says what those names stand for."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from pallas_lint.syntax.call_graph import call_graph_of
from pallas_lint.syntax.source import Chunk, Source

_FIXTURES = frozenset({"monkeypatch", "mocker"})
_PATCHERS = _FIXTURES | {"patch", "setattr", "delattr", "flagsaver"}
_ENVIRONMENT = "environ"  # No variable of it is known anyway.


def _last_name(node: ast.expr | None) -> str | None:
    """Of a dotted path, in code or in a string."""
    match node:
        case ast.Constant(value=str(path)) | ast.JoinedStr(values=[*_, ast.Constant(value=str(path))]):
            return path.rpartition(".")[2] if type(node) is ast.Constant or "." in path else None
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name
    return None


def _written_name(node: ast.expr | None) -> str | None:
    return _last_name(node) if isinstance(node, ast.Constant | ast.JoinedStr) else None


def _replaced_by(call: ast.Call, helpers: set[str]) -> Iterator[str | None]:
    """None for a name that cannot be read."""
    first, second, *_ = *call.args, None, None
    owner = _last_name(call.func.value) if isinstance(call.func, ast.Attribute) else None
    match owner, _last_name(call.func):
        case "patch", "object":
            yield _written_name(second)
        case "patch", "multiple":
            yield from (keyword.arg for keyword in call.keywords)
        case ("patch", "dict") | (_, "setitem" | "delitem"):
            yield _last_name(first)
        case _, "patch":
            yield _written_name(first)
        case _, "setattr" | "delattr":
            yield _written_name(first) or _written_name(second)
        case _, name if name not in helpers:
            handed = [*call.args, *(keyword.value for keyword in call.keywords)]
            yield from (None for each in handed if isinstance(each, ast.Name) and each.id in _FIXTURES)


def _replaced_in(source: Source, chunk: Chunk) -> set[str | None]:
    helpers = {name for each in call_graph_of(source).callees(chunk) for name in each.names}
    heads = getattr(chunk.statements[0], "decorator_list", []) if chunk.members else chunk.statements
    calls = (node for head in heads for node in ast.walk(head) if isinstance(node, ast.Call))
    return {name for call in calls for name in _replaced_by(call, helpers)}


def _assigned_in_modules(source: Source) -> set[str]:
    imported = {binding.name for binding in source.scopes.top_level if binding.imported} - {"os", "sys"}
    assigned = (node for node, _ in source.scopes.uses.assigned_attributes)
    return {node.attr for node in assigned if ast.unparse(node).partition(".")[0] in imported}


def patched_names(source: Source, chunks: Iterable[Chunk]) -> frozenset[str] | None:
    """The last part of each name that this code, or what it calls in its file, replaces. None if any name may be."""
    patching = (each for each in call_graph_of(source).with_callees(chunks) if not _PATCHERS.isdisjoint(each.words))
    names = {name for each in patching for name in source.derived(_replaced_in, each)} - {_ENVIRONMENT}
    return None if None in names else frozenset(filter(None, names)) | source.derived(_assigned_in_modules)
