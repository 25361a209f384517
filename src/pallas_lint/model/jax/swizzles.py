"""Mosaic GPU's choice of a swizzle."""

from __future__ import annotations

from pallas_lint.model.events import Call
from pallas_lint.model.symbolic.symbols import Unknown, symbol
from pallas_lint.model.tracer import Tracer, models
from pallas_lint.model.values import Value


@models("plgpu.find_swizzle")
def _find_swizzle(t: Tracer, call: Call) -> Value:
    bits = t.facts.resolve(call.args.get("minor_dim_bits", 0))
    if type(bits) is int:
        return next((swizzle for swizzle in (128, 64, 32, 16) if bits % (swizzle * 8) == 0), t.fresh("int"))
    return symbol("find_swizzle", bits, kind="int") if type(bits) is Unknown else t.fresh("int")
