"""Every look at the machine that a check takes: folders, files and environment variables.

Each is a query (see `snapshots`), so the cache knows what a result depended on and an editor's unsaved text is seen.
"""

from __future__ import annotations

import functools
import io
import json
import os
import stat
import sys
import tokenize
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pallas_lint.project.snapshots import forget_with_the_project, query, unsaved
from pallas_lint.syntax.limits import MAX_FILE_CHARACTERS

T = TypeVar("T")


@query
def names(folder: Path) -> tuple[str, ...]:
    """What a folder holds, in order. Nothing if it cannot be listed."""
    try:
        found = set(os.listdir(folder))
    except (OSError, ValueError):
        return ()
    if texts := unsaved():
        real = os.path.realpath(folder)
        found.update(name for parent, name in map(os.path.split, texts) if parent == real)
    return tuple(sorted(found))


@query
def is_file(path: Path) -> bool:
    return os.path.isfile(path) or _unsaved_text(path) is not None


@query
def is_folder(path: Path) -> bool:
    return os.path.isdir(path)


@query
def real_path(path: Path) -> Path:
    """Absolute, and with links followed."""
    return Path(os.path.realpath(path))


@query
def real_folder(file: Path) -> Path:
    return real_path(file).parent


@query
def source(file: Path) -> str | None:
    """The text of a Python file. None if it cannot be read or decoded, or is too long to be checked."""
    if (text := _unsaved_text(file)) is not None:
        return text.removeprefix("\ufeff")
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_CHARACTERS:
            return None
        with tokenize.open(file) as stream:
            return stream.read()
    except (OSError, ValueError, SyntaxError, LookupError):
        return None


def _unsaved_text(path: Path) -> str | None:
    texts = unsaved()
    return texts.get(os.path.realpath(path)) if texts else None


@query
def content(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if file.is_file() else None
    except (OSError, ValueError):
        return None


@query
def variable(name: str) -> str:
    return os.environ.get(name, "")


@query
def import_path() -> tuple[Path, ...]:
    """The folders from which pallas-lint's own Python imports."""
    return tuple(Path(entry) for entry in sys.path if entry)


def remembered(derive: Callable[[str], T]) -> Callable[[Path, str], T]:
    """Keep what a pure function made of each file's latest text, so that editing a file leaves nothing behind."""
    latest: dict[Path, tuple[str, T]] = {}
    forget_with_the_project(latest.clear)

    def recall(file: Path, text: str) -> T:
        if file not in latest or latest[file][0] != text:
            latest[file] = text, derive(text)
        return latest[file][1]

    return recall


def parsed(file: Path, parse: Callable[[str], T]) -> T | None:
    """What a pure function makes of a file's text. None if the file cannot be read, or `parse` raises ValueError."""
    result: T | None = None if (data := content(file)) is None else _parsed(data, parse)
    return result


@functools.lru_cache(maxsize=256)
def _parsed(data: bytes, parse: Callable[[str], Any]) -> Any:
    """The data is UTF-8, or the UTF-16 that PowerShell's `>` writes."""
    try:
        return parse(io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read())
    except (ValueError, RecursionError):
        return None
