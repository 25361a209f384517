"""The branches of `lax.cond` or `lax.switch` return unlike values."""

from __future__ import annotations

import itertools

from pallas_lint.checks.shapes.base import ShapeRule, is_near_a_launch
from pallas_lint.checks.shapes.unlike import first_difference
from pallas_lint.ir.invalid import Branches


class CondBranchMismatch(ShapeRule):
    code, name = "PAL251", "cond-branch-mismatch"

    def visit_Branches(self, op: Branches) -> None:
        for a, b in itertools.pairwise(op.results):
            if (found := first_difference(a.value, b.value, op)) and is_near_a_launch(op, op.result):
                self.report(
                    op.node,
                    f"One branch of `{op.name}` returns {found.first} and another {found.second}, so JAX raises "
                    f"TypeError; return the same {found.aspect} from each",
                    related=[(a.node, f"returns {found.first}"), (b.node, f"returns {found.second}")],
                )
                return
