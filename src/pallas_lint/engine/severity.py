"""Whether a finding is an error, which fails or corrupts, or a warning, which is deprecated or only likely."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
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

    def __init__(self, context: Context, faults: dict[str, tuple[Exception, cst.CSTNode]]) -> None:
        self._context, self._faults = context, faults
        self._certain: set[tuple[Rule, cst.CSTNode]] = set()

    def note(self, ops: Sequence[Op], candidates: Iterable[Candidate]) -> None:
        """For each path, while its operations are at hand."""
        if self._context.settings.strict:
            unsure = {each.rule: each.node for each in candidates if (each.rule, each.node) not in self._certain}
            for rule, node in unsure.items():
                try:
                    self._certain.update((rule, each) for each in self._without_strict(rule, ops))
                except Exception as error:
                    self._faults.setdefault(rule.name, (error, node))

    def of(self, candidate: Candidate) -> Severity:
        record = find_record(candidate.rule.code)
        is_warning = candidate.only_warns or (record is not None and record.only_warns)
        is_likely = not is_warning and self._context.settings.strict and not self._is_certain(candidate)
        return Severity.WARNING if is_warning or is_likely else Severity.ERROR

    def _is_certain(self, candidate: Candidate) -> bool:
        rule = candidate.rule
        if not isinstance(candidate.op, Op) or type(candidate.op) is Failure:  # These are on no path.
            return candidate.node in self._without_strict(rule, [candidate.op])
        return (rule, candidate.node) in self._certain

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
