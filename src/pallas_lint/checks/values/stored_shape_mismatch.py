"""A stored array's shape is not that of its place in the Ref."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.traced_values import quote
from pallas_lint.ir.ops import Store
from pallas_lint.ir.traced import Array, Shape
from pallas_lint.symbolic.algebra import show


def _advice(place: Shape, value: Shape) -> str:
    if [size for size in place if size != 1] != [size for size in value if size != 1]:
        pairs = zip(place[::-1], value[::-1], strict=False)
        if len(value) <= len(place) and all(size in (1, wanted) for wanted, size in pairs):
            return "stores do not broadcast, so use `jnp.broadcast_to`"
    elif len(value) > len(place):
        return "drop the value's axis of size 1, with `[0]` or `squeeze`"
    elif len(value) < len(place) and place[0] == 1:
        return "store to index 0 of the Ref, write `None` for the block's 1, or keep the axis with `keepdims=True`"
    elif len(value) < len(place):
        return "keep the axis of size 1, with `keepdims=True` or `[..., None]`"
    return "make the value and the Ref's block agree"


class StoredShapeMismatch(Rule):
    code, name = "PAL220", "stored-shape-mismatch"
    stage = Stage.TYPING

    def visit_Store(self, op: Store) -> None:
        value = op.value.value
        if type(value) is not Array or not value.shape or op.view.shape is None:
            return
        place, shape = op.constraints.resolve(op.view.shape), op.constraints.resolve(value.shape)
        if op.constraints.differ(place, shape):
            target = quote(op.node, "") if isinstance(op.node, cst.Subscript) else ""
            self.report(
                op.node,
                f"{target or f'This part of `{op.ref.name}`'} has shape {show(place)} but the "
                f"{'result of the operator' if op.augmented else 'stored value'} has shape {show(shape)}, "
                f"so JAX raises ValueError; {_advice(place, shape)}",
            )
