"""A swizzle that the hardware does not have."""

from __future__ import annotations

from pallas_lint.analyses.smem_transforms import SWIZZLES
from pallas_lint.checks.base import Rule
from pallas_lint.ir.ops import Construct


class InvalidSwizzle(Rule):
    code, name = "PAL422", "invalid-swizzle"

    def visit_Construct(self, op: Construct) -> None:
        given = op.obj.arg("swizzle") if op.obj.kind == "plgpu.SwizzleTransform" else None
        swizzle = op.constraints.resolve(given.value) if given else None
        if given is None or type(swizzle) is not int or swizzle in SWIZZLES:
            return
        advice = "use 32, 64 or 128 bytes, with a tile of that width"
        if swizzle < min(SWIZZLES):
            advice += ", or leave the swizzle out for rows this narrow"
        self.report(
            given.node, f"There is no swizzle of {swizzle} bytes, so SwizzleTransform raises ValueError; {advice}"
        )
