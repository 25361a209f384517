"""Writing to a terminal: colour, errors and progress."""

from __future__ import annotations

import os
import sys
import time
from typing import TextIO

from pallas_lint.frontends.wording import printable

CLEAN, FINDINGS, COULD_NOT_RUN = 0, 1, 2

_STYLES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "blue": "1;34", "cyan": "36", "removed": "31"}


class Painter:
    """Colours text for a terminal, unless NO_COLOR is set. FORCE_COLOR colours it for any stream."""

    def __init__(self, stream: TextIO) -> None:
        wanted = bool(os.environ.get("FORCE_COLOR")) or _is_terminal(stream)
        self._enabled = wanted and not os.environ.get("NO_COLOR")

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._enabled and text else text


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def print_error(message: str) -> None:
    print(f"pallas-lint: {Painter(sys.stderr)('red', 'error')}: {printable(message)}", file=sys.stderr)


class Progress:
    """A counter on standard error. It appears only on a terminal, and only once the run has taken a moment."""

    DELAY, INTERVAL = 0.5, 0.1

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled and _is_terminal(sys.stderr)
        self._due = time.monotonic() + self.DELAY
        self._shown = False

    def show(self, action: str, done: int, total: int) -> None:
        if self._enabled and (now := time.monotonic()) >= self._due:
            self._due, self._shown = now + self.INTERVAL, True
            print(f"\r\x1b[K{action} {done:,}/{total:,}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
