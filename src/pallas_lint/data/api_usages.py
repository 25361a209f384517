"""Changes to the Pallas API that no signature shows."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.settings import Version


class Change(NamedTuple):
    """The first release in which the old way warns, and the first in which it fails."""

    deprecated: Version
    removed: Version


SHAPE_FIRST = Change((0, 4, 31), (0, 4, 35))  # The old way: BlockSpec(index_map, block_shape).
MOSAIC_GPU_CALL = Change((0, 10, 2), (0, 11, 2))  # The old way: pallas_call for a Mosaic GPU kernel.
NO_NESTED_PARAMS_DICT: Version = (0, 6, 1)  # compiler_params={backend: {option: value}}
NO_PARAMS_DICT: Version = (0, 9, 1)  # compiler_params={backend: CompilerParams(...)}

# The keys of such a dict, and the values of pallas_call's `backend`.
PARAMS_CLASSES = {
    "mosaic": "pltpu.CompilerParams",
    "mosaic_tpu": "pltpu.CompilerParams",
    "triton": "pltriton.CompilerParams",
    "mosaic_gpu": "plgpu.CompilerParams",
}


def rejects_params_dict(launcher: str, version: Version, is_nested: bool) -> bool:
    if launcher != "pl.pallas_call":
        return launcher == "pl.kernel" and version >= NO_PARAMS_DICT
    return version >= (NO_NESTED_PARAMS_DICT if is_nested else NO_PARAMS_DICT)
