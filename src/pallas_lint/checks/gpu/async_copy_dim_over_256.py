"""A copy between GMEM and SMEM that is longer, in one dimension, than the TMA engine allows."""

from __future__ import annotations

from typing import TypeGuard

import libcst as cst

from pallas_lint.analyses.register_layouts import may_be_tiled
from pallas_lint.analyses.smem_transforms import arrangement_of
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import IndexKind, Role, Space
from pallas_lint.ir.ops import Allocation, Call, Op
from pallas_lint.ir.traced import Ref, Shape
from pallas_lint.ir.values import Args, Lib, Value
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.algebra import show

LIMIT = 256


def _fills_with_zeros(options: Args, name: str) -> bool:
    return options.get(name) in (None, Lib("plgpu.OOBFillMode.ZEROS"))


def _has_gaps(op: Op, part: Shape | None, whole: Shape | None) -> bool:
    """Whether the part is surely not one stretch of the whole array's memory."""
    if not part or not whole or len(part) != len(whole):
        return False
    less = op.constraints.less
    return any(less(1, part[i]) and less(part[j], whole[j]) for j in range(len(part)) for i in range(j))


def _is_plain(ref: Value) -> TypeGuard[Ref]:
    """Whether a GMEM Ref is only sliced: no gather, and nothing out of sight."""
    steps = ref.steps if type(ref) is Ref else ("unknown",)
    return all(
        not isinstance(s, str) and all(p.kind in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS) for p in s.picks)
        for s in steps
    )


class AsyncCopyDimOver256(Rule):
    code, name = "PAL413", "async-copy-dim-over-256"
    stage = Stage.LOWERING
    calls = ("plgpu.copy_gmem_to_smem", "plgpu.copy_smem_to_gmem")

    def visit_Call(self, call: Call) -> None:
        args, inward = call.args, call.name == "plgpu.copy_gmem_to_smem"
        gmem, smem = (args.get("src", 0), args.get("dst", 1))[:: 1 if inward else -1]
        if not _is_plain(gmem) or (inward and (args.get("barrier", 2) is None or args.get("collective_axes"))):
            return
        tiled_copy = inward and _fills_with_zeros(args, "oob_mode")
        self._check(call, call.node, smem, tiled_copy or _has_gaps(call, gmem.shape, gmem.buffer.shape))

    def visit_Allocation(self, op: Allocation) -> None:
        buffer, window = op.buffer, op.buffer.window
        if (
            window is None
            or window.spec is None
            or window.spec.get("collective_axes")
            or buffer.space is not Space.SMEM
        ):
            return
        tiled_copy = buffer.role is Role.INPUT and _fills_with_zeros(window.spec.args, "oob_fill_mode")
        place = window.spec.arg("block_shape") or window.site
        self._check(op, place.node, Ref.whole(buffer), tiled_copy or _has_gaps(op, buffer.shape, window.array_shape))

    def _check(self, op: Op, node: cst.CSTNode, smem: Value, tiled_copy: bool) -> None:
        """Only a plain run of bytes is exempt; every other copy is described to the engine dimension by dimension."""
        trace = op.trace
        found = arrangement_of(smem, op.constraints) if trace.backend == MOSAIC_GPU else None
        if found is None or type(smem) is not Ref or not smem.shape or not (tiled_copy or found.swizzle is not None):
            return
        shape = op.constraints.resolve(smem.shape)
        size = next((size for size in found.tiled(shape) if op.constraints.less(LIMIT, size)), None)
        is_inferred = not found.tiling and trace.semantics != "Lane" and len(shape) > 1
        if size is not None and not (is_inferred and may_be_tiled(trace, smem.buffer)):
            self.report(
                node,
                f"Copying the {show(shape)} block of `{smem.name}` moves {show(size)} elements along one dimension, "
                f"over the limit of {LIMIT}, so lowering raises ValueError; copy smaller blocks, or tile the buffer",
                dedupe_key=smem.buffer.origin.node,
            )
