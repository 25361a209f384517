"""An array that cannot be shared out among the 128 lanes of a warpgroup."""

from __future__ import annotations

from pallas_lint.analyses.register_layouts import may_be_tiled
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import RegionKind, Space
from pallas_lint.ir.ops import Load, Store
from pallas_lint.ir.traced import Array
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import product

LANES = 128


class SizeNotMultipleOf128(Rule):
    code, name = "PAL407", "size-not-multiple-of-128"
    stage = Stage.LOWERING

    def visit_Load(self, load: Load) -> None:
        if load.result.used:
            self._check(load, load.result, "Loading", "from")

    def visit_Store(self, store: Store) -> None:
        value = store.value.value
        if type(value) is Array and value.shape != () and store.view.size != 1:
            self._check(store, value, "Storing", "to")

    def _check(self, access: Load | Store, value: Array, doing: str, direction: str) -> None:
        trace, shape = access.trace, access.view.shape
        if trace.backend != MOSAIC_GPU or not shape or access.ref.buffer.space not in (Space.SMEM, Space.GMEM):
            return
        size = access.constraints.resolve(product(shape))
        if access.constraints.divides(LANES, size) is not False or may_be_tiled(trace, value):
            return
        if any(region.kind in (RegionKind.WARPS, RegionKind.UNKNOWN) for region in access.regions):
            return
        self.report(
            access.node,
            f"{doing} {show(shape)} {direction} `{access.ref.name}` makes an array of size {show(size)}, which the "
            f"{LANES} lanes of a warpgroup cannot share evenly, so lowering fails; "
            f"move a multiple of {LANES} elements at a time, or single scalars",
            dedupe_key=(trace.launch and trace.launch.node, size),
        )
