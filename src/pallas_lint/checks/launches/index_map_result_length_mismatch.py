"""An index map that does not return one index for each dimension of its block."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import counted
from pallas_lint.ir.ops import IndexMap


class IndexMapResultLengthMismatch(Rule):
    code, name = "PAL204", "index-map-result-length-mismatch"
    stage = Stage.BINDING

    def visit_IndexMap(self, op: IndexMap) -> None:
        window = op.window
        shape = window.array_shape if window.whole else window.block
        if shape is not None and len(window.results) != len(shape):
            block = window.spec.arg("block_shape") if window.spec else None
            self.report(
                op.node,
                f"The index map returns {counted(len(window.results), 'index', 'indices')} for a block of "
                f"{counted(len(shape), 'dimension')}, so JAX raises ValueError; return one block index for each "
                "dimension, squeezed ones included",
                related=[(window.spec.node, "the BlockSpec")] if window.spec else (),
                dedupe_key=block.origin().node if block else None,
            )
