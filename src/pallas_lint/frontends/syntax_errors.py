"""One line for code that this Python cannot parse."""

from __future__ import annotations

import re
import sys

from pallas_lint.frontends.documents import Document

# The Python release that brought a piece of syntax, and its look in the failing line or in the parser's message.
_NEWER_SYNTAX = (
    ((3, 12), r"^\s*(type\s+\w+\s*[=\[]|(async\s+)?(def|class)\s+\w+\s*\[)|^f-string|\b[rR]?[fF][rR]?[\"']"),
    ((3, 13), r"^\s*(type|(async\s+)?def|class)\s+\w+\s*\[[^\]]*="),
    ((3, 14), r"\b[rR]?[tT][rR]?[\"']|^multiple exception types must be parenthesized"),
    ((3, 15), r"^\s*lazy\s+(import|from)\s|unpacking cannot be used in (dict )?comprehension"),
)


def syntax_problem(document: Document, error: SyntaxError) -> str:
    line = error.lineno or 1
    place = f"{document.name}:{document.position(line, max(0, (error.offset or 1) - 1))}"
    return f"{place}: syntax error: {error.msg}{newer_syntax_hint(document.line(line), error)}"


def newer_syntax_hint(line: str, error: SyntaxError) -> str:
    text = f"{line[:1000]}\n{error.msg}"
    needed = max((release for release, look in _NEWER_SYNTAX if re.search(look, text, re.MULTILINE)), default=(3, 0))
    if needed <= sys.version_info[:2]:
        return ""
    running, newer = (f"{major}.{minor}" for major, minor in (sys.version_info[:2], needed))
    return f"; pallas-lint runs on Python {running}, so if this is syntax of Python {newer}, install it under that"
