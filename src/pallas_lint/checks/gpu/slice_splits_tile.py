"""A slice of a tiled or swizzled SMEM buffer that does not keep its tiles whole."""

from __future__ import annotations

from pallas_lint.analyses.smem_transforms import Arrangement, arrangement
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import IndexKind, Space
from pallas_lint.ir.ops import Effect, Load, Store
from pallas_lint.ir.traced import DimIndex, Ref
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Size

_SLICES = (IndexKind.SLICE, IndexKind.DS)


def _splits(pick: DimIndex, tile: Size, constraints: Constraints) -> bool:
    static = [pick.size] if pick.traced else [pick.start, pick.size]
    return not pick.is_whole and any(each is not None and constraints.divides(tile, each) is False for each in static)


def _problem(view: Ref, found: Arrangement, constraints: Constraints) -> tuple[DimIndex, str] | None:
    tiles = found.tiling or (None,)
    for step in view.steps:
        if isinstance(step, str) or not step.aligned or len(step.picks) < len(tiles):
            return None
        for pick, tile in zip(step.picks[-len(tiles) :], tiles, strict=True):
            if pick.kind not in _SLICES or pick.size is None:
                return None
            if tile is None and pick.extent is not None and constraints.less(pick.size, pick.extent):
                return pick, "is swizzled, and this takes a part of each row, so lowering fails; take whole rows"
            if tile is not None and _splits(pick, tile, constraints):
                start = "" if pick.traced else f" from {show(constraints.resolve(pick.start))} on"
                return pick, (
                    f"is stored in tiles of {show(found.tiling)}, and the {show(constraints.resolve(pick.size))} "
                    f"elements{start} split one, so lowering fails; use a start and a size in steps of {show(tile)}"
                )
    return None


class SliceSplitsTile(Rule):
    code, name = "PAL440", "slice-splits-tile"
    stage = Stage.LOWERING

    def visit_Load(self, op: Load) -> None:
        if op.ref.buffer.transforms and op.is_lowered(op.result):
            self._check(op, op.view)

    def visit_Store(self, op: Store) -> None:
        self._check(op, op.view)

    def visit_Effect(self, op: Effect) -> None:
        self._check(op, op.ref)

    def _check(self, op: Load | Store | Effect, view: Ref) -> None:
        buffer = view.buffer
        if not buffer.transforms or buffer.space is not Space.SMEM or op.trace.backend != MOSAIC_GPU:
            return
        found = arrangement(buffer.transforms, op.constraints)
        if found and op.trace.finished and (problem := _problem(view, found, op.constraints)):
            pick, message = problem
            self.report(pick.written.node if pick.written else op.node, f"`{buffer.name}` {message}")
