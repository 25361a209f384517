"""Handing events to the rules that visit them, without letting one rule's fault cost the others' findings."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import Any

import libcst as cst

from pallas_lint.checks.base import Claim, Context, Rule
from pallas_lint.checks.excuses import is_excused
from pallas_lint.checks.poison import unpoisoned
from pallas_lint.checks.registry import BACKEND_AREAS, COMMON_AREAS, rules_in
from pallas_lint.data import limits
from pallas_lint.model.events import Call

Visitor = tuple[Rule, Callable[[Any], object]]


class Dispatcher:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.faults: dict[str, tuple[Exception, cst.CSTNode]] = {}  # The first of each rule.
        self._visitors: dict[str, list[Visitor]] = {}
        self._by_kind: dict[type | str, list[Visitor]] = {}
        self._areas: set[str] = set()
        self._enlist(COMMON_AREAS)

    def include(self, backends: Iterable[str]) -> None:
        """Bring in the rules of these backends for the events to come."""
        self._enlist(BACKEND_AREAS[backend] for backend in backends if backend in BACKEND_AREAS)

    def _enlist(self, areas: Iterable[str]) -> None:
        for area in set(areas) - self._areas:
            self._areas.add(area)
            self._by_kind.clear()
            for cls in rules_in(area):
                rule = cls(self.context)
                for event in cls.visits:
                    self._visitors.setdefault(event, []).append((rule, getattr(rule, f"visit_{event}")))
            for visitors in self._visitors.values():
                visitors.sort(key=lambda visitor: visitor[0].code)

    def _for(self, kind: type | str) -> list[Visitor]:
        """The visitors of a class of events, or of the calls of the function with this name."""
        if isinstance(kind, type):
            return self._visitors.get(kind.__name__, [])
        return [(rule, visit) for rule, visit in self._visitors.get("Call", []) if rule.wants(kind)]

    def is_refuted(self, claim: Claim) -> bool:
        return (claim.rule.name, claim.unless) in self.context.refuted

    def claims(self, events: Iterable[Any], only: Container[Rule] | None = None) -> list[Claim]:
        claims = self.context.claims = []
        for event in events:
            kind = event.name if type(event) is Call else type(event)
            visitors = self._by_kind.get(kind)
            if visitors is None:
                visitors = self._by_kind[kind] = self._for(kind)
            before = len(claims)
            for rule, visit in visitors:
                if only is not None and rule not in only:
                    continue
                try:
                    visit(event)
                except Exception as error:
                    self.faults.setdefault(rule.name, (error, getattr(event, "node", event)))
            for claim in claims[before:]:
                claim.event = event
        return unpoisoned([c for c in claims if limits.holds(c.rule.name, self.context.jax) and not is_excused(c)])
