"""A kernel calls a function that the TPU's lowering has no rule for."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.dynamic_slice_of_value import DYNAMIC_SLICES
from pallas_lint.checks.tpu.scatter_into_value import UPDATES
from pallas_lint.ir.ops import Call
from pallas_lint.settings import TPU

_HAVE_THEIR_OWN_RULE = frozenset({*DYNAMIC_SLICES, *UPDATES, "jnp.take"})


class OperationNotLoweredOnTpu(LoweringRule):
    code = "PAL301"
    name = "operation-not-lowered-on-tpu"
    stage = Stage.LOWERING
    backend = TPU

    def wants(self, function: str) -> bool:
        return function not in _HAVE_THEIR_OWN_RULE and super().wants(function)

    def visit_Call(self, op: Call) -> None:
        self.check_call(op)
