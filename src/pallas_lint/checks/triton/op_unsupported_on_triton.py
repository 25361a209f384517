"""A kernel calls a function that Triton's lowering has no rule for."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call
from pallas_lint.settings import TRITON


class OpUnsupportedOnTriton(LoweringRule):
    code = "PAL503"
    name = "op-unsupported-on-triton"
    stage = Stage.LOWERING
    backend = TRITON

    def visit_Call(self, op: Call) -> None:
        self.check_call(op)
