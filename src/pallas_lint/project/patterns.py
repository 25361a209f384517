"""Path patterns in the syntax of .gitignore."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from pallas_lint.project.folders import folders_above


class Patterns:
    """Patterns that are relative to one absolute folder. Raises ValueError for one that is not valid."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec

        self.written = folder, tuple(lines)
        self._prefix = os.path.join(folder, "")
        try:
            self._rules = [
                (pattern, line.rstrip().endswith("/"))
                for line in reversed(self.written[1])
                for pattern in GitIgnoreSpec.from_lines([re.sub(r"(?<=.)/ *$", "", line)]).patterns
            ]
        except re.error as error:
            raise ValueError(f"invalid pattern ({error.msg})") from error

    @classmethod
    def from_settings(cls, folder: str, lines: Iterable[str]) -> Patterns:
        """Also takes `./build` and an absolute path inside the folder for what .gitignore spells `/build`."""
        inside = os.path.join(folder, "")
        return cls(folder, [re.sub(rf"^(\./|{re.escape(inside)})", "/", line) for line in lines])

    def verdict(self, path: str, is_folder: bool = False) -> bool | None:
        """True if an absolute path matches, False if a `!` pattern takes it back, None if no pattern speaks of it."""
        if not path.startswith(self._prefix) or path == self._prefix:
            return None
        relative = path.removeprefix(self._prefix).replace(os.sep, "/")
        for pattern, only_folders in self._rules:
            found = (is_folder or not only_folders) and pattern.match_file(relative)
            # git judges each folder and file by itself. pathspec also matches through a parent, and marks it so.
            if found and not found.match.groupdict().get("ps_d"):
                return pattern.include
        return None

    def covers(self, path: str, is_folder: bool = False) -> bool:
        """Whether an absolute path, or a folder that holds it, matches."""
        folders = folders_above(os.path.dirname(path))
        return bool(self.verdict(path, is_folder)) or any(self.verdict(folder, True) for folder in folders)
