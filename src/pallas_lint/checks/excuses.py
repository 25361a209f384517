"""Mistakes that do no harm where they stand: in an interpreter, or under a handler of their error."""

from __future__ import annotations

from pallas_lint.checks.base import Claim
from pallas_lint.model.events import Event, Launched
from pallas_lint.model.python.exceptions import catches
from pallas_lint.records import find_record

# The limits of a device or of its compiler, which an interpreter does not have.
_STRETCHES = "102-104 301-311 314-319 322-324 326-326 330-333 406-415 418-418 425-427 501-507"
HARDWARE_LIMITS = frozenset(f"PAL{n}" for each in _STRETCHES.split() for n in range(int(each[:3]), int(each[4:]) + 1))


def is_excused(claim: Claim) -> bool:
    event = claim.event
    if not isinstance(event, Event):
        return False
    trace = event.body if isinstance(event, Launched) else event.trace
    if trace.interpreted and claim.rule.code in HARDWARE_LIMITS and not claim.rule.strict:
        return True
    record = find_record(claim.rule.code) if event.caught else None
    return record is not None and any(catches(event.caught, e.exception.rpartition(".")[2]) for e in record.errors)
