"""Applying edits to text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pallas_lint.findings import Edit

_LINE_END = re.compile(r"\r\n|\r|\n")


def overlap(first: Edit, second: Edit) -> bool:
    """Whether the edits cannot both be applied. Equal edits count as one, and insertions at one place both fit."""
    a, b = first.span, second.span
    return first != second and a[:2] < b[2:] and b[:2] < a[2:]


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """The text with the edits made. Each new line end is that of the line on which its edit starts.

    Raises ValueError if edits overlap or lie outside the text.
    """
    ends = list(_LINE_END.finditer(text))
    starts = [int(text.startswith("\ufeff")), *(end.end() for end in ends)]

    def offset(line: int, column: int) -> int:
        if (line, column) == (len(starts) + 1, 0):  # Past a last line that has no line end.
            return len(text)
        if not 1 <= line <= len(starts):
            raise ValueError(f"an edit is at line {line}, outside the text")
        if starts[line - 1] + column > (ends[line - 1].start() if line <= len(ends) else len(text)):
            raise ValueError(f"an edit is past the end of line {line}")
        return starts[line - 1] + column

    pieces, done = [], 0
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: edit.span):
        start, end = offset(*edit.span[:2]), offset(*edit.span[2:])
        if start < done:
            raise ValueError(f"edits overlap at line {edit.span.line}")
        line_end = ends[min(edit.span.line, len(ends)) - 1][0] if ends else "\n"
        pieces += [text[done:start], edit.text.replace("\n", line_end)]
        done = end
    return "".join(pieces) + text[done:]
