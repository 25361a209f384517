"""What git ignores in a folder."""

from __future__ import annotations

import os
from collections.abc import Container
from typing import NamedTuple

from pallas_lint.project.folders import folders_above
from pallas_lint.project.patterns import Patterns


class Ignores(NamedTuple):
    """The ignore files in force in a folder, the nearest first."""

    files: tuple[Patterns, ...] = ()

    @classmethod
    def above(cls, root: str) -> Ignores:
        """What an absolute folder inherits from its repository, or without one from the working folder.

        A folder that is itself ignored inherits nothing: the user asked for it by name.
        """
        chain = list(folders_above(root))
        top = next((folder for folder in chain if os.path.exists(os.path.join(folder, ".git"))), os.getcwd())
        ignores = cls()
        for index in range(chain.index(top) if top in chain else 0, 0, -1):
            ignores = ignores.inside(chain[index], (".gitignore", ".git") if chain[index] == top else (".gitignore",))
            if ignores.covers(chain[index - 1], True):
                ignores = cls()
        return ignores

    def inside(self, folder: str, names: Container[str]) -> Ignores:
        """With the ignore files of a folder that holds these names. A repository starts afresh."""
        files = _read(folder, os.path.join(".git", "info", "exclude")) if ".git" in names else self.files
        return Ignores(_read(folder, ".gitignore") + files if ".gitignore" in names else files)

    def covers(self, path: str, is_folder: bool) -> bool:
        verdicts = (patterns.verdict(path, is_folder) for patterns in self.files)
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _read(folder: str, name: str) -> tuple[Patterns, ...]:
    """Like git, passes over a file that cannot be read and a line that is no pattern."""
    try:
        with open(os.path.join(folder, name), encoding="utf-8-sig", errors="surrogateescape") as file:
            lines = [line for line in file.read().split("\n") if line and not line.startswith("#")]
    except OSError:
        return ()
    try:
        return (Patterns(folder, lines),) if lines else ()
    except ValueError:
        return (Patterns(folder, filter(_is_pattern, lines)),)


def _is_pattern(line: str) -> bool:
    try:
        Patterns("", [line])
    except ValueError:
        return False
    return True
