"""Handing operations to the rules that visit them, without letting one rule's fault cost the others' findings."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import Any

import libcst as cst

from pallas_lint.checks.base import Candidate, Context, Rule
from pallas_lint.checks.registry import BACKEND_AREAS, COMMON_AREAS, rules_in
from pallas_lint.data import limits
from pallas_lint.engine.excuses import is_excused
from pallas_lint.engine.poison import mark_poisoned
from pallas_lint.engine.severity import Severities
from pallas_lint.engine.uses import Uses
from pallas_lint.ir.ops import Branch, Call
from pallas_lint.ir.traced import Array

Visitor = tuple[Rule, Callable[[Any], object]]


class Dispatcher:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.faults: dict[str, tuple[Exception, cst.CSTNode]] = {}  # The first of each rule.
        self.uses = Uses(context)
        self.severities = Severities(context, self.faults)
        self._visitors: dict[str, list[Visitor]] = {}
        self._by_kind: dict[type | str, list[Visitor]] = {}
        self._areas: set[str] = set()
        self._enlist(COMMON_AREAS)

    def include(self, backends: Iterable[str]) -> None:
        """Bring in the rules of these backends for the operations to come."""
        if fresh := set(backends) - self.context.targets:
            self.context.targets |= fresh
            self._by_kind.clear()
            self._enlist(BACKEND_AREAS[backend] for backend in fresh if backend in BACKEND_AREAS)

    def _enlist(self, areas: Iterable[str]) -> None:
        for area in set(areas) - self._areas:
            self._areas.add(area)
            self._by_kind.clear()
            for cls in rules_in(area):
                rule = cls(self.context)
                for op in cls.visits:
                    self._visitors.setdefault(op, []).append((rule, getattr(rule, f"visit_{op}")))
            for visitors in self._visitors.values():
                visitors.sort(key=lambda visitor: visitor[0].code)

    def _for(self, kind: type | str) -> list[Visitor]:
        """The visitors of a class of operations, or of the calls of the function with this name."""
        if isinstance(kind, type):
            return self._visitors.get(kind.__name__, [])
        return [(rule, visit) for rule, visit in self._visitors.get("Call", []) if rule.wants(kind)]

    def is_refuted(self, candidate: Candidate) -> bool:
        return candidate.rule.is_refuted(candidate.on_all_paths)

    def candidates(
        self, ops: Iterable[Any], is_sized: bool = False, only: Container[Rule] | None = None
    ) -> list[Candidate]:
        """`is_sized` says that the operations come from a call with real sizes."""
        candidates = self.context.candidates = []
        follows_data = False  # Python has branched on what an array holds, so later shapes outside kernels are guesses.
        for op in ops:
            kind = op.name if type(op) is Call else type(op)
            visitors = self._by_kind.get(kind)
            if visitors is None:
                visitors = self._by_kind[kind] = self._for(kind)
            before = len(candidates)
            follows_data = follows_data or (kind is Branch and type(op.value) is Array and not op.in_kernel)
            for rule, visit in visitors:
                is_guessed = follows_data and rule.rests_on_sizes and not op.in_kernel
                if is_guessed or (only is not None and rule not in only):
                    continue
                try:
                    visit(op)
                except Exception as error:
                    self.faults.setdefault(rule.name, (error, getattr(op, "node", op)))
            for candidate in candidates[before:]:
                candidate.op = op
        kept = [each for each in candidates if limits.holds(each.rule.name, self.context.jax) and not is_excused(each)]
        mark_poisoned(kept, is_sized)
        return kept
