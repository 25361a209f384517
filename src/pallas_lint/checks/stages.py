"""When a mistake shows, and how far it spoils what comes after. `poison.py` says what follows from that."""

from __future__ import annotations

import enum


class Stage(enum.IntEnum):
    """In the order in which JAX gets to them."""

    DECLARING = enum.auto()  # A launch's own arguments: grid, specs, outputs.
    BINDING = enum.auto()  # Calling the kernel and the index maps.
    TRACING = enum.auto()  # What Python does with traced values.
    TYPING = enum.auto()  # Whether an operation takes its operands.
    LOWERING = enum.auto()  # What a backend or its compiler takes.
    ACCESSING = enum.auto()  # At run time: bounds and races.
    RESULT = enum.auto()  # At run time: what the outputs hold in the end.


class Spoils(enum.IntEnum):
    """Each takes in the ones before it."""

    OPERATION = enum.auto()  # Its own operation, result and buffers.
    WRITES = enum.auto()  # A write of the launch may be missing because of it.
    EFFECTS = enum.auto()  # So may the conditions on any access, or their order.
    WIRING = enum.auto()  # The kernel may not have got the Refs that were meant.


# Beside the rules that rest on sizes, those in which one wrong shape or one missing `.at` may show.
ON_SHAPES = frozenset(
    "alias-index-out-of-range array-where-ref-is-needed block-rank-mismatch copy-shape-mismatch grid-overruns-array "
    "index-map-result-length-mismatch item-assignment-on-array loop-carry-mismatch size-not-multiple-of-128 "
    "slice-overruns-ref stored-shape-mismatch tcgen05-mma-bad-shape tiling-does-not-divide-shape "
    "tmem-allocation-invalid too-many-indices wgmma-bad-shape".split()
)
