"""The kinds of library objects that declare memory."""

from __future__ import annotations

from pallas_lint.ir.traced import kind_of
from pallas_lint.ir.values import Value

MEMORY_TYPES = {
    "pltpu.VMEM": "vmem", "pltpu.SMEM": "smem", "pltpu.HBM": "hbm", "pl.ANY": "hbm", "pltpu.CMEM": "cmem",
    "pltpu.VMEM_SHARED": "vmem_shared", "pltpu.SEMAPHORE": "semaphore", "plgpu.SMEM": "smem", "plgpu.GMEM": "gmem",
    "plgpu.TMEM": "tmem", "plgpu.ACC": "acc",
}  # fmt: skip


BLOCK_SPECS = ("pl.BlockSpec", "plgpu.BlockSpec")


GRID_SPECS = ("pl.GridSpec", "pltpu.PrefetchScalarGridSpec")


SEMAPHORES = tuple(
    f"{module}.SemaphoreType.{kind}" for module in ("pltpu", "plgpu") for kind in ("DMA", "REGULAR", "BARRIER")
)


def space_of(value: Value) -> str | None:
    """The memory space that a type of scratch or output, or a `memory_space` argument, stands for."""
    kind = kind_of(value)
    if kind in SEMAPHORES:
        return "semaphore"
    return "barrier" if kind in ("plgpu.Barrier", "plgpu.ClusterBarrier") else MEMORY_TYPES.get(kind)


DEFAULT_SPACE = "default"  # Until the backend is known.
