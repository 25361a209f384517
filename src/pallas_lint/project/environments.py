"""Virtual and conda environments, read from the names of their metadata folders. Nothing in them is run."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk
from pallas_lint.project.requirements import release, shows_gpu
from pallas_lint.settings import Version

_OTHER_NAMES = ("venv", ".env", "env", ".conda", ".pixi/envs/default")
_JAX = re.compile(r"jax-(\d[^-]*)(?:(?:-py[\d.]+)?\.(?:dist|egg)-info|-\w+\.json)")
_PYTHON = re.compile(r"^(?:python|pypy|python-|version(?:_info)? *= *)3\.(\d+)", re.MULTILINE)


class Installation(NamedTuple):
    """`jax` has several releases if an installer left the metadata of an earlier one. `python` is a minor version."""

    folder: Path
    jax: tuple[Version, ...]
    python: int | None
    shows_gpu: bool


def in_folder(folder: Path, names: Iterable[str], is_root: bool) -> Installation | None:
    """The environment that a folder holds, one with JAX if there is a choice. Only a project's root has other names."""
    candidates = [name for name in (".venv", *(_OTHER_NAMES if is_root else ())) if name.partition("/")[0] in names]
    if "pyproject.toml" in names and (chosen := disk.variable("UV_PROJECT_ENVIRONMENT")):
        candidates.insert(0, chosen)
    found = [environment for name in candidates if (environment := _at(folder / name))]
    return next((each for each in found if each.jax), found[0] if found else None)


def active() -> Installation | None:
    """The first environment with JAX among those that the user has activated, and the one that pallas-lint runs in."""
    return next((each for each in _active() if each and each.jax), None)


def _active() -> Iterator[Installation | None]:
    if virtual := disk.variable("VIRTUAL_ENV"):
        yield _at(Path(virtual))
        # pre-commit and its like put their own in its place. The user's is still on the PATH.
        if os.path.realpath(virtual) == os.path.realpath(sys.prefix):
            prefixes = (Path(entry).parent for entry in disk.variable("PATH").split(os.pathsep) if entry)
            yield from (_at(prefix) for prefix in prefixes if _settings(prefix) is not None)
    conda = disk.variable("CONDA_PREFIX")
    is_base = disk.variable("CONDA_DEFAULT_ENV") == "base"  # Many shells activate it unasked.
    if conda and not is_base:
        yield _at(Path(conda))
    yield _holding(Path(sys.prefix), disk.import_path(), sys.version_info.minor)
    if conda and is_base:
        yield _at(Path(conda))


def _settings(prefix: Path) -> str | None:
    return disk.parsed(prefix / "pyvenv.cfg", str)


def _at(prefix: Path) -> Installation | None:
    settings = _settings(prefix) or ""
    libraries = [name for name in disk.names(prefix / "lib") if _PYTHON.match(name)]
    python = _newest_python([settings]) or _newest_python([*libraries, *disk.names(prefix / "conda-meta")])
    libraries.sort(key=lambda name: _newest_python([name]) != python)
    folders = [prefix / "lib" / name / "site-packages" for name in libraries]
    folders += [prefix / "Lib" / "site-packages", prefix / "conda-meta"]
    home = re.search(r"^home *= *(.+)", settings, re.MULTILINE)
    if home and re.search(r"^include-system-site-packages *= *true", settings, re.MULTILINE | re.IGNORECASE):
        base, library = Path(home[1].strip()), f"lib/python3.{python}"
        folders += [base / "Lib/site-packages", base.parent / library / "site-packages"]
        folders += [base.parent / "local" / library / "dist-packages"]
    found = _holding(prefix, folders, python)
    return found if found.jax or python else None


def _newest_python(texts: Iterable[str]) -> int | None:
    """conda links lib/python3.1 to lib/python3.12."""
    return max((int(match[1]) for text in texts if (match := _PYTHON.search(text))), default=None)


def _holding(prefix: Path, folders: Iterable[Path], python: int | None) -> Installation:
    """The first folder with JAX decides, as it would for an import."""
    listings = [disk.names(folder) for folder in folders]
    jax = next(filter(None, map(_releases, listings)), ())
    return Installation(prefix, jax, python, any(shows_gpu(" ".join(names)) for names in listings))


def _releases(names: Iterable[str]) -> tuple[Version, ...]:
    return tuple(number for name in names if (match := _JAX.fullmatch(name)) and (number := release(match[1])))
