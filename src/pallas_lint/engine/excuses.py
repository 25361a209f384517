"""Mistakes that do no harm where they stand: in an interpreter, or under a handler of their error."""

from __future__ import annotations

from pallas_lint.checks.base import Candidate
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Launched, Op
from pallas_lint.records import find_record
from pallas_lint.syntax.exceptions import catches


def is_excused(candidate: Candidate) -> bool:
    op = candidate.op
    if not isinstance(op, Op):
        return False
    trace = op.body if isinstance(op, Launched) else op.trace
    if (
        trace.interpreted
        and (candidate.rule.stage is Stage.LOWERING or candidate.rule.needs_hardware)
        and not candidate.rule.strict
        and not candidate.rule.interpreter_refuses(trace)
    ):
        return True
    record = find_record(candidate.rule.code) if op.caught else None
    return record is not None and any(catches(op.caught, e.exception.rpartition(".")[2]) for e in record.errors)
