"""From our positions to the client's and back, and between two versions of a text."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from lsprotocol import types

from pallas_lint.findings import Span

BOM = "\ufeff"
MAX_DRIFT = 10  # How far, in lines, an edited line is looked for among the edited lines around it.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]*\Z")  # Unlike `str.splitlines`, the protocol knows no other ends.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Lines:
    """A text and the client's encoding. As in a Span, lines count from 1, and columns are characters after any BOM."""

    def __init__(self, text: str, encoding: str) -> None:
        self._codec, self._unit = _CODECS[encoding]
        self._mark = BOM * text.startswith(BOM)
        self._lines = _split(text.removeprefix(BOM))

    def line(self, number: int) -> str:
        return self._lines[number - 1].rstrip("\r\n") if number <= len(self._lines) else ""

    def _units(self, line: int, text: str) -> int:
        return len((self._mark * (line == 1) + text).encode(self._codec, "surrogatepass")) // self._unit

    def position(self, line: int, column: int) -> types.Position:
        if line > len(self._lines):
            line, column = len(self._lines), len(self._lines[-1])
        return types.Position(line - 1, self._units(line, self.line(line)[:column]))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.line, span.column), self.position(span.end_line, span.end_column))

    def point(self, position: types.Position) -> tuple[int, int]:
        """The line and column. A position past the end of a line or of the text stands for that end."""
        if position.line >= len(self._lines):
            return len(self._lines), len(self._lines[-1])
        line = position.line + 1
        data = self.line(line).encode(self._codec, "surrogatepass")
        start = data[: max(0, position.character - self._units(line, "")) * self._unit]
        return line, len(start.decode(self._codec, "ignore"))

    def replaced(self, where: types.Range, new: str) -> str:
        (first, start), (last, end) = self.point(where.start), self.point(where.end)
        before = [self._mark, *self._lines[: first - 1], self._lines[first - 1][:start]]
        return "".join([*before, new, self._lines[last - 1][end:], *self._lines[last:]])

    def edits_to(self, text: str) -> list[types.TextEdit]:
        """What turns this text into another, in whole lines."""
        new = _split(text.removeprefix(BOM))
        return [
            types.TextEdit(self.range(Span(old.start + 1, 0, old.stop + 1, 0)), "".join(new[now.start : now.stop]))
            for is_same, old, now in _compared(self._lines, new)
            if not is_same
        ]


class Moves:
    """Where the places of an old text are in a new one."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = _split(old.removeprefix(BOM)), _split(new.removeprefix(BOM))
        self._runs: list[tuple[int, range]] = []  # For each old line, where it is likeliest to be, and may be.
        for _, before, after in _compared(self._old, self._new):
            self._runs += ((after.start + offset, after) for offset in range(len(before)))

    def span(self, span: Span) -> Span | None:
        """None if one of its ends is on a line that has changed up to there."""
        last = self._line(span.end_line, span.end_column)
        first = last if span.line == span.end_line else self._line(span.line, span.column)
        return Span(first, span.column, last, span.end_column) if first and last else None

    def _line(self, line: int, column: int) -> int | None:
        likeliest, run = self._runs[min(line, len(self._runs)) - 1]
        start = self._old[min(line, len(self._old)) - 1][:column]
        nearby = (likeliest + step * sign for step in range(MAX_DRIFT) for sign in (1, -1))
        return next((index + 1 for index in nearby if index in run and self._new[index].startswith(start)), None)


def _split(text: str) -> list[str]:
    """With their ends. The last has none, and may be empty."""
    lines: list[str] = _LINE.findall(text)
    return lines[:-1] if len(lines) > 1 and not lines[-2].endswith(("\r", "\n")) else lines


def _same_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    most = min(len(old), len(new))
    head = next((index for index in range(most) if old[index] != new[index]), most)
    return head, next((index for index in range(most - head) if old[-1 - index] != new[-1 - index]), most - head)


def edited_lines(old: str, new: str) -> tuple[range, range]:
    """From the first line that differs to the last, in each text."""
    before, after = _split(old), _split(new)
    head, tail = _same_ends(before, after)
    return range(head + 1, len(before) - tail + 1), range(head + 1, len(after) - tail + 1)


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[bool, range, range]]:
    """Runs of old lines, each with the new lines that it became. Only what lies between the edits is searched."""
    head, tail = _same_ends(old, new)
    yield True, range(head), range(head)
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        yield tag == "equal", range(head + start, head + end), range(head + new_start, head + new_end)
    yield True, range(len(old) - tail, len(old)), range(len(new) - tail, len(new))
