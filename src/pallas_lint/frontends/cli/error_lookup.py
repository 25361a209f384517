"""From an error message or a traceback, as people paste it, to the records of the mistakes that cause it."""

from __future__ import annotations

import re

from pallas_lint.records import JaxError, Record, all_records

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# What pytest, a quoting mail client or a CI log puts before each line.
_MARGIN = re.compile(r"^(?:E(?= )|>+|\d{4}-\d\d-\d\dT[\d:.]+Z)", re.MULTILINE)
_FRAME = re.compile(r'^ +File ".*", line \d+.*\n(?:    .*\n)*', re.MULTILINE)
_MAX_CHARACTERS = 50_000


def records_for_error(pasted: str) -> list[Record]:
    """The best match comes first. A finding's own line also leads to its record."""
    records = all_records()
    pasted = _COLOUR.sub("", pasted).replace("\r\n", "\n") + "\n"
    if codes := re.findall(r"\bPAL\d{3}\b", pasted):
        return [record for record in records if record.code == codes[0]]
    # The code that a traceback quotes is no part of the message.
    message = _MARGIN.sub("", _FRAME.sub("", pasted))[-_MAX_CHARACTERS:].strip()
    readings = (message, " ".join(message.split()))
    scored = [
        (max(scores), record)
        for record in records
        if (scores := [s for error in record.errors for text in readings if (s := _score(error, text, pasted))])
    ]
    matched = [record for _, record in sorted(scored, key=lambda pair: pair[0], reverse=True)]
    # A list of JAX's errors quotes a message with its placeholders, such as `{n}`.
    quoted = [record for record in records if record.upstream and record.upstream.message in readings[1]]
    return matched + [record for record in quoted if record not in matched]


def _score(error: JaxError, message: str, pasted: str) -> tuple[bool, bool, int] | None:
    """A pattern beats an error without a message, the right class the wrong one, and a long pattern a short one."""
    name = re.escape(error.exception.rpartition(".")[2])
    if not error.pattern:
        is_bare = re.search(rf"\b{name}:? *$", message, re.MULTILINE)
        return (False, True, 0) if is_bare and "pallas" in pasted else None
    return (True, bool(re.search(rf"\b{name}\b", message)), len(error.pattern)) if error.matches(message) else None
