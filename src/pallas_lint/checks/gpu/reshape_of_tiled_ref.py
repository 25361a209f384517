"""A reshape that cannot be expressed on the tiles of an SMEM buffer."""

from __future__ import annotations

from pallas_lint.analyses.smem_transforms import arrangement_of
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call, Effect, Load, Store
from pallas_lint.ir.traced import Ref, Shape
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Size


def _obstacle(old: Shape, new: Shape, tiling: Shape, constraints: Constraints) -> str | None:
    """JAX gathers the old dimensions, from the front, into one group for each new dimension."""
    groups: list[int] = []
    size: Size = 1
    count = 0
    for extent in old:
        if len(groups) == len(new):
            return None
        size, count, wanted = size * extent, count + 1, new[len(groups)]
        if constraints.equal(size, wanted):
            groups.append(count)
            size, count = 1, 0
        elif constraints.less(wanted, size):
            return "splits a dimension"
        elif not (constraints.less(size, wanted) or constraints.divides(size, wanted)):
            return None
    if count or len(groups) < len(new):
        return None
    while tiling:
        count = groups.pop()
        if count > len(tiling):
            return "merges a leading dimension into a tiled one"
        if any(constraints.equal(tile, 1) is False for tile in tiling[-count:-1]):
            return "merges tiled dimensions"
        tiling = tiling[:-count]
    return None


def _is_used(view: Ref) -> bool:
    refs = (op.ref for op in view.buffer.log if isinstance(op, Load | Store | Effect))
    depth = len(view.steps)
    return any(ref is view or (len(ref.steps) > depth and ref.steps[:depth] == view.steps) for ref in refs)


class ReshapeOfTiledRef(Rule):
    code, name = "PAL415", "reshape-of-tiled-ref"
    stage = Stage.LOWERING
    calls = ("ref.reshape",)

    def visit_Call(self, call: Call) -> None:
        ref, view, constraints = call.args.get("", 0), call.result, call.constraints
        found = arrangement_of(ref, constraints)
        if type(ref) is not Ref or type(view) is not Ref or not (found and found.tiling and ref.shape and view.shape):
            return
        old, new = constraints.resolve(ref.shape), constraints.resolve(view.shape)
        obstacle = _obstacle(old, new, found.tiling, constraints)
        if obstacle and call.trace.backend is not None and _is_used(view):
            self.report(
                call.node,
                f"`{ref.name}` is stored in tiles of {show(found.tiling)}, and reshaping {show(old)} to {show(new)} "
                f"{obstacle}, so lowering fails; reshape the array outside the kernel, or drop the buffer's transforms",
            )
