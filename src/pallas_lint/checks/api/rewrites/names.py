"""Putting one name in the place of another, in an attribute or an import."""

from __future__ import annotations

from dataclasses import dataclass

import libcst as cst

from pallas_lint.data import api
from pallas_lint.settings import Version
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.walk import code
from pallas_lint.versions.events import ApiName
from pallas_lint.versions.paths import EXPERIMENTAL_ROOT, STABLE_ROOT, full_path, is_missing


@dataclass(frozen=True)
class Renaming:
    """`path` takes the place of the event's path and of `absorbed` further parts."""

    path: str
    absorbed: int = 0

    @property
    def shown(self) -> str:
        short = shorten(self.path)
        return self.path if api.kind(short) in ("module", "opaque") else short


def renaming_to(symbol: str, event: ApiName, version: Version) -> Renaming:
    return Renaming(full_path(symbol, event.path, version))


def successor_of(event: ApiName, version: Version) -> Renaming | None:
    """The drop-in replacement. For a member of a renamed enum it may be somewhere else."""
    if event.rest and api.kind(event.symbol) == "enum":
        member = api.successor(f"{event.symbol}.{event.rest[0]}", version)
        if member and isinstance(event.node, cst.Attribute):
            return Renaming(full_path(member, event.path, version), 1)
    symbol = api.successor(event.symbol, version)
    return renaming_to(symbol, event, version) if symbol else None


def experimental_twin(event: ApiName, version: Version) -> Renaming | None:
    """The same thing below `jax.experimental.pallas`, for a path below `jax.pallas`."""
    path = EXPERIMENTAL_ROOT + event.path.removeprefix(STABLE_ROOT)
    return Renaming(path) if event.path.startswith(STABLE_ROOT) and not is_missing(path, version) else None


def rename(edit: Editor, event: ApiName, new: Renaming) -> None:
    """An import keeps its local name, so that no use has to change."""
    node, parent = event.node, edit.source.parent(event.node)
    whole = ".".join([new.path, *event.rest[new.absorbed :]])
    if isinstance(node, cst.ImportAlias):
        if isinstance(parent, cst.ImportFrom):
            _rename_imported(edit, node, parent, whole)
        elif node.asname:
            edit.replace(node.name, whole)
    elif isinstance(parent, cst.ImportFrom):
        edit.replace(node, whole)
    elif isinstance(node, cst.Attribute):
        _rename_attribute(edit, event, node, new)


def _rename_attribute(edit: Editor, event: ApiName, node: cst.Attribute, new: Renaming) -> None:
    owner, _, leaf = new.path.rpartition(".")
    if not new.absorbed and owner == event.path.rpartition(".")[0]:
        edit.replace(node.attr, leaf)
    elif shorten(new.path) != event.symbol:  # Otherwise only the import can be mended.
        outer = edit.source.parent(node) if new.absorbed else node
        edit.replace(outer or node, edit.name(shorten(new.path), node))


def _rename_imported(edit: Editor, alias: cst.ImportAlias, statement: cst.ImportFrom, path: str) -> None:
    package, _, leaf = path.rpartition(".")
    local = code(alias.asname.name if alias.asname else alias.name)
    text = leaf if local == leaf else f"{leaf} as {local}"
    if statement.module is None or isinstance(statement.names, cst.ImportStar):
        return
    if package == code(statement.module):
        edit.replace(alias, text)
    elif len(statement.names) == 1:
        edit.replace(statement.module, package)
        edit.replace(alias, text)
    else:
        edit.remove(alias)
        edit.insert_after(statement, f"from {package} import {text}")
