"""What one entry point may spend. Nothing here is shared between entry points, so none costs another a finding."""

from __future__ import annotations

import sys
from collections.abc import Collection, Hashable
from typing import NamedTuple

import libcst as cst

from pallas_lint.ir.launches import EntryPoint

MAX_STEPS = 100_000  # On one path. A step is about one statement or call.
MAX_PATHS = 64  # That run to their end.
MAX_IDLE_PATHS = 6  # A caller is left after so many paths in a row that gave no kernel new sizes.
STEPS_FOR_PATHS = 50_000  # Past this, no further path is begun.
STEPS_FOR_COMBINATIONS = 600  # Up to this, there are also paths that only combine branches in new ways.
STEPS_FOR_REPEATS = 3_000  # Past this, a kernel is skipped once tracing it has stopped reaching new branches.
STEPS_FOR_A_RESULT = 600  # For a call of code without Pallas, outside a kernel.
STEPS_FOR_A_SIZE = 6000  # The same, for a wrapper that has real sizes.


class Glance(NamedTuple):
    """The further limits of an editor's first look."""

    paths: int = sys.maxsize  # Also those that raise.
    kernels: int = sys.maxsize  # That one path traces.
    trials: int = sys.maxsize  # Paths that test a candidate.


WHOLE = Glance()


class Budget:
    def __init__(self, most: Glance = WHOLE) -> None:
        self.most = most
        self.entry = EntryPoint()
        self.steps = 0  # Of the paths that have ended.
        self.paths = 0
        self.too_long: set[cst.CSTNode] = set()  # Functions that took more than STEPS_FOR_A_RESULT.
        self.called_apart: set[cst.CSTNode] = set()  # Callbacks that only code out of sight calls.
        self.branches: set[tuple[cst.CSTNode, bool]] = set()  # The arms that some path has run.
        self._is_stale: dict[Hashable, bool] = {}  # For each kernel, whether its last trace found no new branch.
        self._settings: set[tuple[Hashable, Hashable]] = set()  # Each kernel with each setting that it was traced with.

    @property
    def is_spent(self) -> bool:
        return self.steps > STEPS_FOR_PATHS or self.paths >= MAX_PATHS

    @property
    def is_half_spent(self) -> bool:
        return self.steps > STEPS_FOR_PATHS // 2 or self.paths >= MAX_PATHS // 2

    def note_kernel(self, kernel: Hashable, settings: Collection[Hashable], branches_before: int) -> None:
        self._is_stale[kernel] = kernel in self._is_stale and len(self.branches) == branches_before
        self._settings.update((kernel, setting) for setting in settings)

    def can_skip(self, kernel: Hashable, settings: Collection[Hashable]) -> bool:
        """`settings` are the flags and modes that the kernel gets, each with its name."""
        is_stale = self.steps > STEPS_FOR_REPEATS and self._is_stale.get(kernel, False)
        return is_stale and all((kernel, setting) in self._settings for setting in settings)
