"""Code that each warp runs by itself handles an array, or splits into warps again."""

from __future__ import annotations

from collections.abc import Iterator

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import RegionKind, Space
from pallas_lint.ir.launches import CORE_MAP, Region
from pallas_lint.ir.ops import Call, Load, Op, Store
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Value
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.algebra import show


def _inside(region: Region) -> Iterator[Op | Region]:
    for part in region.body:
        yield part
        if type(part) is Region and part.kind is not RegionKind.UNKNOWN:
            yield from _inside(part)


def _is_array(value: Value) -> bool:
    return type(value) is Array and value.is_leaf and not value.numpy and bool(value.shape)


def _misuse(op: Op | Region) -> str | None:
    if type(op) is Load and _is_array(op.result) and op.ref.buffer.space is not Space.TMEM and op.is_lowered(op.result):
        return f"loads an array of shape {show(op.result.shape)}"
    if type(op) is Store and op.view.shape:
        return f"stores an array of shape {show(op.view.shape)}"
    if type(op) is Call and op.name.startswith(("jnp.", "lax.")) and op.is_lowered(op.result):
        return (
            "computes with an array"
            if any(_is_array(arg.value) for arg in op.args) and "_like" not in op.name
            else None
        )
    return None


class ArrayInWarpCode(Rule):
    code, name = "PAL441", "array-in-warp-code"
    stage = Stage.LOWERING
    calls = ("plgpu.warp_map", CORE_MAP)

    def visit_Call(self, call: Call) -> None:
        if call.trace.backend != MOSAIC_GPU or not call.trace.finished:
            return
        if any(region.kind is RegionKind.WARPS for region in call.regions):
            return self.report(
                call.node,
                "This code is split into warps already, so lowering fails; use the outer warp's index with `pl.when`",
            )
        bodies = (part for part in (call.region or call.trace).body if type(part) is Region and part.node is call.node)
        for op in (op for body in bodies for op in _inside(body)):
            if misuse := _misuse(op):
                return self.report(
                    op.node,
                    f"This {misuse}, but an array is spread over a whole warpgroup and this code runs in one warp, "
                    "so lowering fails; keep to scalars and copies here, and move the rest out",
                    related=[(call.node, "split into warps here")],
                )
