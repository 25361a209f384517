"""Reaching a branch that an earlier decision has ruled out so far.

A wrapper tests `mode == "batch"`, and so does the kernel. The second test needs no decision, so covering decisions
alone may never enter one of its branches. The decision to reverse is guessed from the names that the two tests share.
A wrong guess costs a path, and never makes a finding.
"""

from __future__ import annotations

import libcst as cst

from pallas_lint.model.exploration.paths import Coverage, Decision, Echo, branch_size, flipped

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


class Echoes:
    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._taken: set[tuple[cst.CSTNode, bool]] = set()
        self._waiting: list[tuple[int, list[Decision], Echo]] = []

    def record(self, decisions: list[Decision], echoes: list[Echo]) -> None:
        fresh = [echo for echo in echoes if (echo.test, echo.outcome) not in self._taken]
        self._waiting += ((branch_size(echo.test, not echo.outcome), decisions, echo) for echo in fresh)
        self._taken.update((echo.test, echo.outcome) for echo in echoes)

    def next_plan(self, least: int = 0) -> list[Decision] | None:
        """A plan for the largest branch that is left, if it has at least so many statements."""
        self._waiting.sort(key=lambda waiting: waiting[0])
        while self._waiting and self._waiting[-1][0] >= least:
            _, decisions, echo = self._waiting.pop()
            if (echo.test, not echo.outcome) in self._taken or (echo.test, True) in self._coverage.taken:
                continue
            subjects = _subjects(echo.test)
            for position in reversed(range(echo.position)):
                if not subjects.isdisjoint(_subjects(decisions[position].site[0])):
                    plan = flipped(decisions, position)
                    return [*plan, plan[position]._replace(kernel=echo.kernel)]
        return None
