"""Finding the comments that a rewrite leaves out."""

from __future__ import annotations

import io
import re
import tokenize
from collections import Counter

_PRAGMA = re.compile(r"#\s*(?:noqa|nosec|(?:type|pylint|pyright|pytype|ty|pyrefly|ruff|fmt|pragma)\s*:)", re.IGNORECASE)


def _comments(text: str) -> list[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return [token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT]


def lost_comments(before: str, after: str) -> list[str]:
    """In their order. Both texts must parse."""
    old = _comments(before)
    return list((Counter(old) - Counter(_comments(after))).elements())


def is_pragma(comment: str) -> bool:
    """Whether it speaks to a tool about the line that it is on, so that it cannot move."""
    return _PRAGMA.search(comment) is not None
