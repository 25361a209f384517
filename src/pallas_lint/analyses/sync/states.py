"""The state of one path through a skeleton, and how paths that have come to the same are merged."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from pallas_lint.analyses.sync.assumptions import UNLIMITED, Assumptions, Range, unknown
from pallas_lint.analyses.sync.events import Detail, Event, Machine, Violation
from pallas_lint.symbolic.symbols import Size

Cell: TypeAlias = tuple[int, tuple[Size, ...]]  # A buffer's number, and an index into it.
M = TypeVar("M", bound=Machine)

MAX_CELLS = 48


class FailedPath(NamedTuple):
    """A path that met a fault, with the goals that it had reached."""

    goals: int
    fault: Violation
    time: int


class Ledger:
    """What all paths of one run have reached.

    A *goal* is a piece of the skeleton that some input is taken to reach: a branch, or so many turns of a loop. Each is
    a bit. A goal that only failing paths reach shows a fault that no input avoids.
    """

    def __init__(self) -> None:
        self.goals: dict[Hashable, int] = {}
        self.clean = 0  # Those on a path that came to its end without a fault.
        self.failures: list[FailedPath] = []
        self.time = 0  # Statements run so far, on any path.
        self._serials: Iterator[int] = itertools.count()

    def goal(self, name: Hashable) -> int:
        return self.goals.get(name) or self.goals.setdefault(name, 1 << len(self.goals))

    def fresh(self, limits: Range = UNLIMITED) -> Size:
        return unknown(("fresh", next(self._serials)), limits)


class State(Generic[M]):
    __slots__ = ("assumptions", "cells", "goals", "ledger", "machine", "registers")

    def __init__(
        self,
        ledger: Ledger,
        machine: M,
        assumptions: Assumptions,
        registers: list[Size],
        cells: dict[Cell, Size],
        goals: int,
    ) -> None:
        self.ledger, self.machine, self.assumptions, self.goals = ledger, machine, assumptions, goals
        self.registers, self.cells = registers, cells

    def fork(self, assumptions: Assumptions) -> State[M]:
        return State(self.ledger, self.machine.copy(), assumptions, self.registers[:], self.cells.copy(), self.goals)

    def fail(self, fault: Violation, goals: int | None = None) -> None:
        self.ledger.failures.append(FailedPath(self.goals if goals is None else goals, fault, self.ledger.time))

    def suspect(self, start: Event, fault: Violation) -> None:
        self.fail(fault, self.ledger.goal(start.action.site))
        self.assumptions = self.assumptions.narrowed(start.amount, -math.inf, 0) or self.assumptions

    def vindicate(self, start: Event) -> None:
        if not isinstance(start.amount, int):
            self.goals |= self.ledger.goal(start.action.site)

    def recall(self, cell: Cell, name: Hashable) -> Size:
        """Two loads of one unchanged cell give the same value, known or not."""
        if cell not in self.cells:
            if len(self.cells) >= MAX_CELLS:
                del self.cells[next(iter(self.cells))]
            self.cells[cell] = unknown(name)
        return self.cells[cell]

    def remember(self, buffer: int, index: tuple[Size, ...] | None, value: Size | None) -> None:
        def may_be_same(other: tuple[Size, ...]) -> bool:
            pairs = zip(index or (), other, strict=False)
            return not any(self.assumptions.less(a, b) or self.assumptions.less(b, a) for a, b in pairs)

        self.cells = {cell: held for cell, held in self.cells.items() if cell[0] != buffer or not may_be_same(cell[1])}
        if index is not None and value is not None and len(self.cells) < MAX_CELLS:
            self.cells[buffer, index] = value

    def _class_of(self, value: Size, modulus: int) -> int | None:
        """Small numbers stand for themselves, since they may be slots and flags. Of a counter, its slot counts."""
        value = self.assumptions.resolve(value)
        if isinstance(value, int):
            return max(value, -modulus) if value < modulus else modulus + value % modulus
        if value.atom or any(atoms and factor % modulus for atoms, factor in value.terms.items()):
            return None
        return modulus + value.constant % modulus if self.assumptions.bounds(value)[0] >= modulus else None

    def key(self, detail: Detail, modulus: int, registers: Sequence[int]) -> Hashable:
        """Of the `registers`, which leave out those that count turns."""
        classes = ((cell, self._class_of(value, modulus)) for cell, value in self.cells.items())
        return (
            self.machine.key(detail),
            tuple([self._class_of(each, modulus) for each in map(self.registers.__getitem__, registers)]),
            frozenset([pair for pair in classes if pair[1] is not None]),
        )

    def absorb(self, other: State[M], modulus: int) -> None:
        """Stand for another state with the same key as well."""

        def either(own: Size, theirs: Size) -> Size:
            if own is theirs or own == theirs:
                return own
            (low, high), (least, most) = self.assumptions.bounds(own), other.assumptions.bounds(theirs)
            low, high, kind = min(low, least), max(high, most), self._class_of(own, modulus)
            if low == high:
                return int(low)
            if kind is None or kind < modulus:
                return self.ledger.fresh((low, high))
            return self.ledger.fresh((low // modulus, math.inf)) * modulus + kind - modulus

        self.registers = list(map(either, self.registers, other.registers))
        self.cells = {cell: either(own, other.cells[cell]) for cell, own in self.cells.items() if cell in other.cells}
        self.assumptions, self.goals = self.assumptions.joined(other.assumptions), self.goals | other.goals
