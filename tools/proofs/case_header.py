"""The comment header of a case. `run_case.py` describes its keys. This module needs neither JAX nor the linter."""

from __future__ import annotations

import re
from pathlib import Path

REFERENCE_JAX = "0.12.1"
TARGETS = ("tpu", "tpu-compile", "tpu-interpret", "mosaic-gpu", "gpu-interpret", "triton")
HEADER_LINE = re.compile(r"^# (target|call|expect|device|flag|jax|tier|races|without): *(.*?) *$", re.MULTILINE)


class HeaderError(ValueError):
    """A case's header is incomplete or wrong. The message names the file."""


def read_header(path: Path) -> dict[str, str]:
    header = dict(HEADER_LINE.findall(path.read_text("utf-8")))
    for key in ("target", "call", "expect"):
        if key not in header:
            raise HeaderError(f"{path}: the header has no `# {key}:` line")
    if header["target"] not in TARGETS:
        raise HeaderError(f"{path}: invalid target {header['target']!r}; choose from {', '.join(TARGETS)}")
    if not re.fullmatch(r"ok|nan|error .+|(same-as|differs-from) \S+", header["expect"]):
        valid = "ok, nan, error REGEX, same-as FUNCTION, differs-from FUNCTION"
        raise HeaderError(f"{path}: invalid expectation {header['expect']!r}; choose from {valid}")
    return header


def agrees(expect: str, got: str, lowered_only: bool = False) -> bool:
    """Whether an outcome is what a header's `expect` line says. What fails only in the compiler must lower."""
    if lowered_only and got == "ok":
        return True
    if expect.startswith("error "):
        return got.startswith("error ") and bool(re.search(expect[6:], got[6:], re.DOTALL))
    return expect == got


def shorten(got: str) -> str:
    """An outcome on one line."""
    return " ".join((got if len(got) <= 500 else f"{got[:200]} ... {got[-300:]}").split())


def find_cases(places: list[Path]) -> list[Path]:
    return [path for place in places for path in (sorted(place.rglob("*.py")) if place.is_dir() else [place])]
