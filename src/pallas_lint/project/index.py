"""Which of a project's files import a module."""

from __future__ import annotations

import itertools
import json
import os
from pathlib import Path

from pallas_lint.project import disk
from pallas_lint.project.imports import project_root
from pallas_lint.project.outlines import import_statements
from pallas_lint.project.patterns import Patterns
from pallas_lint.project.snapshots import query, unsaved
from pallas_lint.project.walking import walk
from pallas_lint.syntax.limits import MAX_FILE_CHARACTERS

MAX_FILES = 50_000
_BESIDE_A_PACKAGE = ("tests", "test", "benchmarks", "examples", "scripts")

# By path, with the time and size of the file as it was read. An editor asks again at every key.
_read_before: dict[str, tuple[tuple[int, int], str]] = {}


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
    """The import statements of each file. With `only`, of the root's folders just that and the usual ones are seen."""
    patterns = [Patterns.from_settings(folder, lines) for folder, lines in json.loads(exclude)]

    def is_excluded(path: str, is_folder: bool) -> bool:
        if is_folder and only is not None and os.path.dirname(path) == str(root):
            return os.path.basename(path) not in (only, *_BESIDE_A_PACKAGE)
        return any(each.verdict(path, is_folder) for each in patterns)

    entries = itertools.islice(walk(str(root), (".py",), is_excluded, lambda *_: None), MAX_FILES + 1)
    found = {entry.path: _statements(entry) for entry in entries}
    return found | {path: import_statements(text) for path, text in unsaved().items() if path in found}


def _of_project(file: Path, exclude: str) -> dict[str, str]:
    """A file outside any project may lie in a home folder, so only its own package and what is beside that count."""
    if root := project_root(file.parent):
        return _all_imports(root, None, exclude)
    packages = list(itertools.takewhile(lambda folder: disk.is_file(folder / "__init__.py"), file.parents))
    return (
        _all_imports(packages[-1].parent, packages[-1].name, exclude)
        if packages
        else _all_imports(file.parent, "", exclude)
    )


@query
def is_too_large(file: Path, exclude: str) -> bool:
    """Whether the project has more files than are searched."""
    return len(_of_project(file, exclude)) > MAX_FILES


@query
def may_import(file: Path, home: Path, exclude: str) -> tuple[Path, ...]:
    """The files of `home`'s project whose imports name the module, or reach it by dots. `exclude` is JSON."""
    is_package = file.name == "__init__.py"
    name, inside = file.parent.name if is_package else file.stem, os.path.join(file.parent, "")
    return tuple(
        Path(path)
        for path, statements in _of_project(home, exclude).items()
        if name in statements or (is_package and ". import" in statements and path.startswith(inside))
    )
