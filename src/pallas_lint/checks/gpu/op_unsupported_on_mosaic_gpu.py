"""A kernel does something to an array that Mosaic GPU's lowering has no rule for."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.operations.indices import ref_behind
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call, ValueIndex, ValueUpdate
from pallas_lint.settings import MOSAIC_GPU


class OpUnsupportedOnMosaicGpu(LoweringRule):
    code = "PAL406"
    name = "op-unsupported-on-mosaic-gpu"
    stage = Stage.LOWERING
    backend = MOSAIC_GPU

    def visit_Call(self, op: Call) -> None:
        self.check_call(op)

    def visit_ValueUpdate(self, op: ValueUpdate) -> None:
        self.check_update(op)

    def visit_ValueIndex(self, op: ValueIndex) -> None:
        cut, failure = self.failing_cut(op)
        if cut and failure:
            self.refuse(op, cut.phrase, failure, f"load the part that you need from {ref_behind(op.array)}")
