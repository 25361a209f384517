"""The project's other files, parsed once and kept for the next file that imports them."""

from __future__ import annotations

import stat
import tokenize
from pathlib import Path
from typing import NamedTuple

from pallas_lint.syntax.bindings import Bindings
from pallas_lint.syntax.limits import MAX_FILE_CHARACTERS, NotAnalysed
from pallas_lint.syntax.source import Source

KEPT_LINES = 24_000


class Neighbour(NamedTuple):
    source: Source
    bindings: Bindings


_kept: dict[tuple[Path, int, int], Neighbour] = {}  # The most recently used come last.


def load(path: Path) -> Neighbour | None:
    """None if it is no Python file that can be read: what it defines is then unknown."""
    try:
        status = path.stat()
        if path.suffix != ".py" or not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_CHARACTERS:
            return None
        key = path, status.st_mtime_ns, status.st_size
        found = _kept.pop(key, None)
        if found is None:
            with tokenize.open(path) as file:
                source = Source(file.read(), path)
            found = Neighbour(source, Bindings(source))
    except (OSError, ValueError, SyntaxError, NotAnalysed):
        return None
    _kept[key] = found
    return found


def trim() -> None:
    """Forget the files that were used longest ago. Call it only between checks."""
    lines = sum(len(neighbour.source.lines) for neighbour in _kept.values())
    while lines > KEPT_LINES:
        lines -= len(_kept.pop(next(iter(_kept))).source.lines)
