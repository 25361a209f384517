"""Whether a finding is an error, which fails or corrupts, or a warning, which is deprecated or only likely."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import libcst as cst

from pallas_lint.checks.base import Candidate, Context, Rule
from pallas_lint.engine.excuses import is_excused
from pallas_lint.findings import Severity
from pallas_lint.ir.invalid import Failure
from pallas_lint.ir.ops import Call, Op
from pallas_lint.records import find_record


class Severities:
    """Under `strict`, a rule sees the same operations again without it. So no rule has to say which forms need it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._on_paths: dict[Rule, set[cst.CSTNode]] = {}

    def of(self, candidate: Candidate) -> Severity:
        record = find_record(candidate.rule.code)
        is_warning = candidate.only_warns or (record is not None and record.only_warns)
        is_likely = not is_warning and self._context.settings.strict and not self._is_certain(candidate)
        return Severity.WARNING if is_warning or is_likely else Severity.ERROR

    def _is_certain(self, candidate: Candidate) -> bool:
        rule = candidate.rule
        if not isinstance(candidate.op, Op) or type(candidate.op) is Failure:  # These are on no path.
            return candidate.node in self._without_strict(rule, [candidate.op])
        if rule not in self._on_paths:
            self._on_paths[rule] = set(
                self._without_strict(rule, (op for path in self._context.paths for op in path.ops))
            )
        return candidate.node in self._on_paths[rule]

    def _without_strict(self, rule: Rule, ops: Iterable[object]) -> Iterator[cst.CSTNode]:
        context = replace(self._context, settings=replace(self._context.settings, strict=False), refuted=set())
        lenient = type(rule)(context)
        for op in ops:
            if (visit := getattr(lenient, f"visit_{type(op).__name__}", None)) and (
                type(op) is not Call or lenient.wants(op.name)
            ):
                context.candidates = []
                visit(op)
                yield from (each.node for each in context.candidates if not is_excused(replace(each, op=op)))
