"""`# noqa` comments, read as flake8 reads them and with its own patterns."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Sequence
from typing import NamedTuple

from pallas_lint.findings import Finding, Span


class Stretch(NamedTuple):
    """The lines that share a `# noqa`: one line, or all that a string or a backslash joins."""

    text: str
    last_line: int
    comment: str  # At its end, with the `#`. Empty if it has none.

    def directive(self) -> re.Match[str] | None:
        """The first `# noqa`, the only one that counts. To flake8 it counts even inside a string."""
        from flake8.defaults import NOQA_INLINE_REGEXP

        return NOQA_INLINE_REGEXP.search(self.text)

    def codes(self) -> list[re.Match[str]]:
        """The codes and starts of codes that the directive lists."""
        directive = self.directive()
        if directive is None or directive["codes"] is None:
            return []
        return list(re.compile(r"[^,\s]+").finditer(self.text, *directive.span("codes")))

    def silences(self, code: str) -> bool:
        listed = tuple(each[0] for each in self.codes())
        return code.startswith(listed) if listed else self.directive() is not None

    def is_in_comment(self, offset: int) -> bool:
        return offset >= len(self.text) - len(self.comment)

    def span(self, start: int, end: int) -> Span:
        """For offsets into `text` that lie on the last line."""
        margin = self.text.rfind("\n") + 1
        return Span(self.last_line, start - margin, self.last_line, end - margin)


def stretches(text: str) -> dict[int, Stretch]:
    """The stretch of each line. None at all if the text is not made of Python's tokens."""
    lines = _lines(text)
    found: dict[int, Stretch] = {}
    first, comment = 1, ""
    try:
        for token in tokenize.generate_tokens(iter(lines).__next__):
            if token.type == tokenize.COMMENT:
                comment = token.string
            elif token.type in (tokenize.NL, tokenize.NEWLINE):
                last = token.end[0]
                stretch = Stretch("".join(lines[first - 1 : last]).removesuffix("\n"), last, comment)
                found.update(dict.fromkeys(range(first, last + 1), stretch))
                first, comment = last + 1, ""
    except (tokenize.TokenError, SyntaxError):
        return {}
    return found


def silences_file(text: str) -> bool:
    """Whether the text has a `flake8: noqa` comment on a line of its own."""
    if "flake8" not in text.lower():
        return False
    from flake8.defaults import NOQA_FILE

    return any(map(NOQA_FILE.match, _lines(text)))


def without_silenced(findings: Sequence[Finding], text: str) -> list[Finding]:
    """The findings that no comment on their line silences."""
    by_line = stretches(text) if findings and "noqa" in text.lower() else {}
    return [each for each in findings if not (each.line in by_line and by_line[each.line].silences(each.code))]


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline=None).readlines()
