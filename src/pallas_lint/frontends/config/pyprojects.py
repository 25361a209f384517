"""Where settings can be. Apart from `resolver` so that the flake8 plugin can look without importing a parser."""

from __future__ import annotations

import os
from collections.abc import Iterator

from pallas_lint.project.folders import folders_above


def pyprojects_above(folder: str) -> Iterator[str]:
    """Each pyproject.toml in an absolute folder or above it, the nearest first."""
    return filter(os.path.isfile, (os.path.join(parent, "pyproject.toml") for parent in folders_above(folder)))
