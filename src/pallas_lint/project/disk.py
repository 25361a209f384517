"""Every look at the machine that finding a project's JAX takes: folders, files and environment variables.

Each call looks again, so a process that lives long sees changes. Only parsing is remembered, by content.
"""

from __future__ import annotations

import functools
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def names(folder: Path) -> list[str]:
    """What a folder holds, in order. Nothing if it cannot be listed."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def variable(name: str) -> str:
    return os.environ.get(name, "")


def import_path() -> list[Path]:
    """The folders from which pallas-lint's own Python imports."""
    return [Path(entry) for entry in sys.path if entry]


def parsed(file: Path, parse: Callable[[str], T]) -> T | None:
    """What a pure function makes of a file's text. None if the file cannot be read, or `parse` raises ValueError."""
    try:
        result: T | None = _parsed(file.read_bytes(), parse) if file.is_file() else None
    except (OSError, ValueError):
        return None
    return result


@functools.lru_cache(maxsize=256)
def _parsed(data: bytes, parse: Callable[[str], Any]) -> Any:
    """The data is UTF-8, or the UTF-16 that PowerShell's `>` writes."""
    try:
        return parse(io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "replace").read())
    except (ValueError, RecursionError):
        return None
