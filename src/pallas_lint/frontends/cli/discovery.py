"""From the paths on the command line to the files to check."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

from pallas_lint.frontends.cli.gitignore import Ignores
from pallas_lint.frontends.config.patterns import Patterns
from pallas_lint.frontends.config.resolver import Resolver

_SUFFIXES = (".py", ".ipynb")
_NEVER_ENTERED = frozenset(
    {".bzr", ".eggs", ".git", ".hg", ".ipynb_checkpoints", ".nox", ".svn", ".tox", "__pycache__", "node_modules"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


class Discovery:
    """Collects in `errors` what could not be read, and in `excluded` the named paths that the settings exclude."""

    def __init__(self, resolver: Resolver, exclude: Patterns | None) -> None:
        self._resolver = resolver
        self._exclude = exclude
        self.errors: list[str] = []
        self.excluded: list[str] = []

    def files(self, paths: Iterable[str]) -> list[str]:
        """Each file once, spelt and ordered as flake8 does."""
        found: dict[str, str] = {}
        for name in paths:
            if not os.path.exists(name):
                self.errors.append(f"{name}: no such file or folder")
            elif self.admits(name):
                names = self._walk(name) if os.path.isdir(name) else [name]
                for each in names:
                    found.setdefault(os.path.abspath(each), each)
        return sorted(found.values())

    def admits(self, name: str) -> bool:
        """Whether a path that the user named is checked: `exclude` applies to it, .gitignore does not."""
        if self._is_excluded(os.path.abspath(name), os.path.isdir(name)):
            self.excluded.append(name)
            return False
        return True

    def _is_excluded(self, path: str, is_folder: bool) -> bool:
        if self._exclude and self._exclude.covers(path, is_folder):
            return True
        return self._resolver.config_for(os.path.dirname(path)).excludes(path, is_folder)

    def _walk(self, root: str) -> Iterator[str]:
        stack = [(root, Ignores.above(os.path.abspath(root)))]
        while stack:
            name, ignores = stack.pop()
            entries = self._entries(name)
            names = {entry.name for entry in entries}
            if name != root and names & _ENVIRONMENT_MARKS:
                continue
            folder = os.path.abspath(name)
            ignores = ignores.inside(folder, names)
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if not (entry.name not in _NEVER_ENTERED if is_folder else _is_source(entry)):
                    continue
                path = os.path.join(folder, entry.name)
                if ignores.covers(path, is_folder) or self._is_excluded(path, is_folder):
                    continue
                if is_folder:
                    stack.append((entry.path, ignores))
                else:
                    yield entry.path

    def _entries(self, folder: str) -> Sequence[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                return list(entries)
        except OSError as error:
            self.errors.append(f"{folder}: cannot read it: {error.strerror}")
            return ()


def _is_source(entry: os.DirEntry[str]) -> bool:
    """Emacs leaves `.#name.py` and macOS `._name.py` beside a file. A broken link is kept, to be reported."""
    if not entry.name.endswith(_SUFFIXES) or entry.name.startswith((".#", "._")):
        return False
    return entry.is_file(follow_symlinks=False) or os.path.isfile(entry.path) or not os.path.exists(entry.path)
