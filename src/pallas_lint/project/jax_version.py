"""Which JAX release a file is checked against, and which backend its project installs. JAX is never imported."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from pallas_lint.data.api import newest_release, releases
from pallas_lint.project.requirements import Project, Wanted, directory_of, find_project
from pallas_lint.settings import TPU, JaxVersion, Settings, SettingsError, Version, parse_version, show_version

_ACCELERATORS = ("tpu", "cuda", "rocm", "gpu", "oneapi")


def find_jax_version(path: Path | None, settings: Settings) -> JaxVersion:
    """The setting, else a lock file, an exact pin, the installed JAX, or the newest release that the project allows."""
    if settings.jax_version is not None:
        return JaxVersion(parse_version(settings.jax_version), "the jax-version setting")
    return _for_directory(None if path is None else directory_of(path))


def project_backend(path: Path | None) -> str | None:
    """`"tpu"` if `jax[tpu]` is the only accelerator extra that the project asks for."""
    if path is None:
        return None
    extras = {extra.lower() for each in find_project(directory_of(path)).wanted for extra in each.requirement.extras}
    return TPU if {extra for extra in extras if extra.startswith(_ACCELERATORS)} == {"tpu"} else None


@functools.lru_cache(maxsize=4096)
def _for_directory(directory: Path | None) -> JaxVersion:
    project = Project() if directory is None else find_project(directory)
    for file, locked in project.locks:
        if found := _one_of(locked, file):
            return found
    main = [each for each in project.wanted if each.main]
    return _pinned(main) or _pinned(project.wanted) or _installed() or _newest_allowed(main or project.wanted)


def _number(text: str) -> Version | None:
    try:
        return parse_version(text)
    except SettingsError:
        return None


def _one_of(texts: Iterable[str], file: Path) -> JaxVersion | None:
    """A file can name several releases, such as one for each Python. Then the newest is assumed."""
    numbers = {number for text in texts if (number := _number(text))}
    if len(numbers) > 1:
        return JaxVersion(max(numbers), f"the newest of {len(numbers)} releases in {_shown(file)}", assumed=True)
    return JaxVersion(numbers.pop(), _shown(file)) if numbers else None


def _pins(each: Wanted) -> list[str]:
    return [s.version for s in each.requirement.specifier if s.operator in ("==", "===") and _number(s.version)]


def _pinned(wanted: Iterable[Wanted]) -> JaxVersion | None:
    wanted = list(wanted)
    first = next((each for each in wanted if _pins(each)), None)
    if first is None:
        return None
    found = _one_of([pin for each in wanted if each.file == first.file for pin in _pins(each)], first.file)
    return found and found._replace(assumed=found.assumed or not first.main)


@functools.cache
def _installed() -> JaxVersion | None:
    """Reads the name of the metadata directory, since importing importlib.metadata costs more than a small file."""
    for entry in sys.path:
        try:
            names = os.listdir(entry or ".")
        except (OSError, ValueError):
            continue
        for name in names:
            match = re.fullmatch(r"jax-(\d[^-]*)(?:-py[\d.]+)?\.(?:dist|egg)-info", name)
            if match and (number := _number(match[1])):
                return JaxVersion(number, "the installed JAX")
    return None


def _newest_allowed(wanted: Iterable[Wanted]) -> JaxVersion:
    limits = [each for each in wanted if each.requirement.specifier]
    # Requirements with different markers are alternatives; those without hold together.
    limits = [each for each in limits if each.main and each.requirement.marker is None] or limits
    if not limits:
        return JaxVersion(newest_release(), "the newest release that pallas-lint knows", assumed=True)
    holds = all if limits[0].main and limits[0].requirement.marker is None else any
    asked = f"jax{limits[0].requirement.specifier} in {_shown(limits[0].file)}"
    for release in reversed(releases()):
        if holds(each.requirement.specifier.contains(show_version(release)) for each in limits):
            return JaxVersion(release, f"the newest known release that fits {asked}", assumed=True)
    # The project wants a release that is newer or older than all known ones.
    specifiers = [specifier for each in limits for specifier in each.requirement.specifier]
    bounds = [number for specifier in specifiers if (number := _number(specifier.version.removesuffix(".*")))]
    return JaxVersion(max(bounds, default=newest_release()), f"the bound of {asked}", assumed=True)


def _shown(file: Path) -> str:
    try:
        return str(file.relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(file)
