"""Running an entry point along enough paths to take each static branch both ways."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import libcst as cst

from pallas_lint.interpreter import python
from pallas_lint.interpreter.backends import settle
from pallas_lint.interpreter.exploration.budget import MAX_IDLE_PATHS, STEPS_FOR_COMBINATIONS, WHOLE, Budget, Glance
from pallas_lint.interpreter.exploration.entries import Entry
from pallas_lint.interpreter.exploration.implied import ImpliedBranches
from pallas_lint.interpreter.exploration.paths import Coverage, Decision, ImpliedBranch, Path, branch_size, flipped
from pallas_lint.interpreter.program import Program
from pallas_lint.interpreter.reach import buffers_behind, named_in
from pallas_lint.interpreter.tracer import PathEnds, Tracer
from pallas_lint.interpreter.watching import Sighting
from pallas_lint.ir.invalid import Failure
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Op, Reason
from pallas_lint.project import neighbours
from pallas_lint.syntax.blocks import arm, jumps

__all__ = ["Exploration", "Explorer", "PathResult", "python"]


@dataclass
class PathResult:
    """What one path showed."""

    ops: list[Op]
    traces: list[Trace]
    decisions: list[Decision]
    implied: list[ImpliedBranch]
    steps: int
    raised: bool
    cause: Failure | None  # The error that Python raised by itself.
    failure: Exception | None  # OutOfSteps, or a fault of the model. The operations up to it still count.
    evaluated: list[cst.CSTNode]
    kernel_ends: list[int]  # In `evaluated`.
    sightings: list[Sighting]  # Only if an editor is watching.

    @cached_property
    def evaluated_ids(self) -> set[int]:
        return set(map(id, self.evaluated))


class Fork(NamedTuple):
    """A place where another path leaves one that has been run."""

    decisions: list[Decision]
    position: int
    key: int  # A hash of the other path's beginning.
    own_key: int

    @property
    def decision(self) -> Decision:
        return self.decisions[self.position]

    @property
    def branch(self) -> tuple[cst.CSTNode, bool]:
        return self.decision.site[0], not self.decision.outcome


def _forks(decisions: list[Decision]) -> list[Fork]:
    forks, key = [], 0
    for position, decision in enumerate(decisions):
        other, key = (hash((key, decision.site, outcome)) for outcome in (not decision.outcome, decision.outcome))
        forks.append(Fork(decisions, position, other, key))
    return forks


class Explorer:
    def __init__(self, program: Program, entry: Entry, most: Glance = WHOLE) -> None:
        self.program = program
        self.entry = entry
        self.coverage = Coverage()
        self.budget = Budget(most)
        self.not_explored: list[cst.CSTNode] = []  # The tests with an outcome that the budget did not reach.
        self._tried: set[int] = set()  # Hashes of the paths' beginnings.
        self._open: list[Fork] = []
        self._covered: deque[Fork] = deque()
        self._implied = ImpliedBranches(self.coverage, self.budget)

    def run(self, plan: list[Decision], kernels: Container[Hashable]) -> PathResult:
        """Follow a plan, and trace just the kernels with these keys."""
        return self._run(Tracer(self.program, Path(plan, self.coverage, kernels), self.budget))

    def _run(self, t: Tracer) -> PathResult:
        neighbours.make_room()
        failure: Exception | None = None
        raised, cause = True, None
        try:
            t.is_sized, t.explores_branches = self.entry.is_sized, not self.entry.is_sized
            t.is_called_from_elsewhere = self.entry.chunk.source is not self.program.source
            self.entry.start(t)
            t.outside.finished, raised = True, False
            if not self.entry.is_sized:  # What it leaves uncalled has no sizes.
                t.finish()
        except PathEnds as end:
            cause = end.failure
        except Exception as error:
            failure = error
        for trace in t.traces:
            settle(trace, self.program)
        implied = list(t.path.implied.values())
        seen = t.evaluated, t.kernel_ends, t.watch.sightings if t.watch else []
        return PathResult(t.ops, t.traces, t.path.decisions, implied, t.steps, raised, cause, failure, *seen)

    def explore(self) -> list[PathResult]:
        plan: list[Decision] | None = []
        tracers: list[Tracer] = []
        runs: list[PathResult] = []
        idle = 0
        while plan is not None and len(runs) < self.budget.most.paths:
            if self.budget.is_spent or (self.entry.is_sized and idle >= MAX_IDLE_PATHS):
                break
            signatures = self.program.routes.signatures
            tracers.append(Tracer(self.program, Path(plan, self.coverage), self.budget))
            runs.append(run := self._run(tracers[-1]))
            self.budget.steps += run.steps + 1
            self.budget.paths += not run.raised
            idle = 0 if self.program.routes.signatures > signatures else idle + 1
            if run.failure:
                break
            forks = self._record(run, run.raised or tracers[-1].raised_later)
            plan = (self._way_round(forks) if run.raised else None) or self._uncovered() or self._implied.next_plan()
            if plan is None and not self.budget.is_half_spent:
                plan = self._way_through(runs)
            if plan is None and self.budget.steps < STEPS_FOR_COMBINATIONS:
                plan = self._combination()
        if plan is not None:
            left = [fork.branch for fork in self._open] + [(last.site[0], last.outcome) for last in plan[-1:]]
            self.not_explored = list(dict.fromkeys(way[0] for way in left if way not in self.coverage.taken))
            for t in tracers:
                self._doubt_other_arms(t)
        return runs

    def _doubt_other_arms(self, t: Tracer) -> None:
        """An arm that no path has run may do anything to the buffers that it mentions."""
        for (test, outcome), (scope, trace, frame) in t.kernel_branches.items():
            if (test, not outcome) not in self.budget.branches:
                code = [frame.function.node] if frame and jumps(*arm(test, outcome)) else arm(test, not outcome)
                if buffers := buffers_behind(named_in(code, scope)):
                    with t.using(trace=trace):
                        t.doubt(Reason.NOT_EXPLORED, buffers, test.test)

    def _record(self, run: PathResult, is_cut_off: bool) -> list[Fork]:
        self.coverage.record(run.decisions, 0 if is_cut_off else run.steps)
        forks = _forks(run.decisions)
        self._tried.update(fork.own_key for fork in forks)
        self._open += (fork for fork in forks if fork.decision.is_explored)
        if not run.raised:
            self._implied.record(run.decisions, run.implied)
        return forks

    def _take(self, fork: Fork) -> list[Decision]:
        self._tried.add(fork.key)
        return flipped(fork.decisions[: fork.position + 1], fork.position)

    def _way_round(self, forks: list[Fork]) -> list[Decision] | None:
        """After a path that raised, blame one of its last decisions and reverse it."""
        for fork in reversed(forks[-3:]):
            if fork.key not in self._tried and fork.branch not in self.coverage.fatal:
                self.coverage.fatal.add((fork.decision.site[0], fork.decision.outcome))
                return self._take(fork)
        return None

    def _way_through(self, runs: list[PathResult]) -> list[Decision] | None:
        """If the entry point or a kernel has always raised, vary the path that got furthest, from its end back."""
        kernels = [(trace.launch.key, trace, run) for run in runs for trace in run.traces if trace.launch]
        passed = {key for key, trace, _ in kernels if trace.finished}
        stuck = [(len(trace.ops), run) for key, trace, run in kernels if key not in passed and not trace.was_skipped]
        if all(run.raised for run in runs):
            stuck = [(run.steps, run) for run in runs]
        for _, run in sorted(stuck, key=lambda pair: -pair[0]):
            for fork in reversed(_forks(run.decisions)):
                if fork.key not in self._tried:
                    self._tried.add(fork.key)
                    return flipped(fork.decisions, fork.position)
        return None

    def _uncovered(self) -> list[Decision] | None:
        """A plan for a branch that no path has taken. Past half of the budget, the largest goes first."""
        self._covered += (fork for fork in self._open if fork.branch in self.coverage.taken)
        self._open = [f for f in self._open if f.branch not in self.coverage.taken and f.key not in self._tried]
        if not self._open:
            return None
        is_short = self.budget.is_half_spent
        return self._take(max(self._open, key=lambda fork: branch_size(*fork.branch)) if is_short else self._open[0])

    def _combination(self) -> list[Decision] | None:
        while self._covered:
            fork = self._covered.popleft()
            if fork.key not in self._tried:
                self._tried.add(fork.key)
                return flipped(fork.decisions, fork.position)
        return None


Exploration = tuple[Explorer, list[PathResult]]
