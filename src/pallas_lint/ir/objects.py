"""The kinds of library objects that declare memory, grids and meshes."""

from __future__ import annotations

from pallas_lint.ir.kinds import Space
from pallas_lint.ir.traced import kind_of
from pallas_lint.ir.values import Value

MEMORY_TYPES = {
    "pltpu.VMEM": Space.VMEM, "pltpu.SMEM": Space.SMEM, "pltpu.HBM": Space.HBM, "pl.ANY": Space.HBM,
    "pltpu.CMEM": Space.CMEM, "pltpu.VMEM_SHARED": Space.VMEM_SHARED, "pltpu.SEMAPHORE": Space.SEMAPHORE,
    "plgpu.SMEM": Space.SMEM, "plgpu.GMEM": Space.GMEM, "plgpu.TMEM": Space.TMEM, "plgpu.ACC": Space.ACC,
}  # fmt: skip
BLOCK_SPECS = ("pl.BlockSpec", "plgpu.BlockSpec")
GRID_SPECS = ("pl.GridSpec", "pltpu.PrefetchScalarGridSpec")
MESH = "jax.sharding.Mesh"
RESHARDS = ("jax.device_put", "jax.reshard", "jax.sharding.reshard")  # As an array's `op`: along an explicit axis.
SEMAPHORES = tuple(
    f"{module}.SemaphoreType.{kind}" for module in ("pltpu", "plgpu") for kind in ("DMA", "REGULAR", "BARRIER")
)


def space_of(value: Value) -> Space | None:
    """The memory space that a type of scratch or output, or a `memory_space` argument, stands for."""
    kind = kind_of(value)
    if kind in SEMAPHORES:
        return Space.SEMAPHORE
    return Space.BARRIER if kind in ("plgpu.Barrier", "plgpu.ClusterBarrier") else MEMORY_TYPES.get(kind)
