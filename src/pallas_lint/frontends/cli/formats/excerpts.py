"""Source lines beside their numbers, with underlines that stay aligned under tabs and wide characters."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence

from pallas_lint.findings import Span
from pallas_lint.frontends.cli.console import Painter
from pallas_lint.frontends.documents import Document
from pallas_lint.frontends.wording import printable

_MAX_LINES = 4
_MAX_COLUMNS = 160
_LEAD = 40


class Excerpts:
    """The rows below one finding, which share a margin."""

    def __init__(self, document: Document, spans: Sequence[Span], paint: Painter) -> None:
        self._document = document
        self._paint = paint
        self._margin = 1 + max(len(str(document.locate(span.end_line)[1])) for span in spans)

    def row(self, text: str = "", number: int | str = "", bar: str = "|") -> str:
        return f"{self._paint('blue', f'{number:>{self._margin}} {bar}')} {text}".rstrip()

    def note(self, title: str, text: str) -> str:
        return self.row(f"{self._paint('bold', title)}: {text}", bar="=")

    def gap(self, span: Span, main: Span) -> str:
        """The row above a related place. It names the cell, if that is another."""
        cell = self._document.locate(span.line)[0]
        return self.row("" if cell == self._document.locate(main.line)[0] else f"cell {cell}", bar=":")

    def underlined(self, span: Span, mark: str, style: str, label: str = "") -> Iterator[str]:
        """A labelled place, or a long span, shows only its first line."""
        last = span.end_line - (span.end_line > span.line and span.end_column == 0)
        shown = span.line if label or last - span.line >= _MAX_LINES else last
        for number in range(span.line, shown + 1):
            text = self._document.line(number)
            start = span.column if number == span.line else len(text) - len(text.lstrip())
            end = span.end_column if number == span.end_line else len(text.rstrip())
            before, inside, after = map(_visible, _clip(text[:start], text[start:end], text[end:]))
            yield self.row(before + inside + after, self._document.locate(number)[1])
            if inside or number == span.line:
                marks = mark * max(1, _width(inside)) + (" ..." if shown < last and not label else "")
                yield self.row(" " * _width(before) + self._paint(style, f"{marks} {label}".rstrip()))

    def change(self, old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
        for sign, style, lines in (("-", "removed", old), ("+", "green", new)):
            for line in lines:
                yield " " * (self._margin + 1) + self._paint(style, f"{sign} {_visible(''.join(_clip('', line, '')))}")


def _clip(before: str, inside: str, after: str) -> tuple[str, str, str]:
    """A very long line is cut down to the part around the span's start."""
    if len(before) + len(inside) + len(after) <= _MAX_COLUMNS:
        return before, inside, after
    before = before if len(before) <= _LEAD else "..." + before[-_LEAD:]
    room = _MAX_COLUMNS - len(before)
    rest = after[: max(0, room - len(inside))]
    return before, inside[:room], rest + ("..." if len(inside) + len(after) > room else "")


def _visible(text: str) -> str:
    return printable(text.replace("\t", "    ").replace("\f", ""))


def _width(text: str) -> int:
    """The cells that a terminal gives to the text."""
    return sum(
        0 if unicodedata.category(char) in ("Mn", "Me", "Cf") else 1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
    )
