"""The mask of a load or a store has a shape that does not fit, or is one that the backend cannot apply."""

from __future__ import annotations

from pallas_lint.checks.shapes.base import ShapeRule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir import shapes
from pallas_lint.ir.ops import Call, Load, Store
from pallas_lint.ir.traced import Array, Shape
from pallas_lint.settings import TRITON
from pallas_lint.symbolic.algebra import show


def _fits(shape: Shape, place: Shape, op: Load | Store) -> bool:
    if op.trace.tensorcore and type(op) is Store:
        return not shapes.shapes_differ(shape, place)
    if op.trace.backend == TRITON and set(shape) - {1}:  # It adds no axes in front.
        return len(shape) == len(place) and shapes.broadcasts_to(shape, place)
    return not shapes.clash(shape, place)


def _limit(op: Load | Store, call: Call) -> str | None:
    """What the backend cannot do, whatever the shapes, with the advice."""
    if (
        op.trace.backend == TRITON
        and not op.masked
        and call.args.has_known_length
        and call.args.get("other") is not None
    ):
        return "`other` is given without `mask`, so lowering fails; give both, or neither"
    if not op.trace.tensorcore or not call.name.startswith("pltpu.") or type(call.args.get("mask")) is not Array:
        return None
    dtype = op.view.known_dtype
    if type(op) is Load:
        return "A TPU cannot mask a load, so lowering fails; load it all, and select with `jnp.where`"
    if dtype and dtype.bits < 32:
        return f"A TPU cannot mask a store of {dtype}, so lowering fails; store `jnp.where(mask, new, old)`"
    return None


class MaskDoesNotFit(ShapeRule):
    code, name = "PAL253", "mask-does-not-fit"
    stage = Stage.LOWERING

    def visit_Load(self, op: Load | Store) -> None:
        if op.via is None or (type(op) is Load and not op.is_lowered(op.result)):
            return
        if message := _limit(op, op.via):
            self.report(op.node, message)
        for given in filter(None, map(op.via.args.keywords.get, ("mask", "other"))):
            if type(given.value) is Array and given.value.shape is not None and op.view.shape is not None:
                shape, place = op.constraints.resolve(given.value.shape), op.constraints.resolve(op.view.shape)
                if not _fits(shape, place, op):
                    advice = (
                        "give it that shape" if op.trace.tensorcore else "give it the same axes, as in `mask[:, None]`"
                    )
                    self.refuse(op, [given], f"but the part of `{op.ref.name}` has shape {show(place)}", advice)

    visit_Store = visit_Load
