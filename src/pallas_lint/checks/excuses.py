"""Mistakes that do no harm where they stand: in an interpreter, or under a handler of their error."""

from __future__ import annotations

from pallas_lint.checks.base import Claim
from pallas_lint.checks.stages import Stage
from pallas_lint.model.events import Event, Launched
from pallas_lint.model.python.exceptions import catches
from pallas_lint.records import find_record


def is_excused(claim: Claim) -> bool:
    event = claim.event
    if not isinstance(event, Event):
        return False
    trace = event.body if isinstance(event, Launched) else event.trace
    if (
        trace.interpreted
        and (claim.rule.stage is Stage.LOWERING or claim.rule.needs_hardware)
        and not claim.rule.strict
    ):
        return True
    record = find_record(claim.rule.code) if event.caught else None
    return record is not None and any(catches(event.caught, e.exception.rpartition(".")[2]) for e in record.errors)
