"""Walking a folder's source files, as git and the settings see it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from pallas_lint.project.gitignore import Ignores

_NEVER_ENTERED = frozenset(
    {".bzr", ".eggs", ".git", ".hg", ".ipynb_checkpoints", ".nox", ".svn", ".tox", "__pycache__", "node_modules"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


def walk(
    root: str,
    suffixes: tuple[str, ...],
    is_excluded: Callable[[str, bool], bool],
    on_error: Callable[[str, OSError], object],
) -> Iterator[os.DirEntry[str]]:
    """`is_excluded` gets an absolute path, and whether that is a folder."""
    stack = [(root, Ignores.above(os.path.abspath(root)))]
    while stack:
        name, ignores = stack.pop()
        try:
            with os.scandir(name) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            on_error(name, error)
            continue
        names = {entry.name for entry in entries}
        if name != root and names & _ENVIRONMENT_MARKS:
            continue
        folder = os.path.abspath(name)
        ignores = ignores.inside(folder, names)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if not (entry.name not in _NEVER_ENTERED if is_folder else _is_source(entry, suffixes)):
                continue
            path = os.path.join(folder, entry.name)
            if ignores.covers(path, is_folder) or is_excluded(path, is_folder):
                continue
            if is_folder:
                stack.append((entry.path, ignores))
            else:
                yield entry


def _is_source(entry: os.DirEntry[str], suffixes: tuple[str, ...]) -> bool:
    """Emacs leaves `.#name.py` and macOS `._name.py` beside a file. A broken link is kept, to be reported."""
    if not entry.name.endswith(suffixes) or entry.name.startswith((".#", "._")):
        return False
    return entry.is_file(follow_symlinks=False) or os.path.isfile(entry.path) or not os.path.exists(entry.path)
