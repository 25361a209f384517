"""A stored array's shape is not that of its place in the Ref."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.traced_values import quote
from pallas_lint.model.events import Store
from pallas_lint.model.symbolic.algebra import show
from pallas_lint.model.traced import Array, Shape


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

    def visit_Store(self, event: Store) -> None:
        value = event.value.value
        if type(value) is not Array or not value.shape or event.view.shape is None:
            return
        place, shape = event.facts.resolve(event.view.shape), event.facts.resolve(value.shape)
        if event.facts.differ(place, shape):
            target = quote(event.node, "") if isinstance(event.node, cst.Subscript) else ""
            self.report(
                event.node,
                f"{target or f'This part of `{event.ref.name}`'} has shape {show(place)} but the "
                f"{'result of the operator' if event.augmented else 'stored value'} has shape {show(shape)}, "
                f"so JAX raises ValueError; {_advice(place, shape)}",
            )
