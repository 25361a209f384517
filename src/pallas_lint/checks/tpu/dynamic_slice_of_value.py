"""A loaded array is cut at a traced position, which on a TPU only a Ref can be."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.operations.indices import ref_behind
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.ops import Call, Load, ValueIndex
from pallas_lint.settings import TPU

DYNAMIC_SLICES = ("lax.dynamic_slice", "lax.dynamic_slice_in_dim", "lax.dynamic_index_in_dim")


class DynamicSliceOfValue(LoweringRule):
    code = "PAL303"
    name = "dynamic-slice-of-value"
    stage = Stage.LOWERING
    backend = TPU
    calls = DYNAMIC_SLICES

    def visit_Call(self, op: Call) -> None:
        self.check_call(op)

    def visit_ValueIndex(self, op: ValueIndex) -> None:
        cut, failure = self.failing_cut(op, "traced integer", "negative integer")
        load = op.array.op
        if (
            cut and failure and not (isinstance(load, Load) and load.ref.buffer.space is Space.SMEM)
        ):  # That load fails first.
            advice = f"index {ref_behind(op.array)} instead" if cut.pick.traced else "count from the front"
            self.refuse(op, cut.phrase, failure, advice)
