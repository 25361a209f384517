"""`# noqa` comments, read as flake8 reads them and with its own patterns."""

from __future__ import annotations

import io
import tokenize
from collections.abc import Sequence

from pallas_lint.findings import Finding


def silences_file(text: str) -> bool:
    """Whether the text has a `flake8: noqa` comment on a line of its own."""
    if "flake8" not in text.lower():
        return False
    from flake8.defaults import NOQA_FILE

    return any(map(NOQA_FILE.match, _lines(text)))


def without_silenced(findings: Sequence[Finding], text: str) -> list[Finding]:
    """The findings that no comment on their line silences."""
    if not findings or "noqa" not in text.lower():
        return list(findings)
    from flake8.violation import Violation

    searched = _searched_text(_lines(text))
    return [
        finding
        for finding in findings
        if not Violation(finding.code, "", finding.line, 0, "", searched.get(finding.line, "")).is_inline_ignored(False)
    ]


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline=None).readlines()


def _searched_text(lines: list[str]) -> dict[int, str]:
    """For each line, the text in which a comment counts: all lines that a string or a backslash joins to it."""
    searched: dict[int, str] = {}
    first = 1
    try:
        for token in tokenize.generate_tokens(iter(lines).__next__):
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                last = token.end[0]
                searched.update(dict.fromkeys(range(first, last + 1), "".join(lines[first - 1 : last])))
                first = last + 1
    except (tokenize.TokenError, SyntaxError):
        return dict(enumerate(lines, 1))
    return searched
