"""Keeping the garbage collector away from syntax trees, whose many nodes it would scan again and again."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterator

YOUNG_BLOCKS = 200_000  # Of memory, about 80 bytes each.
OLD_BLOCKS = 800_000

_blocks_after = {"young": 0, "all": 0}  # The last collection of each kind.


def collect_young() -> None:
    """Paths are full of cycles, so only the collector frees them. Call it when some have just been let go."""
    if sys.getallocatedblocks() > _blocks_after["young"] + YOUNG_BLOCKS:
        gc.collect(0)
        _blocks_after["young"] = sys.getallocatedblocks()


def collect_old() -> None:
    """The same for trees, which outlive paths. Call it between checks."""
    if sys.getallocatedblocks() > _blocks_after["all"] + OLD_BLOCKS:
        collect_all()


def collect_all() -> None:
    gc.collect()
    _blocks_after["young"] = _blocks_after["all"] = sys.getallocatedblocks()


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
