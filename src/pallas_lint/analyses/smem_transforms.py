"""How a Mosaic GPU buffer is tiled and swizzled."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.ir.kinds import IndexKind, Space
from pallas_lint.ir.traced import Ref, Shape, is_obj
from pallas_lint.ir.values import Value
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Size, SymExpr

SWIZZLES = (32, 64, 128)


class Arrangement(NamedTuple):
    """An empty `tiling` and a `swizzle` of None say that the transform is absent."""

    tiling: Shape = ()
    swizzle: Size | None = None

    def tiled(self, shape: Shape) -> Shape:
        """The shape in memory: the leading dimensions, the numbers of tiles, and the tile."""
        split = len(shape) - len(self.tiling)
        counts = [size // tile for size, tile in zip(shape[split:], self.tiling, strict=True)]
        return (*shape[:split], *counts, *self.tiling)


def sizes_in(value: Value, constraints: Constraints) -> Shape | None:
    """A tuple or list of sizes, with what is known put in; None for anything else."""
    value = constraints.expand(value)
    if type(value) not in (tuple, list):
        return None
    sizes: Shape = constraints.resolve(tuple(value))
    return sizes if all(type(size) in (int, SymExpr) for size in sizes) else None


def arrangement(transforms: Value, constraints: Constraints) -> Arrangement | None:
    """Read a `transforms` argument. None unless it is a tiling, a swizzle, both in that order, or empty."""
    if not isinstance(transforms, (tuple, list)):
        return None
    rest = list(transforms)
    tiling: Shape | None = ()
    swizzle = None
    if rest and is_obj(first := rest[0], "plgpu.TilingTransform"):
        tiling, rest = sizes_in(first.get("tiling"), constraints) or None, rest[1:]
    if rest and is_obj(first := rest[0], "plgpu.SwizzleTransform"):
        swizzle, rest = constraints.resolve(first.get("swizzle")), rest[1:]
        if type(swizzle) not in (int, SymExpr):
            return None
    if rest or tiling is None or any(type(tile) is int and tile < 1 for tile in tiling):
        return None
    return Arrangement(tiling, swizzle)


def arrangement_of(ref: Value, constraints: Constraints, transposed: bool = False) -> Arrangement | None:
    """That of an SMEM Ref whose view keeps every tiled dimension in its place or, if `transposed`, only swaps them."""
    if type(ref) is not Ref or not ref.is_leaf or ref.buffer.space is not Space.SMEM:
        return None
    found = arrangement(ref.buffer.transforms, constraints)
    if found is None:
        return None
    for step in ref.steps:
        if isinstance(step, str):
            if not (transposed and step == "transpose"):
                return None
        elif found.tiling:
            trailing = step.picks[-len(found.tiling) :]
            if not step.aligned or any(pick.kind not in (IndexKind.SLICE, IndexKind.DS) for pick in trailing):
                return None
    return found if ref.shape is None or len(ref.shape) >= len(found.tiling) else None
