"""Defaults of Pallas that have changed between JAX releases."""

from __future__ import annotations

from typing import Literal, TypeVar

from pallas_lint.settings import MOSAIC_GPU, TRITON, Version

SPARSECORE = "sparsecore"  # A part of the TPU backend with rules and tables of its own.

Semantics = Literal["Lane", "Warpgroup"]
_Value = TypeVar("_Value")

# Each value holds from the release beside it until the next entry.
_GPU_BACKEND: dict[Version, str] = {(): TRITON, (0, 9, 0): MOSAIC_GPU, (0, 11, 2): TRITON}
_LOWERING_SEMANTICS: dict[Version, Semantics] = {(): "Lane", (0, 11, 0): "Warpgroup"}
_DROPS_UNUSED_VALUES: dict[Version, bool] = {(): False, (0, 9, 1): True}
_GPU_PIPELINE_GIVES_INDICES: dict[Version, bool] = {(): False, (0, 6, 0): True}
_GPU_PIPELINE_ALWAYS_WAITS: dict[Version, bool] = {(): True, (0, 7, 2): False}
_GPU_LOOP_GIVES_INFO: dict[Version, bool] = {(): False, (0, 8, 0): True}


def _at(history: dict[Version, _Value], version: Version) -> _Value:
    return history[max(since for since in history if since <= version)]


def default_gpu_backend(version: Version) -> str:
    """The backend that a `pallas_call` without compiler params gets on a GPU, or last got."""
    return _at(_GPU_BACKEND, version)


def default_lowering_semantics(version: Version) -> Semantics:
    """The `lowering_semantics` of a Mosaic GPU kernel that does not choose any."""
    return _at(_LOWERING_SEMANTICS, version)


def drops_unused_values(version: Version) -> bool:
    """Whether `pallas_call` removes a kernel's dead code before it lowers the kernel."""
    return _at(_DROPS_UNUSED_VALUES, version)


def gpu_pipeline_gives_indices(version: Version) -> bool:
    """Whether the body of a Mosaic GPU pipeline gets the grid indices before its Refs."""
    return _at(_GPU_PIPELINE_GIVES_INDICES, version)


def gpu_pipeline_always_waits(version: Version) -> bool:
    """Whether a Mosaic GPU pipeline without outputs still commits SMEM, and waits for the copies out of it."""
    return _at(_GPU_PIPELINE_ALWAYS_WAITS, version)


def gpu_loop_gives_info(version: Version) -> bool:
    """Whether the body of `nd_loop` gets an `NDLoopInfo`."""
    return _at(_GPU_LOOP_GIVES_INFO, version)
