"""The settings that decide what is reported."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

TPU, MOSAIC_GPU, TRITON = BACKENDS = ("tpu", "mosaic-gpu", "triton")

Version = tuple[int, ...]


class SettingsError(ValueError):
    """A setting has a value that is not valid. The message lists the valid ones."""


def parse_version(text: str) -> Version:
    """`"0.12"` gives `(0, 12, 0)`. A suffix such as `.dev20260101` or `rc1` is dropped."""
    match = re.fullmatch(r"(\d{1,6}(?:\.\d{1,6}){1,3})(?:\.?(?:dev|rc|a|b|post)\d*)?(?:\+[\w.]+)?", text.strip())
    if not match:
        raise SettingsError(f"invalid JAX version {text!r}; write it as X.Y.Z, such as 0.12.1")
    parts = tuple(map(int, match[1].split(".")))
    return parts + (0,) * (3 - len(parts))


def show_version(version: Version) -> str:
    return ".".join(map(str, version))


class JaxVersion(NamedTuple):
    """The JAX release that a file is checked against, and where that came from."""

    number: Version
    origin: str
    assumed: bool = False

    def __str__(self) -> str:
        return f"JAX {show_version(self.number)}{' (assumed)' if self.assumed else ''}"


@dataclass(frozen=True)
class Settings:
    """`None` means: work it out from the source and the project."""

    backend: str | None = None
    jax_version: str | None = None
    device: str | None = None
    strict: bool = False
    # Where no callers are looked for: folders, each with patterns in the syntax of .gitignore.
    exclude: tuple[tuple[str, tuple[str, ...]], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.backend is not None and self.backend not in BACKENDS:
            raise SettingsError(f"invalid backend {self.backend!r}; choose from {', '.join(BACKENDS)}")
        if self.jax_version is not None:
            parse_version(self.jax_version)
        if self.device is not None:
            from pallas_lint.data.devices import DEVICES

            if self.device not in DEVICES:
                raise SettingsError(f"invalid device {self.device!r}; choose from {', '.join(DEVICES)}")
