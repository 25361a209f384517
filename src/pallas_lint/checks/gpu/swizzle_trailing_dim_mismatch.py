"""A swizzle whose width in bytes is not that of the buffer's rows or tiles."""

from __future__ import annotations

from pallas_lint.analyses.smem_transforms import SWIZZLES
from pallas_lint.checks.gpu.declarations import DeclarationRule, SmemDeclaration
from pallas_lint.checks.stages import Stage
from pallas_lint.symbolic.algebra import show, substitute
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Size


def _never_fits(swizzle: Size, width: Size, bits: int, constraints: Constraints) -> bool:
    if isinstance(swizzle, int):
        return swizzle in SWIZZLES and constraints.equal(width, swizzle * 8 // bits) is False
    return swizzle.atom is not None and all(
        _never_fits(value, substitute(width, {swizzle.atom: value}), bits, constraints) for value in SWIZZLES
    )


class SwizzleTrailingDimMismatch(DeclarationRule):
    code, name = "PAL408", "swizzle-trailing-dim-mismatch"
    stage = Stage.LOWERING

    def check(self, declared: SmemDeclaration, constraints: Constraints) -> None:
        (tiling, swizzle), dtype = declared.arrangement, declared.dtype
        rows = tiling or declared.shape
        if swizzle is None or dtype is None or not rows or not _never_fits(swizzle, rows[-1], dtype.bits, constraints):
            return
        size, width = (show(each) if isinstance(each, int) else f"`{show(each)}`" for each in (swizzle, rows[-1]))
        wanted = show(swizzle * 8 // dtype.bits if dtype.bits < 8 else swizzle // (dtype.bits // 8))
        self.report(
            declared.transforms_arg.node,
            f"A swizzle of {size} bytes needs rows of {wanted} {dtype} elements, but the "
            f"{'tile' if tiling else 'untiled buffer'} is {width} wide, so allocating it raises ValueError; "
            f"put TilingTransform((8, {wanted})) before the swizzle, or choose the swizzle that fits",
        )
