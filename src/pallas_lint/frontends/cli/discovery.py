"""From the paths on the command line to the files to check."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from pallas_lint.frontends.config.resolver import Resolver
from pallas_lint.project.walking import walk

_SUFFIXES = (".py", ".ipynb")


class Discovery:
    """Collects in `errors` what could not be read, and in `excluded` the named paths that the settings exclude."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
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
        if self._resolver.exclude and self._resolver.exclude.covers(path, is_folder):
            return True
        return self._resolver.config_for(os.path.dirname(path)).excludes(path, is_folder)

    def _walk(self, root: str) -> Iterator[str]:
        def note(folder: str, error: OSError) -> None:
            self.errors.append(f"{folder}: cannot read it: {error.strerror}")

        return (entry.path for entry in walk(root, _SUFFIXES, self._is_excluded, note))
