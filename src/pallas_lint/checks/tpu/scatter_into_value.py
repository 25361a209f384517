"""Part of an array is updated, which on a TPU only a store to a Ref can do."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call, ValueUpdate
from pallas_lint.settings import TPU

UPDATES = ("lax.dynamic_update_slice", "lax.dynamic_update_slice_in_dim", "lax.dynamic_update_index_in_dim")


class ScatterIntoValue(LoweringRule):
    code = "PAL304"
    name = "scatter-into-value"
    stage = Stage.LOWERING
    backend = TPU
    calls = UPDATES

    def visit_Call(self, op: Call) -> None:
        self.check_call(op)

    def visit_ValueUpdate(self, op: ValueUpdate) -> None:
        self.check_update(op)
