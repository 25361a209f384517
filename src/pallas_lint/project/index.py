"""Which of a project's files import a module."""

from __future__ import annotations

import functools
import itertools
import json
import os
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk
from pallas_lint.project.imports import project_root
from pallas_lint.project.outlines import import_statements
from pallas_lint.project.patterns import Patterns
from pallas_lint.project.snapshots import forget_with_the_project, query, unsaved
from pallas_lint.project.walking import walk
from pallas_lint.syntax.limits import MAX_FILE_CHARACTERS
from pallas_lint.syntax.prose import WORD

MAX_FILES = 50_000
_BESIDE_A_PACKAGE = ("tests", "test", "benchmarks", "examples", "scripts")

Importer = tuple[Path, str]  # A file and its import statements.

# By path, with the time and size of the file as it was read. An editor asks again at every key.
_read_before: dict[str, tuple[tuple[int, int], str]] = {}
forget_with_the_project(_read_before.clear)


class Project(NamedTuple):
    """Where callers are searched. With `only`, of the root's folders just that and the usual ones are seen."""

    root: Path
    only: str | None
    exclude: str  # As JSON.


def _statements(entry: os.DirEntry[str]) -> str:
    try:
        status = entry.stat()
        stamp = status.st_mtime_ns, status.st_size
        if _read_before.get(entry.path, (None,))[0] != stamp:
            with open(entry.path, encoding="utf-8", errors="replace") as file:
                text = file.read() if status.st_size <= MAX_FILE_CHARACTERS else ""
            _read_before[entry.path] = stamp, import_statements(text)
    except OSError:
        return ""
    return _read_before[entry.path][1]


@query
def _all_imports(root: Path, only: str | None, exclude: str) -> dict[str, str]:
    """The import statements of each file."""
    patterns = [Patterns.from_settings(folder, lines) for folder, lines in json.loads(exclude)]

    def is_excluded(path: str, is_folder: bool) -> bool:
        if is_folder and only is not None and os.path.dirname(path) == str(root):
            return os.path.basename(path) not in (only, *_BESIDE_A_PACKAGE)
        return any(each.verdict(path, is_folder) for each in patterns)

    entries = itertools.islice(walk(str(root), (".py",), is_excluded, lambda *_: None), MAX_FILES + 1)
    found = {entry.path: _statements(entry) for entry in entries}
    return found | {path: import_statements(text) for path, text in unsaved().items() if path in found}


@functools.lru_cache(maxsize=4096)
def _words(statements: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(WORD.findall(statements) + ["."] * (". import" in statements)))


forget_with_the_project(_words.cache_clear)


@query
def _by_word(root: Path, only: str | None, exclude: str) -> dict[str, list[Importer]]:
    """The files whose imports hold each word. Those that import from a package by dots alone are under a dot."""
    found: dict[str, list[Importer]] = {}
    for name, statements in _all_imports(root, only, exclude).items():
        importer = Path(name), statements
        for word in _words(statements):
            found.setdefault(word, []).append(importer)
    return found


@query
def project_of(folder: Path, exclude: str) -> Project:
    """A file outside any project may lie in a home folder, so only its own package and what is beside that count."""
    if root := project_root(folder):
        return Project(root, None, exclude)
    packages = list(itertools.takewhile(lambda each: disk.is_file(each / "__init__.py"), (folder, *folder.parents)))
    return Project(packages[-1].parent, packages[-1].name, exclude) if packages else Project(folder, "", exclude)


@query
def is_too_large(file: Path, exclude: str) -> bool:
    """Whether the project has more files than are searched."""
    return len(_all_imports(*project_of(file.parent, exclude))) > MAX_FILES


def may_import(file: Path, project: Project) -> list[Importer]:
    """The files whose imports name the module, or reach it by dots."""
    by_word = _by_word(*project)
    if file.name != "__init__.py":
        return by_word.get(file.stem, [])
    inside = os.path.join(file.parent, "")
    return [
        *by_word.get(file.parent.name, ()),
        *(each for each in by_word.get(".", ()) if str(each[0]).startswith(inside)),
    ]
