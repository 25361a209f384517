"""Spending steps where they can show something new.

A small file is traced lavishly. In a large one, paths that differ only outside a kernel would trace that kernel again
and again, so a kernel is left out once tracing it has stopped reaching new branches.
"""

from __future__ import annotations

from collections.abc import Hashable

import libcst as cst

LAVISH_STEPS = 1_200  # Until a file has taken this many, nothing is spared.
STEPS_PER_LINE = 2  # Past this allowance, an entry point gets two paths, and one for each large branch.


class Thrift:
    def __init__(self, lines: int) -> None:
        self.steps = 0  # Of the paths that have ended.
        self._allowance = LAVISH_STEPS + STEPS_PER_LINE * lines
        self.too_long: set[cst.CSTNode] = set()  # Functions that took more than `steps_for_a_result`.
        self._branches: set[tuple[cst.CSTNode, bool]] = set()
        self._fruitless: dict[Hashable, int] = {}  # For each kernel, its traces in a row that found no new branch.

    @property
    def is_lavish(self) -> bool:
        return self.steps < LAVISH_STEPS

    @property
    def is_spent(self) -> bool:
        return self.steps > self._allowance

    @property
    def steps_for_a_result(self) -> int:
        """How long a call of code without Pallas is followed outside a kernel."""
        return 400 if self.is_lavish else 120

    @property
    def branches_seen(self) -> int:
        return len(self._branches)

    def note_branch(self, test: cst.CSTNode, outcome: bool) -> None:
        self._branches.add((test, outcome))

    def note_kernel(self, kernel: Hashable, branches_before: int) -> None:
        is_fruitless = kernel in self._fruitless and self.branches_seen == branches_before
        self._fruitless[kernel] = self._fruitless[kernel] + 1 if is_fruitless else 0

    def can_spare(self, kernel: Hashable) -> bool:
        return not self.is_lavish and self._fruitless.get(kernel, 0) > 0
