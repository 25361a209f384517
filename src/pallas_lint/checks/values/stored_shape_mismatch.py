"""A stored array's shape is not that of its place in the Ref."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.shapes.base import IF_THEY_DIFFER, shows_all_ties
from pallas_lint.checks.shapes.described import shape_sources, type_of
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Store
from pallas_lint.ir.shapes import are_untied, shapes_differ, swapped
from pallas_lint.ir.traced import Array, Shape
from pallas_lint.symbolic.algebra import show
from pallas_lint.syntax.walk import quote


def _advice(place: Shape, value: Shape) -> str:
    if len(value) >= 2 and swapped(value) == place:
        return "transpose the value, or exchange the last two sizes of the Ref's block"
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
        pairs = zip(place, shape, strict=False) if self.strict and shows_all_ties(op) else ()
        untied = next((pair for pair in pairs if are_untied(*pair)), None)
        is_certain = shapes_differ(place, shape)
        if not is_certain and not untied:
            return
        target = quote(op.node, "") if isinstance(op.node, cst.Subscript) else ""
        target = target or f"this part of `{op.ref.name}`"
        what = "the result of the operator" if op.augmented else quote(op.value.node, "the stored value")
        claim = f"{target[0].upper()}{target[1:]} is {type_of(op.view, op)} but {what} is {type_of(value, op)}"
        related = shape_sources({target: op.view, what: value})
        if is_certain:
            self.report(op.node, f"{claim}, so JAX raises ValueError; {_advice(place, shape)}", related=related)
        elif untied:
            reason = f"nothing ties {show(untied[0])} to {show(untied[1])}"
            self.report(op.node, f"{claim}, and {reason}, {IF_THEY_DIFFER}", related=related, dedupe_key=reason)
