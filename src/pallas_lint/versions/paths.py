"""Full import paths, looked up in the table."""

from __future__ import annotations

import functools

from pallas_lint.data import api
from pallas_lint.data.api import Availability, Status
from pallas_lint.settings import Version
from pallas_lint.syntax.names import SHORT_NAMES, shorten

STABLE_ROOT, EXPERIMENTAL_ROOT = "jax.pallas", "jax.experimental.pallas"


def is_pallas(path: str) -> bool:
    return f"{path}.".startswith((f"{EXPERIMENTAL_ROOT}.", f"{STABLE_ROOT}."))


@functools.lru_cache(maxsize=4096)
def path_status(path: str, version: Version) -> Status | None:
    """The status of the last part of the path. None if the table does not speak of it."""
    if not is_pallas(path):
        return None
    owner, _, leaf = path.rpartition(".")
    found = api.status(path if api.kind(path) else shorten(path), version)
    if found.state is Availability.UNKNOWN and not (api.covers(version) and api.lists_all(shorten(owner), leaf)):
        return None
    return found


@functools.lru_cache(maxsize=4096)
def first_fault(path: str, version: Version) -> tuple[str, Status] | None:
    """The shortest part of the path that is missing, else the shortest that is deprecated."""
    parts = path.split(".")
    prefixes = (".".join(parts[:count]) for count in range(2, min(len(parts), 9) + 1))
    faults = [
        (p, found) for p in prefixes if (found := path_status(p, version)) and found.state is not Availability.LIVE
    ]
    return min(faults, key=lambda fault: fault[1].works, default=None)


def is_missing(path: str, version: Version) -> bool:
    fault = first_fault(path, version)
    return fault is not None and not fault[1].works


def full_path(symbol: str, like: str, version: Version) -> str:
    """The path of a short name: below `jax.pallas` if `like` is, and the symbol is there."""
    module, dot, rest = symbol.partition(".")
    paths = [path + dot + rest for path, short in SHORT_NAMES.items() if short == module]
    return paths[-1] if like.startswith(STABLE_ROOT) and not is_missing(paths[-1], version) else paths[0]
