"""Handing events to the rules that visit them, without letting one rule's fault cost the others' findings."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import Any

import libcst as cst

from pallas_lint.checks.base import Claim, Context, Rule
from pallas_lint.checks.registry import BACKEND_AREAS, COMMON_AREAS, rules_in
from pallas_lint.model.events import Call

Visitor = tuple[Rule, Callable[[Any], object]]


class Dispatcher:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.faults: dict[str, tuple[Exception, cst.CSTNode]] = {}  # The first of each rule.
        self._visitors: dict[str, list[Visitor]] = {}
        self._by_call: dict[str, list[Visitor]] = {}
        self._areas: set[str] = set()
        self._enlist(COMMON_AREAS)

    def include(self, backends: Iterable[str]) -> None:
        """Bring in the rules of these backends for the events to come."""
        self._enlist(BACKEND_AREAS[backend] for backend in backends if backend in BACKEND_AREAS)

    def _enlist(self, areas: Iterable[str]) -> None:
        for area in set(areas) - self._areas:
            self._areas.add(area)
            self._by_call.clear()
            for cls in rules_in(area):
                rule = cls(self.context)
                for event in cls.visits:
                    self._visitors.setdefault(event, []).append((rule, getattr(rule, f"visit_{event}")))
            for visitors in self._visitors.values():
                visitors.sort(key=lambda visitor: visitor[0].code)

    def _for(self, event: object) -> list[Visitor]:
        if type(event) is not Call:
            return self._visitors.get(type(event).__name__, [])
        if event.name not in self._by_call:
            every = self._visitors.get("Call", [])
            self._by_call[event.name] = [(rule, visit) for rule, visit in every if rule.wants(event.name)]
        return self._by_call[event.name]

    def close(self) -> None:
        """The last claims refer to their rules, and the rules to them."""
        self.context.claims = []

    def is_refuted(self, claim: Claim) -> bool:
        return (claim.rule.name, claim.unless) in self.context.refuted

    def claims(self, events: Iterable[Any], only: Container[Rule] | None = None) -> list[Claim]:
        claims = self.context.claims = []
        for event in events:
            before = len(claims)
            for rule, visit in self._for(event):
                if only is not None and rule not in only:
                    continue
                try:
                    visit(event)
                except Exception as error:
                    self.faults.setdefault(rule.name, (error, getattr(event, "node", event)))
            for claim in claims[before:]:
                claim.event = event
        return claims
