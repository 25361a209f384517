"""The packaging files that are read, by name. A reader takes a file's text, and raises ValueError if it is broken."""

from __future__ import annotations

import enum
import importlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pallas_lint.project.requirements import Declared

REQUIREMENTS_FOLDER = "requirements"


class FileRole(enum.Enum):
    LOCK = enum.auto()
    MAIN = enum.auto()
    SIDE = enum.auto()  # For one of several uses, such as requirements-docs.txt.


class Format(NamedTuple):
    """A file has this format if its path is `word`, or if it holds that word and matches `pattern`."""

    kind: FileRole
    reader: str
    word: str
    pattern: str = ""

    def load(self) -> Callable[[str], Declared]:
        """A project pays only for the readers that it needs."""
        module, function = self.reader.split(".")
        read: Callable[[str], Declared] = getattr(importlib.import_module(f"{__name__}.{module}"), function)
        return read


# Within a kind, the earlier file wins.
_FORMATS = (
    Format(FileRole.LOCK, "locks.read_toml", "uv.lock"),
    Format(FileRole.LOCK, "locks.read_toml", "poetry.lock"),
    Format(FileRole.LOCK, "locks.read_toml", "pdm.lock"),
    Format(FileRole.LOCK, "locks.read_toml", "pylock.toml"),
    Format(FileRole.LOCK, "pipenv.read_lock", "Pipfile.lock"),
    Format(FileRole.LOCK, "locks.read_pixi", "pixi.lock"),
    Format(FileRole.LOCK, "locks.read_conda", "conda-lock.yml"),
    Format(FileRole.LOCK, "pip.read", "requirements", r"requirements[-_.]lock(\.txt)?"),
    Format(FileRole.MAIN, "pyproject.read", "pyproject.toml"),
    Format(FileRole.MAIN, "setuptools.read_cfg", "setup.cfg"),
    Format(FileRole.MAIN, "setuptools.read_py", "setup.py"),
    Format(FileRole.MAIN, "pipenv.read", "Pipfile"),
    Format(FileRole.MAIN, "pixi.read", "pixi.toml"),
    Format(FileRole.MAIN, "pyproject.read_uv_settings", "uv.toml"),
    Format(FileRole.MAIN, "pip.read", "requirements", r"requirements(/(requirements|base|common|main))?\.(in|txt)"),
    Format(FileRole.MAIN, "conda.read", "environment", r"environment\.ya?ml"),
    Format(FileRole.MAIN, "hints.read_python_version", ".python-version"),
    Format(FileRole.SIDE, "locks.read_toml", "pylock", r"pylock\.[^.]+\.toml"),
    Format(FileRole.SIDE, "pip.read", "requirements", r"(.*[-_.])?requirements([-_./].*)?\.(txt|in|lock)"),
    Format(FileRole.SIDE, "pip.read", "constraints", r"(.*[-_.])?constraints([-_.].*)?\.txt"),
    Format(FileRole.SIDE, "pip.read", "conda", r"conda-.*\.lock"),
    Format(FileRole.SIDE, "pip.read", "spec-file.txt"),
    Format(FileRole.SIDE, "conda.read", "ml", r"(.*[-_.])?(environment|env|conda)([-_.].*)?\.ya?ml"),
    Format(FileRole.SIDE, "hints.read_signs", "Dockerfile", r"(.*\.)?Dockerfile([-_.].*)?"),
    Format(FileRole.SIDE, "hints.read_signs", "tox.ini"),
)
_WORDS = re.compile("|".join(dict.fromkeys(each.word for each in _FORMATS)))


def packaging_files(paths: Iterable[str]) -> Iterator[tuple[str, Format]]:
    """Those among the paths below a folder, each with the first format that it has, in order of precedence."""
    left = list(filter(_WORDS.search, paths))
    for each in _FORMATS:
        for path in [path for path in left if each.word in path]:
            if re.fullmatch(each.pattern, path) if each.pattern else path == each.word:
                left.remove(path)
                yield path, each
