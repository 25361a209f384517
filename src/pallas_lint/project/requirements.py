"""What the packaging files of a project say about JAX. A file that cannot be read says nothing."""

from __future__ import annotations

import codecs
import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from packaging.requirements import Requirement

LOCK_FILES = ("uv.lock", "poetry.lock")
_REQUIREMENTS_FILE = re.compile(r"(.*[-_.])?requirements([-_.].*)?\.(txt|in)")
_NAMES_JAX = re.compile(r"\s*jax\s*(?![\w.-])", re.IGNORECASE)
# A lock file can hold megabytes; both tools write a package's name and version first.
_LOCKED = re.compile(r"""^\[\[package\]\]\s+name\s*=\s*["']jax["']\s+version\s*=\s*["']([^"'\n]+)["']""", re.MULTILINE)


@dataclass(frozen=True)
class Wanted:
    """A requirement on JAX. `main` is false for one in an extra, a dependency group or a side file."""

    requirement: Requirement
    file: Path
    main: bool


@dataclass(frozen=True)
class Project:
    locks: tuple[tuple[Path, tuple[str, ...]], ...] = ()
    wanted: tuple[Wanted, ...] = ()


def directory_of(path: Path) -> Path:
    absolute = Path(os.path.abspath(path))
    return absolute if os.path.isdir(absolute) else absolute.parent


@functools.lru_cache(maxsize=4096)
def find_project(directory: Path) -> Project:
    """The nearest directory, up to the root of the repository, whose files mention JAX."""
    try:
        names = sorted(os.listdir(directory))
    except (OSError, ValueError):
        names = []
    locks = tuple((directory / n, found) for n in LOCK_FILES if n in names and (found := _locked(directory / n)))
    wanted = tuple(_wanted(directory, names))
    if locks or ".git" in names or directory.parent == directory:
        return Project(locks, wanted)
    above = find_project(directory.parent)
    if not wanted:
        return above
    # The members of a uv workspace share the lock file at its root.
    shared = tuple(lock for lock in above.locks if "pyproject.toml" in names and _is_member(directory, lock[0]))
    return Project(shared, wanted)


def _read(file: Path) -> str:
    try:
        data = file.read_bytes() if file.is_file() else b""
    except (OSError, ValueError):
        return ""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # As `pip freeze >` writes in PowerShell.
    return data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").replace("\r\n", "\n")


def _locked(file: Path) -> tuple[str, ...]:
    return tuple(_LOCKED.findall(_read(file)))


def _is_member(directory: Path, lock: Path) -> bool:
    place = re.escape(directory.relative_to(lock.parent).as_posix())
    return bool(re.search(rf'^source = {{ (editable|virtual) = "{place}" }}', _read(lock), re.MULTILINE))


def _wanted(directory: Path, names: list[str]) -> Iterator[Wanted]:
    lines: list[tuple[str, Path, bool]] = []
    if "pyproject.toml" in names:
        file = directory / "pyproject.toml"
        lines += [(text, file, main) for text, main in _pyproject(_read(file))]
    files = [directory / name for name in names if _REQUIREMENTS_FILE.fullmatch(name)]
    if "requirements" in names:
        files += sorted((directory / "requirements").glob("*.txt"))
    for file in files:
        main = file.stem in ("requirements", "base")
        lines += [(text, origin, main) for text, origin in _requirement_lines(file, set())]
    for text, file, main in lines:
        if _NAMES_JAX.match(text):
            from packaging.requirements import InvalidRequirement, Requirement

            try:
                yield Wanted(Requirement(text), file, main)
            except InvalidRequirement:
                continue


def _requirement_lines(file: Path, seen: set[str]) -> Iterator[tuple[str, Path]]:
    seen.add(os.path.abspath(file))
    for line in _read(file).replace("\\\n", " ").split("\n"):
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if included := re.fullmatch(r"(?:-[rc]\s*|--(?:requirement|constraint)[=\s]+)(\S+)", line):
            other = file.parent / included[1]
            if os.path.abspath(other) not in seen and len(seen) < 100:
                yield from _requirement_lines(other, seen)
        else:
            yield re.split(r"\s--?[a-z]", line)[0], file


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _pyproject(text: str) -> Iterator[tuple[str, bool]]:
    if "jax" not in text.lower():
        return
    import tomllib

    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError):
        return
    yield from ((line, True) for line in _strings(_table(data, "project").get("dependencies")))
    for groups in (_table(data, "project", "optional-dependencies"), _table(data, "dependency-groups")):
        yield from ((line, False) for group in groups.values() for line in _strings(group))
    if entry := _table(data, "tool", "poetry", "dependencies").get("jax"):
        version = entry.get("version", "*") if isinstance(entry, dict) else entry
        if isinstance(version, str):
            yield f"jax[{','.join(_strings(_table(entry).get('extras')))}]{_poetry_specifier(version.strip())}", True


def _poetry_specifier(text: str) -> str:
    """Poetry's own forms as standard ones: a bare version is exact, and `^` and `~` allow patch releases of 0.x."""
    if match := re.fullmatch(r"([\^~])\s*(\d+)\.(\d+)([.\d]*)", text):
        sign, major, minor, rest = match.groups()
        return f">={major}.{minor}{rest},=={major if sign == '^' and major != '0' else f'{major}.{minor}'}.*"
    return "" if text == "*" else f"=={text}" if text[:1].isdigit() else text
