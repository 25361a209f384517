"""Finding the project's own modules on disk, to be parsed and never imported."""

from __future__ import annotations

from pathlib import Path

from pallas_lint.project import disk
from pallas_lint.project.snapshots import query

_ROOT_MARKERS = frozenset({".git", "pyproject.toml", "setup.py", "setup.cfg"})


@query
def locate(base: Path) -> Path | None:
    """The file of the module at this path without a suffix, or the folder of a namespace package."""
    for candidate in (base / "__init__.py", base.parent / f"{base.name}.py"):
        if disk.is_file(candidate):
            return candidate
    return base if disk.is_folder(base) else None


@query
def submodule(module: Path, name: str) -> Path | None:
    """Of a package, as `locate` gave it."""
    folder = module.parent if module.name == "__init__.py" else module
    return None if folder.suffix == ".py" else locate(folder / name)


@query
def project_root(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if not _ROOT_MARKERS.isdisjoint(disk.names(each))), None)


@query
def _usual_roots(folder: Path) -> tuple[Path, ...]:
    outside = next((each for each in (folder, *folder.parents) if not disk.is_file(each / "__init__.py")), folder)
    project = project_root(folder)
    return (outside, project, project / "src") if project else (outside,)


@query
def _roots(folder: Path, top: str) -> tuple[Path, ...]:
    """The folders from which a module in `folder` could import the package `top`."""
    named = [parent.parent for parent in (folder, *folder.parents) if parent.name == top] if top in folder.parts else []
    return (*named, *_usual_roots(folder))


@query
def _below(root: Path, dotted: str) -> Path | None:
    return locate(root / dotted.replace(".", "/"))


def find_module(importer: Path, dotted: str, level: int = 0) -> Path | None:
    """Where `import dotted` leads from the file `importer`; `level` counts the dots of a relative import."""
    return module_from(disk.real_folder(importer), dotted, level)


@query
def module_from(folder: Path, dotted: str, level: int) -> Path | None:
    """The same, from a file in this folder."""
    roots = (folder, *folder.parents)[level - 1 : level] if level else _roots(folder, dotted.partition(".")[0])
    found = list(filter(None, (_below(root, dotted) for root in roots)))
    # As in Python, a folder without an `__init__.py` counts only if no root has a module of that name.
    return next((each for each in found if each.suffix == ".py"), found[0] if found else None)
