"""Mosaic GPU's choice of a swizzle."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import Value
from pallas_lint.symbolic.symbols import SymExpr, symbol


@models("plgpu.find_swizzle")
def _find_swizzle(t: Tracer, call: Call) -> Value:
    bits = t.resolve(call.args.get("minor_dim_bits", 0))
    if type(bits) is int:
        return next((swizzle for swizzle in (128, 64, 32, 16) if bits % (swizzle * 8) == 0), t.fresh("int"))
    return symbol("find_swizzle", bits, kind="int") if type(bits) is SymExpr else t.fresh("int")
