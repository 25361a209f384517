"""A matrix product has operands that the TPU's matrix unit does not take, or not at that precision."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.matmuls import matmul_operands
from pallas_lint.data.devices import tpu_refuses
from pallas_lint.data.limits import RAISED_PRECISION_ON_BFLOAT16
from pallas_lint.ir.contractions import PRODUCTS, contraction
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import Lib, Value

_RAISED = ("highest", "float32", "high", "bfloat16_3x", "tensorfloat32")


class MatmulOperandsUnsupported(Rule):
    code = "PAL332"
    name = "matmul-operands-unsupported"
    stage = Stage.LOWERING
    calls = PRODUCTS

    def visit_Call(self, call: Call) -> None:
        dtypes = {str(getattr(arg.value, "known_dtype", None)) for arg in contraction(call)[0]}
        precision = call.args.get("precision", 3 if call.name == "lax.dot_general" else None)
        device = self.context.settings.device
        if "bfloat16" in dtypes and _is_raised(precision) and RAISED_PRECISION_ON_BFLOAT16.include(self.jax.number):
            feature = "highest-precision-on-bfloat16"
            message = (
                "The TPU compiler refuses a raised `precision` for a bfloat16 operand; "
                "drop the argument, or cast both operands to float32"
            )
        elif dtypes == {"int32"}:
            feature = "int32-matmul"
            message = "The TPU has no int32 matmul, so compiling fails; cast both to float32, exact up to 2**24"
        elif dtypes == {"int8"}:
            feature = "int8-matmul"
            message = f"TPU {device} has no int8 matmul, so compiling fails; cast both to bfloat16"
        else:
            return
        if tpu_refuses(feature, device) and matmul_operands(call, self.strict):
            self.report(call.node, message)


def _is_raised(precision: Value) -> bool:
    if isinstance(precision, (tuple, list)) and precision:
        return all(map(_is_raised, precision))
    if type(precision) is Lib:
        return precision.name in ("lax.Precision.HIGHEST", "lax.Precision.HIGH")
    return type(precision) is str and precision in _RAISED
