"""Running an entry point along enough paths to take each static branch both ways."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pallas_lint.model import jax, python
from pallas_lint.model.backends import settle
from pallas_lint.model.events import Event
from pallas_lint.model.exploration.echoes import Echoes
from pallas_lint.model.exploration.entries import Entry
from pallas_lint.model.exploration.paths import Coverage, Decision, Echo, Path, branch_size, flipped
from pallas_lint.model.launches import Trace
from pallas_lint.model.program import Program
from pallas_lint.model.tracer import PathEnds, Tracer

__all__ = ["Explorer", "Run", "jax", "python"]

MAX_PATHS = 24  # For one entry point.
LARGE_BRANCH = 12  # Statements. Such a branch gets a path even when the file's allowance is spent.
STEPS_FOR_COMBINATIONS = 600  # Up to this, an entry point also gets paths that only combine branches in new ways.


@dataclass
class Run:
    events: list[Event]
    kernels: list[Trace]  # Of the launches.
    decisions: list[Decision]
    echoes: list[Echo]
    steps: int
    raised: bool
    failure: Exception | None  # OutOfSteps, or a fault of the model. The events up to it still count.


class Fork(NamedTuple):
    """A place where another path leaves one that has been run."""

    decisions: list[Decision]
    position: int
    key: int

    @property
    def decision(self) -> Decision:
        return self.decisions[self.position]


class Explorer:
    def __init__(self, program: Program, entry: Entry) -> None:
        self.program = program
        self.entry = entry
        self.coverage = Coverage()
        self.steps = 0
        self.is_exhaustive = False  # Every branch that matters was taken both ways.
        self._tried: set[int] = set()  # Hashes of the paths' beginnings.
        self._open: deque[Fork] = deque()
        self._covered: deque[Fork] = deque()
        self._echoes = Echoes(self.coverage)

    def run(self, plan: list[Decision], spares: bool = False) -> Run:
        t = Tracer(self.program, Path(plan, self.coverage), spares)
        failure: Exception | None = None
        raised = True
        try:
            with contextlib.suppress(PathEnds):
                self.entry.start(t)
                t.outside.finished, raised = True, False
                t.finish()
        except Exception as error:
            failure = error
        for trace in t.traces:
            settle(trace, self.program)
        kernels = [trace for trace in t.traces if trace.launch]
        return Run(t.events, kernels, t.path.decisions, list(t.path.echoes.values()), t.steps, raised, failure)

    def runs(self) -> Iterator[Run]:
        plan: list[Decision] | None = []
        thrift = self.program.thrift
        for count in range(MAX_PATHS):
            if plan is None:
                break
            run = self.run(plan, spares=True)
            self.steps += run.steps
            thrift.steps += run.steps
            yield run
            if run.failure:
                return
            forks = self._record(run)
            least = LARGE_BRANCH if thrift.is_spent and count > 0 else 0
            plan = (self._way_round(forks) if run.raised and not least else None) or self._uncovered(least)
            self.is_exhaustive = plan is None and not self._open and not (least and run.raised)
            plan = plan or self._echoes.next_plan(least)
            if plan is None and self.steps < STEPS_FOR_COMBINATIONS and thrift.is_lavish:
                plan = self._combination()

    def _record(self, run: Run) -> list[Fork]:
        self.coverage.record(run.decisions, 0 if run.raised else run.steps)
        forks = []
        key = 0
        for position, decision in enumerate(run.decisions):
            forks.append(Fork(run.decisions, position, hash((key, decision.site, not decision.outcome))))
            key = hash((key, decision.site, decision.outcome))
            self._tried.add(key)
        self._open += (fork for fork in forks if fork.decision.matters)
        if not run.raised:
            self._echoes.record(run.decisions, run.echoes)
        return forks

    def _take(self, fork: Fork) -> list[Decision]:
        self._tried.add(fork.key)
        return flipped(fork.decisions[: fork.position + 1], fork.position)

    def _way_round(self, forks: list[Fork]) -> list[Decision] | None:
        """After a path that raised, blame one of its last decisions and reverse it."""
        for fork in reversed(forks[-3:]):
            test, outcome = fork.decision.site[0], fork.decision.outcome
            if fork.key not in self._tried and (test, not outcome) not in self.coverage.fatal:
                self.coverage.fatal.add((test, outcome))
                return self._take(fork)
        return None

    def _uncovered(self, least: int) -> list[Decision] | None:
        """A plan for a branch that no path has taken, and that has at least so many statements."""
        for _ in range(len(self._open)):
            fork = self._open.popleft()
            branch = fork.decision.site[0], not fork.decision.outcome
            if branch in self.coverage.taken:
                self._covered.append(fork)
            elif fork.key not in self._tried:
                if not least or branch_size(*branch) >= least:
                    return self._take(fork)
                self._open.append(fork)
        return None

    def _combination(self) -> list[Decision] | None:
        while self._covered:
            fork = self._covered.popleft()
            if fork.key not in self._tried:
                self._tried.add(fork.key)
                return flipped(fork.decisions, fork.position)
        return None
