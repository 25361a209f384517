"""Reaching a branch that an earlier decision has ruled out so far.

A wrapper tests `mode == "batch"`, and so does the kernel. The second test needs no decision, so covering decisions
alone may never enter one of its branches. The decision to reverse is guessed from the names that the two tests share,
or else is the nearest one in a helper, whose tests get no paths of their own.
A wrong guess costs a path, and never makes a finding.
"""

from __future__ import annotations

import itertools

import libcst as cst

from pallas_lint.interpreter.exploration.budget import Budget
from pallas_lint.interpreter.exploration.paths import Coverage, Decision, ImpliedBranch, Site, branch_size, flipped

_COMMON = frozenset({"None", "True", "False", "shape", "ndim", "dtype"})


def _subjects(node: cst.CSTNode) -> set[str]:
    """The variables and fields that a test is about."""
    match node:
        case cst.Name(value=name):
            return {name} - _COMMON
        case cst.Attribute(value=owner, attr=cst.Name(value=name)):
            return _subjects(owner) if name in _COMMON else {name}
        case cst.Call(args=args):
            return _subjects(args[0].value) if args else set()
        case cst.Comparison(left=left, comparisons=[first, *_]):
            return _subjects(left) or _subjects(first.comparator)
        case cst.BinaryOperation(left=left, right=right) | cst.BooleanOperation(left=left, right=right):
            return _subjects(left) | _subjects(right)
        case cst.UnaryOperation(expression=inner) | cst.Subscript(value=inner):
            return _subjects(inner)
        case cst.If(test=inner) | cst.IfExp(test=inner):
            return _subjects(inner)
    return set()


class ImpliedBranches:
    def __init__(self, coverage: Coverage, budget: Budget) -> None:
        self._budget = budget
        self._coverage = coverage
        self._taken: set[tuple[cst.CSTNode, bool]] = set()
        self._reversed: set[Site] = set()
        self._waiting: list[tuple[int, list[Decision], ImpliedBranch]] = []

    def record(self, decisions: list[Decision], implied: list[ImpliedBranch]) -> None:
        fresh = [branch for branch in implied if (branch.test, branch.outcome) not in self._taken]
        self._waiting += ((branch_size(branch.test, not branch.outcome), decisions, branch) for branch in fresh)
        self._taken.update((branch.test, branch.outcome) for branch in implied)

    def next_plan(self) -> list[Decision] | None:
        """A plan for the largest branch that is left."""
        self._waiting.sort(key=lambda waiting: waiting[0])
        while self._waiting:
            size, decisions, branch = self._waiting.pop()
            other = branch.test, not branch.outcome
            if other in self._taken or other in self._coverage.taken or other in self._budget.branches:
                continue
            subjects, earlier = _subjects(branch.test), range(branch.position)[::-1]
            namesakes = (i for i in earlier if not subjects.isdisjoint(_subjects(decisions[i].site[0])))
            helpers = (i for i in earlier if size and self._is_untried(decisions[i]))
            if (position := next(itertools.chain(namesakes, helpers), None)) is not None:
                self._reversed.add(decisions[position].site)
                plan = flipped(decisions, position)
                return [*plan, plan[position]._replace(kernel=branch.kernel)]
        return None

    def _is_untried(self, decision: Decision) -> bool:
        return not (decision.is_explored or decision.kernel or decision.site in self._reversed)
