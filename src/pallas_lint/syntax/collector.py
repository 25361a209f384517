"""Keeping the garbage collector away from syntax trees, whose many nodes it would scan again and again.

Paths and trees are full of cycles, so only the collector frees them. While it is paused, it runs only where some have
just been let go, and for a caller that had paused it already, as an editor does, only if memory is short.
"""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterator

# Blocks of memory, about 80 bytes each, that may be added before a generation is collected.
FOR_PATHS, FOR_A_FILE, FOR_A_LARGE_FILE, FOR_TREES = 150_000, 50_000, 500_000, 600_000
CEILING, ABOVE_THE_CEILING = 1_600_000, 300_000

_blocks_after = [0, 0, 0]  # The last collection of each generation.
_was_collecting = [True]  # Before each pause that is under way.


def _collect(generation: int, growth: int) -> None:
    blocks = sys.getallocatedblocks()
    _blocks_after[generation] = _blocks_after[generation] or blocks
    if _was_collecting[-1] and blocks >= _blocks_after[generation] + growth:
        _collect_now(generation)


def _collect_now(generation: int) -> None:
    gc.collect(generation)
    _blocks_after[: generation + 1] = [sys.getallocatedblocks()] * (generation + 1)


def is_memory_short() -> bool:
    """Whether it is time to let go of what is only kept to save time, and then to `collect_all`."""
    return sys.getallocatedblocks() > max(CEILING, _blocks_after[2] + ABOVE_THE_CEILING)


def collect_all() -> None:
    _collect_now(2)


def collect_young() -> None:
    """For what was made and let go while an entry point's paths are in use, such as a path that tested a candidate."""
    _collect(0, FOR_PATHS)


def collect_paths() -> None:
    """After an entry point."""
    collect_young()
    _collect(1, FOR_A_LARGE_FILE)


def collect_trees() -> None:
    """After a check, or when other files have been let go."""
    _collect(1, FOR_A_FILE)
    _collect(2, FOR_TREES)


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    _was_collecting.append(collecting := gc.isenabled())
    gc.disable()
    try:
        yield
    finally:
        _was_collecting.pop()
        if collecting:
            gc.enable()
