"""Path patterns in the syntax of .gitignore."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable


class Patterns:
    """Patterns that are relative to one absolute folder. Raises ValueError for one that is not valid."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self._prefix = os.path.join(folder, "")
        try:
            self._spec = GitIgnoreSpec.from_lines(lines)
        except re.error as error:
            raise ValueError(f"invalid pattern ({error.msg})") from error

    @classmethod
    def from_settings(cls, folder: str, lines: Iterable[str]) -> Patterns:
        """Also takes `./build` and an absolute path inside the folder for what .gitignore spells `/build`."""
        inside = os.path.join(folder, "")
        return cls(folder, [re.sub(rf"^(\./|{re.escape(inside)})", "/", line) for line in lines])

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if an absolute path matches, False if a `!` pattern takes it back, None if no pattern speaks of it."""
        if not path.startswith(self._prefix):
            return None
        return self._spec.check_file(path.removeprefix(self._prefix) + ("/" if is_folder else "")).include
