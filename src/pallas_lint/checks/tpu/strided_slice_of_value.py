"""A loaded array is sliced with a step."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.model.events import ValueIndex
from pallas_lint.settings import TPU

_ADVICE = {
    "stride": "stride the rows of a Ref (`ref[::2, :]`), or separate the elements outside the kernel",
    "reversal": "reverse it outside the kernel",
}


class StridedSliceOfValue(LoweringRule):
    code = "PAL319"
    name = "strided-slice-of-value"
    backend = TPU

    def visit_ValueIndex(self, event: ValueIndex) -> None:
        cut, failure = self.failing_cut(event, *_ADVICE)
        if cut and failure:
            self.refuse(event, f"{cut.phrase} of {cut.pick.step}", failure, _ADVICE[cut.kind])
