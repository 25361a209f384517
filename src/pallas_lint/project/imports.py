"""Finding the project's own modules on disk, to be parsed and never imported."""

from __future__ import annotations

import functools
from pathlib import Path

_ROOT_MARKERS = (".git", "pyproject.toml", "setup.py", "setup.cfg")


def locate(base: Path) -> Path | None:
    """The file of the module at this path without a suffix, or the folder of a namespace package."""
    try:
        for candidate in (base / "__init__.py", base.parent / f"{base.name}.py"):
            if candidate.is_file():
                return candidate
        return base if base.is_dir() else None
    except OSError:
        return None


@functools.lru_cache(maxsize=1024)
def _roots(folder: Path, top: str) -> tuple[Path, ...]:
    """The folders from which a module in `folder` could import the package `top`."""
    chain = [folder, *folder.parents]
    roots = [parent.parent for parent in chain if parent.name == top]
    roots.append(next((parent for parent in chain if not (parent / "__init__.py").exists()), folder))
    project = next((parent for parent in chain if any((parent / name).exists() for name in _ROOT_MARKERS)), None)
    return (*roots, project, project / "src") if project else tuple(roots)


def find_module(importer: Path, dotted: str, level: int = 0) -> Path | None:
    """Where `import dotted` leads from the file `importer`; `level` counts the dots of a relative import."""
    parts = dotted.split(".") if dotted else []
    try:
        importer = importer.resolve()
        roots = tuple(importer.parents)[level - 1 : level] if level else _roots(importer.parent, parts[0])
    except OSError:
        return None
    found = list(filter(None, (locate(root.joinpath(*parts)) for root in roots)))
    # As in Python, a folder without an `__init__.py` counts only if no root has a module of that name.
    return next((each for each in found if each.suffix == ".py"), found[0] if found else None)
