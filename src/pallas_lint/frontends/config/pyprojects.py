"""Where settings can be. Apart from `resolver` so that the flake8 plugin can look without importing a parser."""

from __future__ import annotations

import os
from collections.abc import Iterator


def folders_above(folder: str) -> Iterator[str]:
    """An absolute folder, then each of its parents."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def pyprojects_above(folder: str) -> Iterator[str]:
    """Each pyproject.toml in an absolute folder or above it, the nearest first."""
    return filter(os.path.isfile, (os.path.join(parent, "pyproject.toml") for parent in folders_above(folder)))
