"""The names in each file that lead to a kernel, followed through imports and re-exports.

A *way* is the words that code must hold to get there: `("attention",)` for a function that the file defines or imports,
`("ops", "attention")` for one in a module. Words are all that is compared, so a way may turn out to lead nowhere.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk, index, outlines
from pallas_lint.project.cache.blocks import blocks_of
from pallas_lint.project.imports import find_module, locate
from pallas_lint.project.snapshots import query

MAX_HOPS = 4  # Imports between a caller and a kernel's file.
MAX_WAYS = 1000  # For one file.

Way = tuple[str, ...]
Ways = tuple[Way, ...]


class Edge(NamedTuple):
    """An import of a file of the project: of one `member` of it, or if that is None, of the module."""

    file: Path
    member: str | None
    name: str


class Leads(NamedTuple):
    ways: Ways
    homes: tuple[Path, ...]  # The other files whose launches they lead to.


def is_test(file: Path) -> bool:
    return file.name.startswith(("test_", "conftest.")) or file.stem.endswith("_test")


def _edges_of(file: Path, imported: outlines.Imported) -> Iterator[tuple[Path | None, str | None, str]]:
    module, level, member, name = imported
    found = find_module(file, module, level)
    if member is None:
        top, last = module.partition(".")[0], module.rpartition(".")[2]
        yield found, None, name or last
        yield None if name or top == module else find_module(file, top), None, top
    elif found and name:
        folder = found.parent if found.name == "__init__.py" else found
        yield found, member, name
        yield None if folder.suffix == ".py" or member == "*" else locate(folder / member), None, name


def _edges_in(text: str, file: Path) -> tuple[Edge, ...]:
    found = []
    for imported in outlines.imports_in(outlines.import_statements(text)):
        top = "" if imported.level else imported.module.partition(".")[0]
        if top not in sys.stdlib_module_names and (top != "jax" or ".pallas.ops" in imported.module):
            edges = _edges_of(file, imported)
            found += [
                Edge(path, member, name)
                for path, member, name in edges
                if path and path.suffix == ".py" and path != file
            ]
    return tuple(dict.fromkeys(found))


@query
def _edges(file: Path) -> tuple[Edge, ...]:
    return _edges_in(disk.source(file) or "", file)


def _imported(edges: Iterable[Edge], ways_in: Callable[[Path], Ways]) -> Iterator[Way]:
    for file, member, name in edges:
        for way in ways_in(file):
            if member is None:
                yield (name, *way)
            elif member in ("*", way[0]):
                yield way if member == "*" else (name, *way[1:])


def _closed(ways: Iterable[Way], blocks: list[outlines.Block]) -> Ways:
    """With the file's own definitions that use them."""
    found: set[Way] = set()
    new = set(ways)
    while new:
        found |= new
        by_end: dict[str, list[Way]] = {}
        for way in new:
            by_end.setdefault(way[-1], []).append(way)
        ends = set(by_end)
        new = {(name,) for name, words, _ in blocks if name for end in ends & words if _holds_any(words, by_end[end])}
        new -= found
    return tuple(sorted(sorted(found), key=len)[:MAX_WAYS])


def _holds_any(words: frozenset[str], ways: list[Way]) -> bool:
    return any(map(words.issuperset, ways))


def _reach_of(text: str, file: Path, edges: tuple[Edge, ...], hops: int) -> Leads:
    below = {edge.file: _reach(edge.file, hops - 1) for edge in edges} if hops else {}
    used = [edge for edge in edges if hops and any(_imported([edge], lambda path: below[path].ways))]
    if not used and not outlines.may_launch(text):
        return Leads((), ())
    blocks = blocks_of(file, text)
    own = [(block.name,) for block in blocks if block.name and block.launches]
    homes = {home for edge in used for home in below[edge.file].homes} | ({file} if own else set())
    return Leads(_closed([*own, *_imported(used, lambda path: below[path].ways)], blocks), tuple(sorted(homes)))


@query
def _reach(file: Path, hops: int) -> Leads:
    return _reach_of(disk.source(file) or "", file, _edges(file), hops)


def to_launches(text: str, path: Path) -> Leads:
    """The ways from this text to a launch, its own or another file's."""
    file = disk.real_path(path)
    reach = _reach_of(text, file, _edges_in(text, file), MAX_HOPS)
    return reach._replace(homes=tuple(home for home in reach.homes if home != file))


@query
def _importers(file: Path, root: Path, only: str | None, exclude: str) -> tuple[Path, ...]:
    named = index.may_import(file, index.Project(root, only, exclude))
    return tuple(each for each in named if file in _edges_by_file(each))


@query
def _edges_by_file(file: Path) -> dict[Path, list[Edge]]:
    found: dict[Path, list[Edge]] = {}
    for edge in _edges(file):
        found.setdefault(edge.file, []).append(edge)
    return found


@query
def to_names(file: Path, names: str, exclude: str) -> tuple[tuple[Path, Ways], ...]:
    """The other files with ways to these of a file's names, which spaces separate. The nearest come first."""
    found: dict[Path, Ways] = {file: tuple((name,) for name in names.split())}
    changed, project = [file], index.project_of(file.parent, exclude)
    for _ in range(MAX_HOPS):
        importers = sorted({each for path in changed for each in _importers(path, *project)} - {file})
        changed = []
        for importer in importers:
            edges = _edges_by_file(importer)
            ways = list(_imported((edge for path in edges if path in found for edge in edges[path]), found.__getitem__))
            closed = _closed(ways, blocks_of(importer, disk.source(importer) or "")) if ways else ()
            if closed != found.get(importer, ()):
                found[importer] = closed
                changed += [importer]
    return tuple((path, ways) for path, ways in found.items() if path != file)
