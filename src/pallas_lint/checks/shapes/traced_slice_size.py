"""A size is traced: that of a `pl.ds` in a load or a store, or one in a shape."""

from __future__ import annotations

from pallas_lint.checks.shapes.base import FaultRule
from pallas_lint.checks.traced_values import cause, is_traced
from pallas_lint.ir.invalid import Fault, Invalid
from pallas_lint.ir.ops import Load, Store
from pallas_lint.ir.traced import Array, is_obj
from pallas_lint.syntax.walk import quote


class TracedSliceSize(FaultRule):
    code, name, fault = "PAL252", "traced-slice-size", Fault.TRACED_SIZE

    def visit_Invalid(self, op: Invalid) -> None:
        if op.fault is self.fault and type(size := op.operands[0].value) is Array and is_traced(size, op):
            self.report(op.node, f"A size here is traced{cause(size)}, so JAX raises an error; {op.advice}")

    def visit_Load(self, op: Load | Store) -> None:
        for pick in op.indexing.picks:
            size = pick.written.value.arg("size") if pick.written and is_obj(pick.written.value, "pl.ds") else None
            if size and type(size.value) is Array and is_traced(size.value, op):
                self.report(
                    op.node,
                    f"The size {quote(size.node, 'of this `pl.ds`')} is traced{cause(size.value)}, but only a copy can "
                    "have a size that is not static, so JAX raises an error; `pl.ds` takes a start and a size, not an "
                    "end, so give a Python integer, and mask what is too much",
                )

    visit_Store = visit_Load
