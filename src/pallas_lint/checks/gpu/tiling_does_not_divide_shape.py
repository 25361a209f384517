"""An SMEM buffer that is not a whole number of its tiles."""

from __future__ import annotations

from pallas_lint.checks.gpu.declarations import DeclarationRule, SmemDeclaration
from pallas_lint.checks.stages import Stage
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.constraints import Constraints


class TilingDoesNotDivideShape(DeclarationRule):
    code, name = "PAL414", "tiling-does-not-divide-shape"
    stage = Stage.LOWERING

    def check(self, declared: SmemDeclaration, constraints: Constraints) -> None:
        shape, tiling = declared.shape, declared.arrangement.tiling
        if shape is None or len(shape) < len(tiling):
            return
        for size, tile in zip(reversed(shape), reversed(tiling), strict=False):
            if constraints.equal(size % tile, 0) is False:
                padded = f"to {size + -size % tile}" if type(size) is type(tile) is int else "up"
                self.report(
                    declared.shape_arg.node,
                    f"Tiles of {show(tiling)} do not divide the SMEM shape {show(shape)}, so allocating it fails; "
                    f"round {show(size)} {padded}, or use a smaller tile and the swizzle that goes with it",
                )
                return
