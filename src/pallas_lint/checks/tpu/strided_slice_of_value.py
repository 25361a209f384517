"""A loaded array is sliced with a step."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.operations.calls import takes_traced_values
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call, ValueIndex
from pallas_lint.settings import TPU

_ADVICE = {
    "stride": "stride the rows of a Ref (`ref[::2, :]`), or separate the elements outside the kernel",
    "reversal": "reverse it outside the kernel",
}


class StridedSliceOfValue(LoweringRule):
    code = "PAL319"
    name = "strided-slice-of-value"
    stage = Stage.LOWERING
    backend = TPU
    calls = ("lax.slice", "lax.slice_in_dim")

    def visit_Call(self, op: Call) -> None:
        given = op.constraints.resolve(op.args.get("strides" if op.name == "lax.slice" else "stride", 3))
        strides = given if type(given) in (tuple, list) else (given,)
        stride = next((stride for stride in strides if type(stride) is int and stride > 1), None)
        if stride and self.lowers(op, op.result) and takes_traced_values(op):
            for failure in self.failures(op, "array[]"):
                if failure.when == "stride":
                    self.refuse(op, f"`{op.name}` with a stride of {stride}", failure, _ADVICE["stride"])

    def visit_ValueIndex(self, op: ValueIndex) -> None:
        cut, failure = self.failing_cut(op, *_ADVICE)
        if cut and failure:
            self.refuse(op, f"{cut.phrase} of {cut.pick.step}", failure, _ADVICE[cut.kind])
