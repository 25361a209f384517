"""The project's other files, parsed once and kept for the next file that imports them."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk, snapshots
from pallas_lint.syntax.collector import collect_all, collect_young, is_memory_short
from pallas_lint.syntax.globals import Globals
from pallas_lint.syntax.limits import NotAnalysed
from pallas_lint.syntax.source import Source

KEPT_LINES = 30_000


class Neighbour(NamedTuple):
    source: Source
    globals: Globals


# Each with the text that it was made from. The most recently used come last.
_kept: dict[Path, tuple[str, Neighbour]] = {}
_in_use: set[Path] = set()
snapshots.forget_with_the_project(_kept.clear)


def load(path: Path) -> Neighbour | None:
    """None if it is no Python file that can be read: what it defines is then unknown."""
    text = disk.source(path) if path.suffix == ".py" else None
    if text is None:
        return None
    _in_use.add(path)
    before, found = _kept.pop(path, (None, None))
    if found is None or text != before:
        _drop_trees()  # Not as soon as a file is read, since a caller's is about to be searched for patches.
        collect_young()
        make_room()
        try:
            source = Source(text, path)
        except (SyntaxError, NotAnalysed):
            return None
        if found:
            source.take_trees(found.source)
        found = Neighbour(source, Globals(source))
    _kept[path] = text, found
    return found


def _lines() -> int:
    return sum(len(neighbour.source.offsets) for _, neighbour in _kept.values())


def _drop_trees() -> None:
    for _, neighbour in _kept.values():
        neighbour.source.drop_tree()


def make_room() -> None:
    """If memory is short, only the files that the present check uses stay."""
    if is_memory_short():
        for path in _kept.keys() - _in_use:
            del _kept[path]
        collect_all()


def trim() -> None:
    """Forget the files that were used longest ago. Call it only between checks."""
    _in_use.clear()
    lines = _lines()
    while lines > KEPT_LINES:
        lines -= len(_kept.pop(next(iter(_kept)))[1].source.offsets)
    _drop_trees()
