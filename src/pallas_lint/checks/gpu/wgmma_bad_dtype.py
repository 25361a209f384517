"""Element types that `wgmma` cannot multiply or accumulate."""

from __future__ import annotations

from pallas_lint.checks.gpu.wgmma import MmaOperand, WgmmaRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array

_FP8 = {"float8_e4m3fn", "float8_e5m2"}
_ACCUMULATORS = {
    "float32": ("float32",),
    "bfloat16": ("float32",),
    "int8": ("int32",),
    **dict.fromkeys(("float16", *_FP8), ("float32", "float16")),
}


class WgmmaBadDtype(WgmmaRule):
    code, name = "PAL411", "wgmma-bad-dtype"
    stage = Stage.LOWERING

    def problem(self, call: Call, acc: MmaOperand, a: MmaOperand, b: MmaOperand) -> str | None:
        if a.dtype and b.dtype and a.dtype != b.dtype and {a.dtype.name, b.dtype.name} != _FP8:
            return (
                f"wgmma needs operands of one dtype, but {a.name} is {a.dtype} and {b.name} is {b.dtype}, "
                f"so tracing raises ValueError; cast the left one to {b.dtype}"
            )
        dtype = b.dtype or a.dtype
        if dtype is None and acc.dtype and acc.dtype.name not in ("float32", "float16", "int32"):
            return (
                f"wgmma cannot accumulate in {acc.dtype}, so lowering fails; "
                f"make {acc.name} {'int32' if acc.dtype.is_integer else 'float32'}, and cast the result afterwards"
            )
        if dtype is None or dtype.name not in _ACCUMULATORS:
            return None
        allowed = _ACCUMULATORS[dtype.name]
        if acc.dtype and acc.dtype.name not in allowed:
            return (
                f"wgmma cannot accumulate {dtype} products in {acc.dtype}, so lowering fails; "
                f"make {acc.name} {' or '.join(allowed)}, and cast the result afterwards"
            )
        if dtype.bits == 32 and isinstance(a.value, Array):
            return (
                f"wgmma takes no {dtype} operand from registers, so lowering fails; "
                f"cast {a.name} and {b.name} to a 16-bit type, or pass both in SMEM"
            )
        if dtype.bits != 16 and b.arrangement and b.transposes == 0:
            return (
                f"wgmma reads {dtype} operands only along K, but {b.name} is stored as (K, N), so lowering raises "
                "ValueError; store it as (N, K) and pass it as .transpose((1, 0)), or use a 16-bit type"
            )
        if dtype.bits != 16 and a.arrangement and a.transposes == 1 and _is_matrix(a):
            return (
                f"wgmma reads {dtype} operands only along K, but {a.name} is stored as (K, M), so lowering raises "
                "ValueError; store it as (M, K), or use a 16-bit type"
            )
        return None


def _is_matrix(operand: MmaOperand) -> bool:
    """Whether the buffer itself has two dimensions, so that a transpose can only be the swap of them."""
    return (
        operand.value is not None
        and not isinstance(operand.value, Array)
        and len(operand.value.buffer.shape or ()) == 2
    )
