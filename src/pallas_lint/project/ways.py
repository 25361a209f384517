"""The names in each file that lead to a kernel, followed through imports and re-exports.

A *way* is the words that code must hold to get there: `("attention",)` for a function that the file defines or imports,
`("ops", "attention")` for one in a module. Words are all that is compared, so a way may turn out to lead nowhere.
"""

from __future__ import annotations

import bisect
import functools
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk, index, outlines
from pallas_lint.project.cache.blocks import blocks_of
from pallas_lint.project.imports import module_from, submodule
from pallas_lint.project.snapshots import costly_query, forget_with_the_project, query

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


@query
def _edges_of(folder: Path, module: str, level: int, member: str | None, name: str | None) -> list[Edge]:
    """Of one imported name, in a file in this folder."""
    found = module_from(folder, module, level)
    edges: list[tuple[Path | None, str | None, str]] = []
    if member is None:
        top, last = module.partition(".")[0], module.rpartition(".")[2]
        edges = [
            (found, None, name or last),
            (None if name or top == module else module_from(folder, top, 0), None, top),
        ]
    elif found and name:
        edges = [(found, member, name), (None if member == "*" else submodule(found, member), None, name)]
    return [Edge(path, part, bound) for path, part, bound in edges if path and path.name.endswith(".py")]


def _is_of_the_project(imported: outlines.Imported) -> bool:
    top = "" if imported.level else imported.module.partition(".")[0]
    return top not in sys.stdlib_module_names and (top != "jax" or ".pallas.ops" in imported.module)


@functools.lru_cache(maxsize=4096)
def _imports_in(statements: str) -> tuple[outlines.Imported, ...]:
    return tuple(filter(_is_of_the_project, outlines.imports_in(statements)))


forget_with_the_project(_imports_in.cache_clear)


def _edges_in(statements: str, file: Path) -> tuple[Edge, ...]:
    folder = disk.real_folder(file)
    edges = (edge for imported in _imports_in(statements) for edge in _edges_of(folder, *imported))
    return tuple(dict.fromkeys(edge for edge in edges if edge.file != file))


@query
def _edges(file: Path) -> tuple[Edge, ...]:
    return _edges_in(outlines.import_statements(disk.source(file) or ""), file)


def _imported(edges: Iterable[Edge], ways: Ways) -> Iterator[Way]:
    """What a file's ways become in another, through these imports of it."""
    for _, member, name in edges:
        if member is None:
            yield from ((name, *way) for way in ways)
        elif member == "*":
            yield from ways
        else:
            start, end = (bisect.bisect_left(ways, (word,)) for word in (member, member + " "))
            yield from ((name, *way[1:]) for way in ways[start:end])


def _fewest(ways: set[Way]) -> Ways:
    """In order. Past the limit, the shortest."""
    return tuple(sorted(ways if len(ways) <= MAX_WAYS else sorted(sorted(ways), key=len)[:MAX_WAYS]))


def _closed(ways: Iterable[Way], blocks: list[outlines.Block]) -> set[Way]:
    """With the file's own definitions that use them."""
    found: set[Way] = set()
    new = set(ways)
    while new:
        found |= new
        by_end: dict[str, list[Way]] = {}
        for way in new:
            by_end.setdefault(way[-1], []).append(way)
        ends = set(by_end)
        near = [(name, frozenset(words)) for name, words, _ in blocks if name and not ends.isdisjoint(words)]
        new = {(name,) for name, words in near if any(_holds_any(words, by_end[end]) for end in ends & words)}
        new -= found
    return found


def _holds_any(words: frozenset[str], ways: list[Way]) -> bool:
    return any(map(words.issuperset, ways))


def _reach_of(text: str, file: Path, edges: tuple[Edge, ...], hops: int) -> Leads:
    below = {edge.file: _reach(edge.file, hops - 1) for edge in edges} if hops else {}
    used = [edge for edge in edges if hops and any(_imported([edge], below[edge.file].ways))]
    if not used and not outlines.may_launch(text):
        return Leads((), ())
    blocks = blocks_of(file, text)
    own = [(block.name,) for block in blocks if block.name and block.launches]
    homes = {home for edge in used for home in below[edge.file].homes} | ({file} if own else set())
    imported = (way for edge in used for way in _imported([edge], below[edge.file].ways))
    return Leads(_fewest(_closed([*own, *imported], blocks)), tuple(sorted(homes)))


@query
def _reach(file: Path, hops: int) -> Leads:
    return _reach_of(disk.source(file) or "", file, _edges(file), hops)


def to_launches(text: str, path: Path) -> Leads:
    """The ways from this text to a launch, its own or another file's."""
    file = disk.real_path(path)
    reach = _reach_of(text, file, _edges_in(outlines.import_statements(text), file), MAX_HOPS)
    return reach._replace(homes=tuple(home for home in reach.homes if home != file))


@query
def _edges_by_file(importer: Path, statements: str) -> dict[Path, list[Edge]]:
    found: dict[Path, list[Edge]] = {}
    for edge in _edges_in(statements, importer):
        found.setdefault(edge.file, []).append(edge)
    return found


@query
def _importers(file: Path, root: Path, only: str | None, exclude: str) -> dict[Path, list[Edge]]:
    """The other files that import it, each with those imports."""
    named = index.may_import(file, index.Project(root, only, exclude))
    return {path: edges for path, statements in named if (edges := _edges_by_file(path, statements).get(file))}


class Callers(NamedTuple):
    nearest: tuple[tuple[Path, Ways], ...]  # Tests first, each with the ways that it imports.
    total: int


@costly_query
def to_names(file: Path, names: str, exclude: str, most: int) -> Callers:
    """The other files with ways to these of a file's names, which spaces separate."""
    project = index.project_of(file.parent, exclude)
    imported: dict[Path, list[Way]] = {}  # No sets, which take many times the memory.
    offered: dict[Path, list[Iterator[Way]]] = {}  # To each importer, by the files that it imports. Most stay unread.
    passed_on: dict[Path, list[Way]] = {}

    def offer(path: Path, every: set[Way]) -> Iterable[Path]:
        ways = _fewest(every.difference(passed_on.get(path, ())))
        passed_on[path] = list(every)
        for importer, edges in (importers := _importers(path, *project)).items():
            offered.setdefault(importer, []).append(_imported(edges, ways))
        return importers

    due = set(offer(file, {(name,) for name in names.split()}))
    for hop in range(1, MAX_HOPS + 1):
        now, due = sorted(due - {file}, key=lambda path: path.parts), set()
        unread = set(now)
        for path in now:
            unread.remove(path)
            if new := set().union(*offered.pop(path, ())).difference(imported.get(path, ())):
                imported.setdefault(path, []).extend(new)
                if any(hop < MAX_HOPS or each in unread for each in _importers(path, *project)):
                    due.update(offer(path, _closed(imported[path], blocks_of(path, disk.source(path) or ""))))
    nearest = sorted(imported, key=lambda path: not is_test(path))[:most]
    return Callers(tuple((path, _fewest(set(imported[path]))) for path in nearest), len(imported))
