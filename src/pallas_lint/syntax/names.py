"""The short names by which the model and the rules know library modules, whatever a file calls them."""

from __future__ import annotations

import functools

PALLAS_MODULES = {
    "": "pl",
    ".tpu": "pltpu",
    ".tpu_sc": "plsc",
    ".mosaic_gpu": "plgpu",
    ".triton": "pltriton",
    ".fuser": "fuser",
}
SHORT_NAMES = {
    **{
        root + tail: short
        for root in ("jax.experimental.pallas", "jax.pallas")
        for tail, short in PALLAS_MODULES.items()
    },
    "jax.numpy": "jnp",
    "jax.lax": "lax",
    "numpy": "np",
}
LAUNCHERS = frozenset(
    {"pallas_call", "core_map", "emit_pipeline", "emit_pipeline_warp_specialized", "emit_pipeline_with_allocations"}
)
LIBRARIES = frozenset({*SHORT_NAMES.values(), "jax", "math", "functools"})


@functools.lru_cache(maxsize=4096)
def shorten(dotted: str) -> str:
    """`jax.pallas.tpu.VMEM` gives `pltpu.VMEM`."""
    module = dotted
    while module and module not in SHORT_NAMES:
        module = module.rpartition(".")[0]
    return SHORT_NAMES[module] + dotted[len(module) :] if module else dotted
