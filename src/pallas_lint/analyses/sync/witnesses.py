"""What the other paths of an entry point say of a hazard.

A start under one static flag may have its wait under another that always goes with it, so that the path with just one
of them is no real one. A hazard therefore stands only if no path has all of its operations and comes out right. It also
follows that a path with nothing new in it need not be run.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeAlias

from pallas_lint.ir import ops
from pallas_lint.ir.copies import CopyStart, Signal, SignalWait
from pallas_lint.ir.launches import Region, Trace
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Ref

Names: TypeAlias = frozenset[Hashable]


def name_of(op: Op | Region) -> Hashable:
    """The same for an operation on every path, also where one helper serves many copies."""
    if isinstance(op, ops.Load | ops.Store):
        return op.node, op.ref.buffer.name
    if isinstance(op, Signal | SignalWait):
        return op.node, op.signal.value.name if type(op.signal.value) is Ref else None
    if type(op) is CopyStart:
        return op.node, *[value.name for value in op.copy.holds[1:] if type(value) is Ref]
    return op.node


def names_of(items: Iterable[Op | Region]) -> Names:
    return frozenset(map(name_of, items))


class Outcome(NamedTuple):
    """A run that found nothing. Those of its operations that no step came to are not `cleared`."""

    scope: Names
    cleared: Names
    failure: str | None = None


class Witnesses:
    def __init__(self, unfinished: list[Outcome]) -> None:
        self.outcomes: list[Outcome] = []
        self.unfinished = unfinished  # The paths that were not traced to their end.
        self._scopes: dict[Names, Names] = {}  # Of the run in which each hazard was first found.

    def covering(self, scope: Names) -> Outcome | None:
        """An earlier outcome that another run with these operations could add nothing to."""
        for outcome in self.outcomes:
            if outcome.scope == scope and outcome.failure:
                return outcome
            if scope <= outcome.scope and 2 * len(outcome.cleared) > len(outcome.scope):
                return outcome
        return None

    def has_seen(self, items: Iterable[Op | Region]) -> bool:
        return names_of(items) in self._scopes

    def candidate(self, items: Iterable[Op | Region], scope: Names) -> CandidateHazard:
        names = names_of(items)
        self._scopes.setdefault(names, scope)
        return CandidateHazard(self, names)

    def refute(self, names: Names) -> bool:
        """A path that could not be judged counts too, if it has operations that the hazard's own path lacks."""
        own = self._scopes[names]
        return any(
            names <= each.cleared or (each.failure and names <= each.scope and not each.scope <= own)
            for each in (*self.outcomes, *self.unfinished)
        )


class CandidateHazard(NamedTuple):
    """That the operations with these names go wrong on every path of an entry point."""

    witnesses: Witnesses
    names: Names

    @property
    def is_refuted(self) -> bool:
        return self.witnesses.refute(self.names)


def witnesses_of(trace: Trace, semaphore: str | None = None) -> Witnesses:
    """On a TPU each semaphore has its own, since a remote copy may be right on just one of its two."""
    unfinished: list[Outcome] = trace.entry.memo.setdefault(Outcome, [])
    found: Witnesses = trace.entry.memo.setdefault((Witnesses, semaphore), Witnesses(unfinished))
    return found
