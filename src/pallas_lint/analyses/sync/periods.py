"""Skipping the steady turns of a long loop.

While each comparison in a loop goes the same way and no remainder wraps, all its values are linear in the turn. So if
two periods in a row did the same, the margins that they left tell for just how many more periods that will last.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pallas_lint.analyses.sync.evaluation import Margin
from pallas_lint.analyses.sync.states import Cell, M, State
from pallas_lint.symbolic.symbols import Size

MAX_PERIOD = 64


class PathValues(NamedTuple):
    registers: list[Size]
    cells: dict[Cell, Size]
    mark: int


class LoopHead(NamedTuple):
    """The paths' states before a turn, and the margins of the turn before it."""

    keys: Hashable
    snapshots: list[PathValues]
    margins: Sequence[Margin]
    limits: int  # A hash of the margins' limits.


class Period(NamedTuple):
    length: int
    laps: int  # How many more times it is sure to repeat.
    margins: list[tuple[Margin, int]]  # Of the last period, each with how much it moves in one.


def _step(values: Sequence[Size | None]) -> int | None:
    """How much a value grows in a period, from what it was at three heads in a row."""
    first, second, third = values
    if first is not None and first == second == third:
        return 0
    if isinstance(first, int) and isinstance(second, int) and isinstance(third, int):
        return third - second if third - second == second - first else None
    return None


class History:
    """The latest turns of one run of a loop."""

    def __init__(self) -> None:
        self.turns: list[LoopHead] = []

    def add(self, keys: Hashable, states: Sequence[State[M]], margins: Sequence[Margin]) -> None:
        snapshots = [PathValues(state.registers[:], state.cells.copy(), state.machine.mark()) for state in states]
        self.turns = self.turns[-2 * MAX_PERIOD :]
        self.turns.append(LoopHead(keys, snapshots, margins, hash(tuple([margin[1:] for margin in margins]))))

    def period(self) -> Period | None:
        """The shortest period that has just repeated, and will again."""
        turns = self.turns
        for length in range(1, (len(turns) + 1) // 2):
            earlier, later = turns[-2 * length : -length], turns[-length:]
            if any(
                a.limits != b.limits or len(a.margins) != len(b.margins) for a, b in zip(earlier, later, strict=True)
            ):
                continue
            if not turns[-1].keys == earlier[-1].keys == turns[-2 * length - 1].keys or not self._is_linear(length):
                continue
            pairs = (
                pair for a, b in zip(earlier, later, strict=True) for pair in zip(a.margins, b.margins, strict=True)
            )
            margins = [(new, new.value - old.value) for old, new in pairs]
            room = (((each.high if by > 0 else each.low) - each.value, by) for each, by in margins if by)
            laps = min((int(left) // by for left, by in room if not math.isinf(left)), default=0)
            if laps > 0:
                return Period(length, laps, margins)
        return None

    def _heads(self, length: int) -> list[tuple[PathValues, ...]]:
        return list(zip(*(self.turns[-1 - length * back].snapshots for back in (2, 1, 0)), strict=True))

    def _is_linear(self, length: int) -> bool:
        for heads in self._heads(length):
            held = [[head.cells.get(cell) for head in heads] for cell in heads[-1].cells]
            for values in (*zip(*(head.registers for head in heads), strict=True), *held):
                if isinstance(values[-1], int) and _step(values) is None:
                    return False
        return True

    def advance(self, states: Sequence[State[M]], length: int, laps: int) -> list[int]:
        """Move the scalars on by so many periods. Gives each machine's mark of a period ago."""
        marks = []
        for state, heads in zip(states, self._heads(length), strict=True):
            for register, values in enumerate(zip(*(head.registers for head in heads), strict=True)):
                step = _step(values)
                state.registers[register] = state.ledger.fresh() if step is None else values[-1] + step * laps
            steps = {cell: _step([head.cells.get(cell) for head in heads]) for cell in state.cells}
            state.cells = {cell: state.cells[cell] + step * laps for cell, step in steps.items() if step is not None}
            marks.append(heads[1].mark)
        self.turns = []
        return marks
