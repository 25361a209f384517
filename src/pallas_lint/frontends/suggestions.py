"""Help with a misspelt word."""

from __future__ import annotations

from collections.abc import Iterable


def did_you_mean(word: str, valid: Iterable[str], cutoff: float = 0.5) -> str:
    """` (did you mean 'tpu'?)`, or nothing if no valid word is near."""
    import difflib

    by_folded = {candidate.lower(): candidate for candidate in valid}
    nearest = difflib.get_close_matches(word.lower()[:100], by_folded, n=1, cutoff=cutoff)
    return f" (did you mean {by_folded[nearest[0]]!r}?)" if nearest else ""
