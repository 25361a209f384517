from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.data.backends import default_lowering_semantics
from pallas_lint.ir.ops import Call, Doubt, Effect, Load, Op, Store, ValueIndex
from pallas_lint.ir.traced import Array
from pallas_lint.settings import MOSAIC_GPU

_CONVERSIONS = ("jnp.astype", "lax.convert_element_type", "jnp.asarray", "jnp.reshape", "jnp.broadcast_to")


def _is_operation(op: Op) -> bool:
    if isinstance(op, Call | Load | ValueIndex):
        return type(op.result) is Array and op.is_lowered(op.result)
    return isinstance(op, Store | Effect)


def _is_alike(a: Array, b: Array) -> bool:
    return (a.dims, a.dtype) == (b.dims, b.dtype)


def _lacks_cast(iota: Call) -> bool:
    """Whether the next operation that JAX traces is surely not a layout cast of the iota."""
    ops, value = iota.trace.ops, iota.result
    if type(value) is not Array:
        return False
    for op in ops[ops.index(iota) + 1 :]:
        if isinstance(op, Doubt) and op.runs_code:
            return False
        if isinstance(op, Call) and any(arg.value is value for arg in op.args):
            result = op.result
            if op.name == "plgpu.layout_cast":
                return op.region is not iota.region
            if op.name in _CONVERSIONS and type(result) is Array and _is_alike(result, value):
                value = result  # It changes nothing, so JAX does not trace it.
                continue
        if _is_operation(op):
            return True
    return False


def _is_shifted(call: Call) -> bool:
    start, stop, step = (call.args.get(name, place) for place, name in enumerate(("start", "stop", "step")))
    return call.name == "jnp.arange" and stop is not None and type(start) is int and start != 0 and step is None


class IotaWithoutLayout(Rule):
    code, name = "PAL104", "iota-without-layout"
    stage = Stage.LOWERING
    calls = ("lax.iota", "lax.broadcasted_iota", "jnp.arange", "plgpu.broadcasted_iota")

    def visit_Call(self, call: Call) -> None:
        trace = call.trace
        if trace.backend != MOSAIC_GPU or not call.is_lowered(call.result):
            return
        if call.name == "plgpu.broadcasted_iota" and call.args.get("layout") is not None:
            return
        if trace.semantics == "Lane" and not trace.semantics_assumed:
            outcome = "cannot be lowered under Lane semantics"
        elif trace.semantics == "Warpgroup" and not trace.semantics_assumed:
            return
        elif self.jax.assumed:
            outcome = (
                "cannot be lowered under Lane semantics, the default before JAX 0.11 (no pin or setting gives the "
                "JAX version, so a newer one is only assumed)"
            )
        elif default_lowering_semantics(self.jax.number) == "Lane":
            outcome = f"cannot be lowered under Lane semantics, the default in {self.jax}"
        else:
            return
        if _is_shifted(call):
            self.report(
                call.node,
                f"With a start other than 0, `jnp.arange` computes on an iota that has no layout, so it {outcome}; "
                "cast `jnp.arange(n)` with `plgpu.layout_cast`, then add the start",
            )
        elif _lacks_cast(call):
            self.report(
                call.node,
                f"This `{call.name}` has no layout, so it {outcome}; wrap it directly in "
                "`plgpu.layout_cast(..., layout)`, or call `plgpu.broadcasted_iota(..., layout=layout)`",
            )
