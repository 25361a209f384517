"""The backend that a project installs."""

from __future__ import annotations

from pathlib import Path

from pallas_lint.project import environments
from pallas_lint.project.layers import essentials, layers_of
from pallas_lint.project.requirements import shows_gpu
from pallas_lint.project.snapshots import query
from pallas_lint.settings import TPU


def project_backend(path: Path | None, text: str) -> str | None:
    """`"tpu"` if the project asks for `jax[tpu]`, and nothing in its files or its environment points to a GPU."""
    return _found(*essentials(path, text))


@query
def _found(path: Path | None, text: str) -> str | None:
    layers = layers_of(path, text)
    extras = {extra for layer in layers for each in layer.stated() for extra in each.requirement.extras}
    if TPU not in extras or "gpu" in extras or any(map(shows_gpu, extras)) or any(each.shows_gpu for each in layers):
        return None
    installed = [*(layer.environment for layer in layers), environments.active()]
    return None if any(each and each.shows_gpu for each in installed) else TPU
