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
from pallas_lint.model.exploration.entries import Entry
from pallas_lint.model.exploration.paths import Coverage, Decision, Path, flipped
from pallas_lint.model.launches import Trace
from pallas_lint.model.program import Program
from pallas_lint.model.tracer import PathEnds, Tracer

__all__ = ["Explorer", "Run", "jax", "python"]

MAX_PATHS = 24  # For one entry point.
STEPS_FOR_COMBINATIONS = 600  # Up to this, an entry point also gets paths that only combine branches in new ways.


@dataclass
class Run:
    events: list[Event]
    kernels: list[Trace]  # Of the launches.
    decisions: list[Decision]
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
        return Run(t.events, [trace for trace in t.traces if trace.launch], t.path.decisions, t.steps, raised, failure)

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
            plan = (self._way_round(forks) if run.raised else None) or self._uncovered()
            self.is_exhaustive = plan is None
            if thrift.is_spent and count > 0:
                return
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

    def _uncovered(self) -> list[Decision] | None:
        while self._open:
            fork = self._open.popleft()
            if (fork.decision.site[0], not fork.decision.outcome) in self.coverage.taken:
                self._covered.append(fork)
            elif fork.key not in self._tried:
                return self._take(fork)
        return None

    def _combination(self) -> list[Decision] | None:
        while self._covered:
            fork = self._covered.popleft()
            if fork.key not in self._tried:
                self._tried.add(fork.key)
                return flipped(fork.decisions, fork.position)
        return None
