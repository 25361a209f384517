"""SMEM operands of `wgmma` that are not tiled and swizzled as the tensor cores read them."""

from __future__ import annotations

from pallas_lint.analyses.smem_transforms import SWIZZLES
from pallas_lint.checks.gpu.wgmma import MmaOperand, WgmmaRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Ref
from pallas_lint.symbolic.algebra import show


def _advice(operand: MmaOperand) -> str:
    width = 1024 // operand.dtype.bits if operand.dtype else "128 // itemsize"
    return f"transforms=(plgpu.TilingTransform((8, {width})), plgpu.SwizzleTransform(128))"


class WgmmaOperandTransforms(WgmmaRule):
    code, name = "PAL412", "wgmma-operand-transforms"
    stage = Stage.LOWERING

    def problem(self, call: Call, acc: MmaOperand, a: MmaOperand, b: MmaOperand) -> str | None:
        trace, constraints = call.trace, call.constraints
        checks_tiles = isinstance(a.value, Ref) or trace.semantics == "Warpgroup"
        for operand in (a, b):
            if operand.arrangement is None:
                continue
            tiling, swizzle = operand.arrangement
            if not tiling and swizzle is None:
                if trace.semantics == "Lane":
                    why = f" (the default in {self.jax})" if trace.semantics_assumed else ""
                    return (
                        f"Under Lane semantics{why} wgmma needs {operand.name} tiled and swizzled, but it has no "
                        f"transforms, so lowering raises ValueError; declare it with {_advice(operand)}"
                    )
            elif not tiling or swizzle is None:
                return (
                    f"wgmma needs {operand.name} both tiled and swizzled, but it has no "
                    f"{'swizzle' if tiling else 'tiling'}, so lowering fails; declare it with {_advice(operand)}"
                )
            elif checks_tiles and len(tiling) == 2 and constraints.equal(tiling[0], 8) is False:
                return (
                    f"wgmma needs tiles of 8 rows, but those of {operand.name} are {show(tiling)}, "
                    f"so lowering fails; use TilingTransform({show((8, tiling[1]))})"
                )
        left, right = (each.arrangement.swizzle if each.arrangement else None for each in (a, b))
        if left in SWIZZLES and right in SWIZZLES and left != right:
            return (
                f"wgmma needs one swizzle for both operands, but {a.name} has {show(left)} and {b.name} has "
                f"{show(right)}, so lowering fails; give both the same tiling and swizzle"
            )
        return None
