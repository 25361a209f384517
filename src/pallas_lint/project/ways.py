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


class Reach(NamedTuple):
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


_blocks = disk.remembered(outlines.blocks_in)


def _imported(edges: Iterable[Edge], ways_in: Callable[[Path], Ways]) -> Iterator[Way]:
    for file, member, name in edges:
        for way in ways_in(file):
            if member is None:
                yield (name, *way)
            elif member in ("*", way[0]):
                yield way if member == "*" else (name, *way[1:])


def _closed(ways: Iterable[Way], blocks: list[outlines.Block]) -> Ways:
    """With the file's own definitions that use them."""
    found = dict.fromkeys(ways)
    queue = list(found)
    for way in queue:
        for block in blocks:
            if block.name and way[-1] in block.words and block.words.issuperset(way) and (block.name,) not in found:
                found[block.name,] = None
                queue.append((block.name,))
    return tuple(sorted(found, key=lambda way: (len(way), way))[:MAX_WAYS])


def _reach_of(text: str, file: Path, edges: tuple[Edge, ...], hops: int) -> Reach:
    below = {edge.file: _reach(edge.file, hops - 1) for edge in edges} if hops else {}
    used = [edge for edge in edges if hops and any(_imported([edge], lambda path: below[path].ways))]
    if not used and not outlines.may_launch(text):
        return Reach((), ())
    blocks = _blocks(file, text)
    own = [(block.name,) for block in blocks if block.name and block.launches]
    homes = {home for edge in used for home in below[edge.file].homes} | ({file} if own else set())
    return Reach(_closed([*own, *_imported(used, lambda path: below[path].ways)], blocks), tuple(sorted(homes)))


@query
def _reach(file: Path, hops: int) -> Reach:
    return _reach_of(disk.source(file) or "", file, _edges(file), hops)


def to_launches(text: str, path: Path) -> Reach:
    """The ways from this text to a launch, its own or another file's."""
    file = disk.real_path(path)
    reach = _reach_of(text, file, _edges_in(text, file), MAX_HOPS)
    return reach._replace(homes=tuple(home for home in reach.homes if home != file))


@query
def to_names(file: Path, names: str, exclude: str) -> tuple[tuple[Path, Ways], ...]:
    """The other files with ways to these of a file's names, which spaces separate. The nearest come first."""
    found: dict[Path, Ways] = {file: tuple((name,) for name in names.split())}
    changed = [file]
    for _ in range(MAX_HOPS):
        importers = sorted({each for path in changed for each in index.may_import(path, file, exclude)} - {file})
        changed = []
        for importer in importers:
            ways = list(_imported(_edges(importer), lambda path: found.get(path, ())))
            closed = _closed(ways, _blocks(importer, disk.source(importer) or "")) if ways else ()
            if closed != found.get(importer, ()):
                found[importer] = closed
                changed += [importer]
    return tuple((path, ways) for path, ways in found.items() if path != file)
