"""Parts of JAX that a file gets through the project's own modules, as in `from mylib.compat import pl`."""

from __future__ import annotations

import ast
import functools
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

from pallas_lint.project import disk
from pallas_lint.project.imports import find_module, locate

MAX_HOPS = 12
MAX_CHARACTERS = 400_000


class _Exports(NamedTuple):
    aliases: dict[str, str | None]  # Each global with the dotted path that it is another name for, if it is just that.
    stars: list[str]
    patches: list[str]  # The dotted paths that the module assigns to.


def _dotted(node: ast.AST, aliases: dict[str, str | None]) -> str | None:
    if isinstance(node, ast.Attribute):
        owner = _dotted(node.value, aliases)
        return owner and f"{owner}.{node.attr}"
    return aliases.get(node.id) if isinstance(node, ast.Name) else None


@functools.lru_cache(maxsize=512)
def _exports(text: str) -> _Exports:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (ValueError, SyntaxError, RecursionError):
        tree = ast.Module([], [])
    found = _Exports({}, [], [])

    def bind(name: str, path: str | None) -> None:
        """A name with several meanings, as in a shim for old and new releases, stands for nothing in particular."""
        found.aliases[name] = path if found.aliases.get(name, path) == path else None

    stack: list[ast.AST] = [*reversed(tree.body)]
    while stack:
        match node := stack.pop():
            case ast.Import(names=names):
                for alias in names:
                    top = alias.name.partition(".")[0]
                    bind(alias.asname or top, alias.name if alias.asname else top)
            case ast.ImportFrom(module=module, names=names, level=level):
                prefix = "." * level + (f"{module}." if module else "")
                for alias in names:
                    if alias.name == "*":
                        found.stars.append(prefix)
                    else:
                        bind(alias.asname or alias.name, prefix + alias.name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                bind(name, None)
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                if not (isinstance(value, ast.Constant) and value.value is None):  # The fallback of an optional import.
                    bind(name, _dotted(value, found.aliases))
            case _:
                stack += reversed(list(ast.iter_child_nodes(node)))
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ctx=ast.Store()) if path := _dotted(node, found.aliases):
                found.patches.append(path)
            case ast.Call(func=ast.Name(id="setattr"), args=[owner, key, _]) if path := _dotted(owner, found.aliases):
                found.patches.append(f"{path}.{key.value!s}" if isinstance(key, ast.Constant) else f"{path}.*")
    return found


def _read(file: Path) -> _Exports:
    text = disk.source(file) or ""
    return _exports(text if len(text) <= MAX_CHARACTERS else "")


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
            exports = _read(module)
            bound = exports.aliases.get(parts[0])
            ways = [bound] if parts[0] in exports.aliases else [star + parts[0] for star in exports.stars]
            for way in filter(None, ways):
                found = self._follow(module, ".".join([way, *parts[1:]]), hops - 1 if bound else hops // 2)
                if found and (bound or not way.startswith("jax.")):  # What JAX's own `*` brings is not known here.
                    self.patched.update(exports.patches)
                    return found
            return None
        return None

    def pallas_names(self, tree: ast.Module) -> dict[str, set[str]]:
        """The module's names through which it gets parts of Pallas from the project, each with those parts."""
        imported: dict[str, str | None] = {}
        stars: list[str] = []
        uses: list[ast.Name | ast.Attribute] = []
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                prefix = "." * node.level + (f"{node.module}." if node.module else "")
                stars += [prefix] * (node.names[0].name == "*")
                imported.update({alias.asname or alias.name: prefix + alias.name for alias in node.names})
            elif isinstance(node, ast.Import):
                tops = ((alias, alias.name.partition(".")[0]) for alias in node.names)
                imported.update({alias.asname or top: alias.name if alias.asname else top for alias, top in tops})
            elif isinstance(node, ast.Name | ast.Attribute):
                uses.append(node)
        found: dict[str, set[str]] = {}
        for use in uses:
            root: ast.AST = use
            while isinstance(root, ast.Attribute):
                root = root.value
            if not isinstance(root, ast.Name):
                continue
            origins = [imported[root.id]] if root.id in imported else [star + root.id for star in stars]
            for origin in origins:
                path = _dotted(use, {root.id: origin})
                if path and not f"{path}.".startswith("jax.") and ".pallas" in (target := self.follow(path)):
                    found.setdefault(root.id, set()).update([target] if target.startswith("jax.") else [])
        return {name: paths for name, paths in found.items() if paths}
