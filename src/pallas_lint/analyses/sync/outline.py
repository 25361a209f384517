"""A kernel's copies, waits and accesses, nested in the conditions and loops around them."""

from __future__ import annotations

from dataclasses import dataclass, field

from pallas_lint.ir import ops
from pallas_lint.ir.copies import CopyStart, Synchronisation
from pallas_lint.ir.kinds import Action, RegionKind
from pallas_lint.ir.launches import GPU_PIPELINE, PALLAS_CALL, WARP_PIPELINE, Region, Trace
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.settings import TPU
from pallas_lint.symbolic.symbols import Axis, Size, symbol

_MATRIX_PRODUCTS = ("plgpu.wgmma", "plgpu.tcgen05_mma")


@dataclass(eq=False)
class Block:
    """Steps that run under `test`, or once for each index of `axis`."""

    test: Size = True
    axis: Axis | None = None
    renews: list[Buffer] = field(default_factory=list)  # Buffers that are other memory on each turn.
    is_pipeline: bool = False  # A GPU pipeline, which commits and waits by itself.
    steps: list[Block | Op] = field(default_factory=list)
    syncs: list[Op] = field(default_factory=list)  # The steps that are no plain accesses, at any depth.


def _blocks(region: Region, serial: int) -> list[Block]:
    """The blocks that stand for a region, outermost first."""
    unknown = symbol("region", serial, kind="bool" if region.kind is RegionKind.WHEN else "int", may_be_traced=True)
    if region.kind is RegionKind.WHEN:
        return [Block(unknown if region.test is None else region.test)]
    if region.kind not in (RegionKind.LOOP, RegionKind.PIPELINE):
        return []
    has_no_grid = region.launch is not None and region.launch.grid == ()
    axes = region.axes or (Axis(-serial, 1 if has_no_grid else unknown, "the loop index"),)
    return [Block(axis=axis, is_pipeline=region.name in (GPU_PIPELINE, WARP_PIPELINE)) for axis in axes]


def _is_access(op: Op, copied: set[Buffer]) -> bool:
    if type(op) is ops.Load:
        return op.ref.buffer in copied and op.result.used and not op.masked
    if type(op) is ops.Store:
        return op.ref.buffer in copied and not op.masked
    if type(op) is ops.Effect:
        return op.via in _MATRIX_PRODUCTS and op.action is Action.READ and op.ref.buffer in copied
    return type(op) is ops.Allocation and op.buffer in copied and op.region is not None


def _is_sync(op: Op) -> bool:
    if type(op) is ops.Call:
        return op.name.endswith(".semaphore_wait")
    if type(op) is ops.Launched:
        return op.owner.kind in (GPU_PIPELINE, WARP_PIPELINE)
    return type(op) is ops.Doubt or isinstance(op, Synchronisation)


def _nest(region: Region | None, nests: dict[Region | None, list[Block]]) -> list[Block]:
    """The blocks around a region's steps, outermost first. New ones are added to the outline and to `nests`."""
    if region is not None and region not in nests:
        blocks = list(_nest(region.parent, nests))
        for block in _blocks(region, len(nests)):
            blocks[-1].steps.append(block)
            blocks.append(block)
        nests[region] = blocks
    return nests[region]


def outline(trace: Trace) -> Block:
    """The steps that bear on copies. A TPU's grid runs in order, so it is a loop; a GPU's blocks share nothing."""
    ends = [arg.value for start in trace.of_type(CopyStart) for arg in (start.copy.source, start.copy.destination)]
    copied = {end.buffer for end in ends if type(end) is Ref}
    top = [Block()]
    if trace.launch and trace.launch.kind == PALLAS_CALL and trace.backend == TPU:
        windows = [buffer for buffer in trace.launch.buffers if buffer.window and not buffer.window.whole]
        for axis in trace.launch.axes:
            top.append(Block(axis=axis, renews=windows))
            top[-2].steps.append(top[-1])
    nests: dict[Region | None, list[Block]] = {None: top}

    for op in trace.ops:
        if (is_sync := _is_sync(op)) or _is_access(op, copied):
            blocks = _nest(op.region, nests)
            blocks[-1].steps.append(op)
            for block in blocks if is_sync else ():
                block.syncs.append(op)
    return top[0]
