"""A block shape of another rank than its array."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import counted
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import Launched
from pallas_lint.symbolic.algebra import show


class BlockRankMismatch(Rule):
    code, name = "PAL206", "block-rank-mismatch"
    stage = Stage.DECLARING

    def visit_Launched(self, op: Launched) -> None:
        for buffer in op.owner.buffers:
            window = buffer.window
            if window is None or window.spec is None or window.block is None or window.array_shape is None:
                continue
            missing = len(window.array_shape) - len(window.block)
            if missing == 0 or (op.owner.kind != PALLAS_CALL and op.owner.arg("tiling")):
                continue
            advice = "drop the extra dimension from the block and its index map, or reshape the array"
            if missing > 0:
                advice = "add `None` for each dimension that is taken one at a time, and its index to the index map"
            written = window.spec.arg("block_shape") or window.site
            self.report(
                written.passed().node,
                f"The block has {counted(len(window.block), 'dimension')} but the {buffer.role} of shape "
                f"{show(window.array_shape)} has {len(window.array_shape)}, so JAX raises an error; {advice}",
                dedupe_key=written.origin().node,
                about=buffer,
            )
