"""How much shared memory a Mosaic GPU kernel needs, at the least."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.analyses.smem_transforms import arrangement
from pallas_lint.analyses.vector_memory import NARROWEST_BITS
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import RegionKind, Role, Space
from pallas_lint.ir.launches import GPU_PIPELINE, WARP_PIPELINE, Launch, Region, Trace
from pallas_lint.ir.ops import Allocation
from pallas_lint.ir.traced import Array, Buffer, is_obj
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import SymExpr, product

BARRIER_BYTES = 8
DEFAULT_STAGES = {GPU_PIPELINE: 1, WARP_PIPELINE: 2}


class SmemShare(NamedTuple):
    """A buffer of `size` bytes, of which a pipeline keeps one copy for each stage."""

    buffer: Buffer
    size: int
    copies: int = 1

    @property
    def total(self) -> int:
        return self.size * self.copies


class Usage(NamedTuple):
    """The buffers that are live together when the most is in use. Alignment and JAX's own scratch are left out."""

    shares: tuple[SmemShare, ...]
    uncounted: tuple[Buffer, ...]  # They are, or may be, in shared memory, but the source does not fix their size.

    @property
    def total(self) -> int:
        return sum(share.total for share in self.shares)


def shared_memory(trace: Trace, long_grids: bool = False) -> Usage:
    """A lower bound for one thread block of a Mosaic GPU kernel.

    A pipeline has no more stages than steps. A grid axis of unknown size counts as two steps or, with `long_grids`,
    as enough for every stage.
    """
    scopes: dict[Region | None, dict[Buffer, SmemShare]] = {None: {}}
    uncounted: dict[Buffer, None] = {}
    for allocation in trace.of_type(Allocation):
        buffer = allocation.buffer
        if buffer.space not in (Space.SMEM, Space.BARRIER, None):
            continue
        size = _bytes(buffer, trace.constraints)
        if buffer.space is Space.SMEM and not _bits(buffer, trace.constraints):
            uncounted[buffer] = None
        if size is None or any(region.kind is RegionKind.UNKNOWN for region in allocation.regions):
            uncounted[buffer] = None
        else:
            share = SmemShare(buffer, size, _copies(buffer, trace.constraints, long_grids))
            scopes.setdefault(allocation.region, {})[buffer] = share

    def live(scope: Region | None) -> Usage:
        around = [None, *reversed(list(scope.chain()))] if scope else [None]
        return Usage(tuple(share for each in around for share in scopes.get(each, {}).values()), tuple(uncounted))

    return max(map(live, scopes), key=lambda usage: usage.total)


def _bytes(buffer: Buffer, constraints: Constraints) -> int | None:
    if is_obj(buffer.origin.value, "plgpu.Barrier", "plgpu.ClusterBarrier"):
        count = constraints.resolve(buffer.origin.value.get("num_barriers"))
        return BARRIER_BYTES * (count if type(count) is int else 1)
    if buffer.space is not Space.SMEM or buffer.shape is None:
        return None
    elements, bits = constraints.resolve(product(buffer.shape)), _bits(buffer, constraints) or NARROWEST_BITS
    return elements * bits // 8 if type(elements) is int else None


def _bits(buffer: Buffer, constraints: Constraints) -> int | None:
    """The width of an element: from the dtype, or else the only one that the swizzle admits."""
    dtype = constraints.resolve(buffer.dtype)
    if isinstance(dtype, DType):
        return dtype.bits
    found = arrangement(buffer.transforms, constraints)
    if found and found.tiling and type(found.swizzle) is int and type(width := found.tiling[-1]) is int and width > 0:
        return found.swizzle * 8 // width
    return None


def _copies(buffer: Buffer, constraints: Constraints, long_grids: bool) -> int:
    launch, window = buffer.launch, buffer.window
    if launch is None or window is None or launch.kind not in DEFAULT_STAGES:
        return 1
    stays_put = set(launch.axes).isdisjoint(algebra.axes(*window.indices or ()))
    if launch.kind == WARP_PIPELINE and buffer.role is Role.OUTPUT and stays_put:
        return 1
    return _stages(launch, constraints, long_grids)


def _stages(launch: Launch, constraints: Constraints, long_grids: bool) -> int:
    stages = constraints.resolve(launch.get("max_concurrent_steps", DEFAULT_STAGES[launch.kind]))
    if type(stages) is not int or stages < 1 or launch.grid is None:
        return 1
    if any(type(item.value) is Array for item in launch.grid_items):
        return stages
    steps = 1
    for size in constraints.resolve(launch.grid):
        steps *= (stages if long_grids else 2) if type(size) is SymExpr else size
    return max(1, min(stages, steps))
