"""Parts of JAX that a file gets through the project's own modules, as in `from mylib.compat import pl`."""

from __future__ import annotations

import ast
import itertools
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk
from pallas_lint.project.imports import find_module, locate
from pallas_lint.syntax.scopes import Scopes

MAX_HOPS = 12
MAX_CHARACTERS = 400_000


class _Exports(NamedTuple):
    aliases: dict[str, str | None]  # Each global with the dotted path that it is another name for, if it is just that.
    stars: list[str]


def _dotted(node: object, aliases: dict[str, str | None]) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value, aliases)
        return owner and f"{owner}.{node.attr}"
    return aliases.get(node.id) if isinstance(node, ast.Name) else None


def _scopes(text: str) -> Scopes:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Scopes(ast.parse(text if len(text) <= MAX_CHARACTERS else ""))
    except (ValueError, SyntaxError, RecursionError):
        return Scopes(ast.Module([], []))


def _exports_in(scopes: Scopes) -> _Exports:
    found = _Exports({}, [])
    for binding in scopes.top_level:
        path = binding.value if isinstance(binding.value, str) else _dotted(binding.value, found.aliases)
        if path and binding.name == "*":
            found.stars.append(path.removesuffix("*"))
        elif not binding.is_none:  # The fallback of an optional import.
            # A name with several meanings, as in a shim for old and new releases, stands for nothing in particular.
            found.aliases[binding.name] = path if found.aliases.get(binding.name, path) == path else None
    return found


@disk.remembered
def _exports(text: str) -> _Exports:
    return _exports_in(_scopes(text))


@disk.remembered
def _patches(text: str) -> list[str]:
    """The dotted paths that a module assigns to."""
    scopes = _scopes(text)
    uses, aliases = scopes.uses, _exports_in(scopes).aliases
    found = [path for node, _ in uses.assigned_attributes if (path := _dotted(node, aliases))]
    for call, _ in uses.calls:
        match call:
            case ast.Call(func=ast.Name(id="setattr"), args=[owner, key, _]) if path := _dotted(owner, aliases):
                found.append(f"{path}.{key.value!s}" if isinstance(key, ast.Constant) else f"{path}.*")
    return found


def _defines(text: str, name: str) -> bool:
    """Whether a module has a function or class of this name. Most imports are of such, and need no parsing."""
    return any(f"\n{keyword} {name}{end}" in text for keyword, end in (("def", "("), ("class", "("), ("class", ":")))


class Reexports:
    """Follows the import paths of one file. A relative path starts with its dots."""

    def __init__(self, importer: Path | None) -> None:
        self._importer = importer
        self._known: dict[str, str] = {}
        self.patched: set[str] = set()  # The names of JAX that the modules on the way assign to.

    def follow(self, path: str) -> str:
        """The path in JAX that this one leads to, else the path itself."""
        if path not in self._known:
            self._known[path] = (self._importer and self._follow(self._importer, path, MAX_HOPS)) or path
        return self._known[path]

    def _follow(self, importer: Path, path: str, hops: int) -> str | None:
        relative = path.lstrip(".")
        level, parts = len(path) - len(relative), relative.split(".")
        if not level and parts[0] == "jax":
            return path
        if not hops or (not level and parts[0] in sys.stdlib_module_names):
            return None
        module = find_module(importer, "" if level else parts.pop(0), level)
        while module is not None and parts:
            folder = module.parent if module.name == "__init__.py" else module
            if below := locate(folder / parts[0]):
                module = below
                parts.pop(0)
                continue
            text = disk.source(module) or ""
            if _defines(text, parts[0]):
                return None
            exports = _exports(module, text)
            bound = exports.aliases.get(parts[0])
            ways = [bound] if parts[0] in exports.aliases else [star + parts[0] for star in exports.stars]
            for way in filter(None, ways):
                found = self._follow(module, ".".join([way, *parts[1:]]), hops - 1 if bound else hops // 2)
                if found and (bound or not way.startswith("jax.")):  # What JAX's own `*` brings is not known here.
                    self.patched.update(_patches(module, text))
                    return found
            return None
        return None

    def pallas_names(self, scopes: Scopes) -> dict[str, set[str]]:
        """The module's names through which it gets parts of Pallas from the project, each with those parts."""
        imported = {binding.name: str(binding.value) for binding in scopes.imported}
        stars = [binding.written_path.removesuffix("*") for binding in scopes.imported if binding.name == "*"]
        used = {name: {""} for name in scopes.uses.reads if stars or name in imported}  # With what follows each.
        for attribute, _ in scopes.uses.attributes:
            parts: list[str] = []
            root: ast.expr = attribute
            while type(root) is ast.Attribute:
                parts.insert(0, f".{root.attr}")
                root = root.value
            if type(root) is ast.Name and root.id in used:
                used[root.id].update(itertools.accumulate(parts))
        found: dict[str, set[str]] = {}
        for name, tails in used.items():
            origins = [imported[name]] if name in imported else [star + name for star in stars]
            paths = (origin + tail for origin in origins if not f"{origin}.".startswith("jax.") for tail in tails)
            found[name] = {path for path in map(self.follow, paths) if path.startswith("jax.") and ".pallas" in path}
        return {name: paths for name, paths in found.items() if paths}
