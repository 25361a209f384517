"""Paths through static branches.

The tracer never merges states. It runs an entry point once for each path, and a `Path` answers every test that the
facts leave open. Since an answer becomes a fact, code that grows under one flag stays consistent.
"""

from __future__ import annotations

import enum
from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import libcst as cst

from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.launches import Launch
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.blocks import arm, last_statement, statements

Site = tuple[cst.CSTNode, int]  # A test, and how often the path had met it before.


class Basis(enum.IntEnum):
    """Who settles a test, from the most trusted to the least."""

    OWN = 0  # This file's callers.
    FOREIGN = 1  # Another file, whose test may serve others, or code out of sight.
    GUESS = 2  # A fact that the model lost: the branch may be one that cannot be entered.


class Decision(NamedTuple):
    site: Site
    condition: int
    outcome: bool
    is_explored: bool  # Whether the other outcome is worth a path of its own.
    basis: Basis
    kernel: Hashable  # The kernel that it was made in, if any.
    is_equality: bool = False  # It tests for a number or a dtype.

    @property
    def fixes_a_value(self) -> bool:
        return self.is_equality and self.outcome

    @property
    def is_own(self) -> bool:
        return self.basis is Basis.OWN

    def reversed(self) -> Decision:
        return self._replace(outcome=not self.outcome)


class ImpliedBranch(NamedTuple):
    """A test that needed no decision, perhaps because an earlier one had settled it."""

    test: cst.CSTNode
    outcome: bool
    position: int  # How many decisions came before.
    kernel: Hashable


@dataclass
class Coverage:
    """What the paths of one entry point have tried."""

    taken: set[tuple[cst.CSTNode, bool]] = field(default_factory=set)
    fatal: set[tuple[cst.CSTNode, bool]] = field(default_factory=set)
    best: dict[cst.CSTNode, tuple[int, bool]] = field(default_factory=dict)  # The outcome on the longest path.

    def suggest(self, test: cst.CSTNode, first: bool, is_explored: bool) -> bool:
        options = [outcome for outcome in (first, not first) if (test, outcome) not in self.fatal] or [first]
        for outcome in options:
            if is_explored and (test, outcome) not in self.taken:
                return outcome
        best = self.best.get(test, (0, first))[1]
        return best if best in options else options[0]

    def record(self, decisions: list[Decision], steps: int) -> None:
        for (test, _), _, outcome, *_ in decisions:
            self.taken.add((test, outcome))
            if steps > self.best.get(test, (0, True))[0]:
                self.best[test] = (steps, outcome)


class Path:
    """Follows a plan of earlier decisions, and where that says nothing, heads for what is not yet covered."""

    def __init__(self, plan: list[Decision], coverage: Coverage, only: Container[Hashable] | None = None) -> None:
        """With `only`, just the kernels with these keys are traced, and always."""
        self._only = only
        self.decisions: list[Decision] = []
        self._by_site = {decision.site: decision.outcome for decision in plan}
        self._by_condition = {decision.condition: decision.outcome for decision in plan}
        self._visits: dict[cst.CSTNode, int] = {}
        self.implied: dict[tuple[cst.CSTNode, bool], ImpliedBranch] = {}
        self._coverage = coverage
        self._target = plan[-1].kernel if plan else None  # The kernel that this path sets out to see more of.

    def skips(self, launch: Launch, is_covered: bool) -> bool:
        if self._only is not None:
            return launch.key not in self._only
        return is_covered and launch.key != self._target

    def choose(self, test: cst.CSTNode, subject: SymExpr, is_explored: bool, basis: Basis, kernel: Hashable) -> bool:
        """`subject` is no negation. The first path has every optional operand present and every flag set."""
        condition, other = subject.key, subject.atom.args[-1] if subject.atom else None
        first = subject.op != "is" or other is not None
        is_equality = subject.op == "==0" or (subject.op == "is" and type(other) is DType)
        visit = self._visits[test] = self._visits.get(test, -1) + 1
        outcome = self._by_site.get((test, visit), self._by_condition.get(condition))
        if outcome is None:
            outcome = self._coverage.suggest(test, first, is_explored)
        self.decisions.append(Decision((test, visit), condition, outcome, is_explored, basis, kernel, is_equality))
        return outcome

    def follow(self, test: cst.CSTNode, outcome: bool, kernel: Hashable) -> None:
        """Note a test that the facts answer."""
        if self.decisions and (test, outcome) not in self.implied:
            self.implied[test, outcome] = ImpliedBranch(test, outcome, len(self.decisions), kernel)


def branch_size(test: cst.CSTNode, outcome: bool) -> int:
    """About how many statements an outcome leads to. What follows an early return counts as much as what it ends."""
    if type(test) is not cst.If:
        return 0
    returns = type(last_statement(test.body.body)) is cst.Return and not test.orelse
    return sum(1 for _ in statements(arm(test, outcome or returns), into_definitions=True))


def flipped(decisions: list[Decision], position: int) -> list[Decision]:
    """The same plan with one outcome reversed."""
    return [*decisions[:position], decisions[position].reversed(), *decisions[position + 1 :]]
