"""Shapes that `wgmma` cannot multiply."""

from __future__ import annotations

from pallas_lint.analyses.smem_transforms import SWIZZLES
from pallas_lint.checks.gpu.wgmma import MmaOperand, WgmmaRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call
from pallas_lint.symbolic.algebra import show


class WgmmaBadShape(WgmmaRule):
    code, name = "PAL410", "wgmma-bad-shape"
    stage = Stage.LOWERING

    def problem(self, call: Call, acc: MmaOperand, a: MmaOperand, b: MmaOperand) -> str | None:
        constraints = call.constraints
        sizes = {
            letter: [each.shape[axis] for each, axis in places if each.shape]
            for letter, places in (("M", ((acc, 0), (a, 0))), ("N", ((acc, 1), (b, 1))), ("K", ((a, 1), (b, 0))))
        }
        if any(len(pair) == 2 and constraints.equal(*pair) is False for pair in sizes.values()):
            shapes = ", ".join(f"{each.name} is {show(each.shape)}" for each in (acc, a, b) if each.shape)
            swapped = acc.shape and a.shape and b.shape == (acc.shape[1], a.shape[1])
            advice = "pass the right operand as .transpose((1, 0))" if swapped else "make the sizes agree"
            return f"wgmma needs shapes (M, N), (M, K) and (K, N), but {shapes}, so tracing raises ValueError; {advice}"
        for m in sizes["M"]:
            if constraints.divides(64, m) is False:
                return f"wgmma works on 64 rows at a time, but M is {show(m)}, so lowering fails; use a multiple of 64"
        for n in sizes["N"]:
            if constraints.divides(8, n) is False or constraints.less(256, n):
                return f"wgmma cannot make N = {show(n)} columns, so lowering fails; use a multiple of 8, at most 256"
        dtype = b.dtype or a.dtype
        if dtype is None or (a.dtype and a.dtype.bits != dtype.bits):
            return None
        swizzle = b.arrangement and b.arrangement.swizzle
        if isinstance(swizzle, int) and a.arrangement and a.arrangement.swizzle not in (None, swizzle):
            return None
        step = (swizzle if isinstance(swizzle, int) and swizzle in SWIZZLES else min(SWIZZLES)) * 8 // dtype.bits
        for k in sizes["K"]:
            if constraints.divides(step, k) is False:
                return (
                    f"wgmma contracts these operands {step} {dtype} elements at a time, but K is {show(k)}, "
                    f"so lowering fails; use a multiple of {step}"
                )
        return None
