"""Small pieces of text for people: counts, help with a misspelt word, and users' text that must stay text."""

from __future__ import annotations

import re
from collections.abc import Iterable

# Control characters, line separators, marks that reorder text, and bytes of a file name that are not text.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line in which what a terminal would obey is spelt out, as in `\\x1b`."""
    return _NOT_TEXT.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def split_advice(message: str) -> tuple[str, str]:
    """What will happen, and what to write instead: a message joins them with `; `, which quoted code may also hold."""
    cuts = [match.start() for match in re.finditer(r"`[^`]*`|; ", message) if match[0] == "; "]
    return (message[: cuts[-1]], message[cuts[-1] + 2 :]) if cuts else (message, "")


def did_you_mean(word: str, valid: Iterable[str], cutoff: float = 0.5) -> str:
    """` (did you mean 'tpu'?)`, or nothing if no valid word is near."""
    import difflib

    by_folded = {candidate.lower(): candidate for candidate in valid}
    nearest = difflib.get_close_matches(word.lower()[:100], by_folded, n=1, cutoff=cutoff)
    return f" (did you mean {by_folded[nearest[0]]!r}?)" if nearest else ""
