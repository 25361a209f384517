"""Going up from a folder. The flake8 plugin needs this on every run, so it imports nothing heavy."""

from __future__ import annotations

import os
from collections.abc import Iterator


def folders_above(folder: str) -> Iterator[str]:
    """An absolute folder, then each of its parents."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)
