"""A matrix product has operands that the TPU's matrix unit does not take, or not at that precision."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.tpu.matmuls import matmul_operands
from pallas_lint.data.devices import tpu_refuses
from pallas_lint.model.events import Call
from pallas_lint.model.jax.products import PRODUCTS
from pallas_lint.model.values import Lib, Value

_RAISED = ("highest", "float32", "high", "bfloat16_3x", "tensorfloat32")


class MatmulOperandsUnsupported(Rule):
    code = "PAL332"
    name = "matmul-operands-unsupported"
    calls = PRODUCTS

    def visit_Call(self, call: Call) -> None:
        dtypes = {str(arg.value.known_dtype) for arg in matmul_operands(call, self.strict)}
        precision = call.args.arg("precision", 3 if call.name == "lax.dot_general" else None)
        device = self.context.settings.device
        if "bfloat16" in dtypes and precision and _is_raised(precision.value):
            if tpu_refuses("highest-precision-on-bfloat16", device):
                self.report(
                    call.node,
                    "The TPU compiler refuses a raised `precision` for a bfloat16 operand; "
                    "drop the argument, or cast both operands to float32",
                )
        elif dtypes in ({"int32"}, {"int8"}) and tpu_refuses(f"{min(dtypes)}-matmul", device):
            chip = f"TPU {device}" if dtypes == {"int8"} else "The TPU"
            wider = "bfloat16" if dtypes == {"int8"} else "float32, which is exact up to 2**24"
            self.report(call.node, f"{chip} has no {min(dtypes)} matmul, so compiling fails; cast both to {wider}")


def _is_raised(precision: Value) -> bool:
    if type(precision) in (tuple, list) and precision:
        return all(map(_is_raised, precision))
    if type(precision) is Lib:
        return precision.name in ("lax.Precision.HIGHEST", "lax.Precision.HIGH")
    return type(precision) is str and precision in _RAISED
