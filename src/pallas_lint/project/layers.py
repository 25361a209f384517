"""What is declared around a file: in the file itself, then in each folder up to the root of its repository."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk, environments
from pallas_lint.project.environments import Installation
from pallas_lint.project.formats import REQUIREMENTS_FOLDER, FileRole, packaging_files, pip
from pallas_lint.project.requirements import Declared, JaxRequirement

MAX_INCLUDES = 100
_SCRIPT = "# /// script"
_REPOSITORY_MARKS = frozenset({".git", ".hg", ".jj"})


class Stated(NamedTuple):
    """A requirement, and where it stands in the words of a message."""

    requirement: JaxRequirement
    place: str


@dataclass
class Packaging:
    """One folder, or the checked file. `locks` and `manifests` have a list for each file, in order of precedence."""

    locks: list[list[Stated]] = field(default_factory=list)
    manifests: list[list[Stated]] = field(default_factory=list)
    environment: Installation | None = None
    shows_gpu: bool = False
    unreadable: list[str] = field(default_factory=list)

    def stated(self) -> Iterator[Stated]:
        return (each for file in (*self.manifests, *self.locks) for each in file)

    def add(self, file: Path, kind: FileRole, declared: Declared | None, place: str | None = None) -> None:
        if declared is None:
            self.unreadable.append(place or shown(file))
            return
        stated = list(self._with_includes(file, declared, kind is not FileRole.SIDE, place or shown(file), {file}))
        (self.locks if kind is FileRole.LOCK else self.manifests).append(stated)

    def _with_includes(
        self, file: Path, declared: Declared, main: bool, place: str, seen: set[Path]
    ) -> Iterator[Stated]:
        self.shows_gpu |= declared.shows_gpu
        yield from (Stated(each if main else each._replace(main=False), place) for each in declared.requirements)
        for name, is_main in declared.includes:
            other = Path(os.path.normpath(file.parent / name))
            if other not in seen and len(seen) < MAX_INCLUDES:
                seen.add(other)
                if included := disk.parsed(other, pip.read):
                    yield from self._with_includes(other, included, main and is_main, shown(other), seen)


def layers_of(path: Path | None, text: str) -> list[Packaging]:
    """The nearest first."""
    if path is None:
        return [_own(Path("script.py"), text)]
    path = Path(os.path.abspath(path))
    layers = [_own(path, text)]
    for folder in path.parents:
        names = disk.names(folder)
        is_top = not _REPOSITORY_MARKS.isdisjoint(names)
        layers.append(_folder(folder, names, is_top or folder == path.parent))
        if is_top:
            break
    return layers


def essentials(path: Path | None, text: str) -> tuple[Path | None, str]:
    """What `layers_of` needs of a file: only its folder, unless the file may declare something itself."""
    if _SCRIPT in text or (path and path.suffix == ".ipynb"):
        return path and Path(os.path.abspath(path)), text
    return path and Path(os.path.abspath(path)).with_name("module.py"), ""


def _own(path: Path, text: str) -> Packaging:
    layer = Packaging()
    if path.suffix == ".ipynb":
        from pallas_lint.project.formats import installs

        layer.add(path, FileRole.MAIN, _read(text, installs.read), "the notebook's install command")
    elif _SCRIPT in text:
        from pallas_lint.project.formats import locks, pyproject

        layer.add(path, FileRole.MAIN, _read(text, pyproject.read_script), "the script's metadata")
        lock = path.parent / f"{path.name}.lock"  # As `uv lock --script` writes it.
        if locked := disk.parsed(lock, locks.read_toml):
            layer.add(lock, FileRole.LOCK, locked)
    return layer


def _read(text: str, read: Callable[[str], Declared]) -> Declared | None:
    try:
        return read(text)
    except (ValueError, RecursionError):
        return None


def _folder(folder: Path, names: Sequence[str], is_root: bool) -> Packaging:
    layer = Packaging()
    below = disk.names(folder / REQUIREMENTS_FOLDER) if REQUIREMENTS_FOLDER in names else ()
    files = list(packaging_files([*names, *(f"{REQUIREMENTS_FOLDER}/{name}" for name in below)]))
    for name, form in files:
        layer.add(folder / name, form.kind, disk.parsed(folder / name, form.load()))
    layer.environment = environments.in_folder(folder, names, is_root or bool(files))
    return layer


def shown(file: Path) -> str:
    try:
        return str(file.relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(file)
