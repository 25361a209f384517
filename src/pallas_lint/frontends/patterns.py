"""Path patterns in the syntax of .gitignore."""

from __future__ import annotations

import os
from collections.abc import Iterable


class Patterns:
    """Patterns that are relative to one absolute folder. Raises ValueError for one that is not valid."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._prefix = os.path.join(folder, "")
        # `./build` is a common way to write what .gitignore spells `/build`.
        self._spec = GitIgnoreSpec.from_lines([line[1:] if line.startswith("./") else line for line in lines])

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if an absolute path matches, False if a `!` pattern takes it back, None if no pattern speaks of it."""
        if not path.startswith(self._prefix):
            return None
        return self._spec.check_file(path.removeprefix(self._prefix) + ("/" if is_folder else "")).include
