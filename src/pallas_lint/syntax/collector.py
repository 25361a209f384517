"""Keeping the garbage collector away from syntax trees, whose many nodes it would scan again and again.

Paths and trees are full of cycles, so only the collector frees them. While it is paused, it runs only where some have
just been let go, and not at all for a caller that had paused it already, as an editor does to keep the paths.
"""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterator

YOUNG_BLOCKS = 200_000  # Of memory, about 80 bytes each.
OLD_BLOCKS = 800_000

_blocks_after: dict[str, int] = {}  # The last collection of each kind.
_was_collecting = [True]  # Before each pause that is under way.


def _is_due(kind: str, growth: int) -> bool:
    blocks = sys.getallocatedblocks()
    return _was_collecting[-1] and blocks > _blocks_after.setdefault(kind, blocks) + growth


def collect_young() -> None:
    """For paths, after an entry point."""
    if _is_due("young", YOUNG_BLOCKS):
        gc.collect(0)
        _blocks_after["young"] = sys.getallocatedblocks()


def collect_old() -> None:
    """For trees, between checks."""
    if _is_due("all", OLD_BLOCKS):
        collect_all()


def collect_all() -> None:
    gc.collect()
    _blocks_after["young"] = _blocks_after["all"] = sys.getallocatedblocks()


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
