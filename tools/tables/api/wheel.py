"""The names that the modules of a JAX wheel bind, followed to their definitions. Nothing is imported."""

from __future__ import annotations

import ast
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

_NOT_AT_RUN_TIME = re.compile(r"[\w.]*TYPE_CHECKING|is_accelerated\(.*")


@dataclass(frozen=True)
class Definition:
    """A module, or with `node`, a definition or an assigned value in it."""

    module: str
    node: ast.AST | None = None


@dataclass(frozen=True)
class Imported:
    module: str
    name: str


@dataclass
class Scope:
    names: dict[str, Definition | Imported] = field(default_factory=dict)
    deleted: dict[str, Definition | Imported] = field(default_factory=dict)
    patched: list[tuple[str, str]] = field(default_factory=list)  # `MemorySpace.ANY = ...` after the class body.


class Wheel:
    def __init__(self, path: Path) -> None:
        self._zip = zipfile.ZipFile(path)
        self.files = set(self._zip.namelist())
        self._scopes: dict[str, Scope] = {}

    def file(self, module: str) -> str | None:
        base = module.replace(".", "/")
        return next((name for name in (f"{base}.py", f"{base}/__init__.py") if name in self.files), None)

    def scope(self, module: str) -> Scope:
        if module not in self._scopes:
            self._scopes[module] = Scope()
            if file := self.file(module):
                self._run(module, ast.parse(self._zip.read(file)).body)
        return self._scopes[module]

    def _run(self, module: str, body: list[ast.stmt]) -> None:
        scope = self._scopes[module]
        for statement in body:
            match statement:
                case ast.ImportFrom(module=str(origin), names=[ast.alias(name="*")], level=0):
                    scope.names.update({n: Imported(origin, n) for n in self.scope(origin).names if n[0] != "_"})
                case ast.ImportFrom(module=origin, names=names, level=level):
                    origin = "" if level else origin or ""
                    scope.names.update({a.asname or a.name: Imported(origin, a.name) for a in names})
                case ast.Import(names=names):
                    for alias in names:
                        top = alias.name.partition(".")[0]
                        scope.names[alias.asname or top] = Definition(alias.name if alias.asname else top)
                case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    scope.names[name] = Definition(module, statement)
                case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                    for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                        if isinstance(target, ast.Name):
                            scope.names[target.id] = Definition(module, value)
                        elif isinstance(target, ast.Attribute):
                            scope.patched.append((ast.unparse(target.value), target.attr))
                case ast.Delete(targets=targets):
                    for name in map(ast.unparse, targets):
                        if name in scope.names:
                            scope.deleted[name] = scope.names.pop(name)
                case ast.If(test=test):
                    skipped = _NOT_AT_RUN_TIME.fullmatch(ast.unparse(test))
                    self._run(module, statement.orelse if skipped else statement.body)
                case ast.Try():
                    self._run(module, statement.body)
                case _ if type(statement).__name__ == "TypeAlias":
                    scope.names[ast.unparse(statement.name)] = Definition(module, statement)

    def lookup(self, module: str, name: str) -> Definition | None:
        scope = self.scope(module)
        found = scope.names.get(name) or scope.deleted.get(name)
        if self.file(f"{module}.{name}") and found in (None, Imported(module, name)):
            return Definition(f"{module}.{name}")
        if isinstance(found, Imported):
            return self.lookup(found.module, found.name)
        if found and isinstance(found.node, ast.Name | ast.Attribute):
            return self.value(found.module, found.node)
        return found

    def value(self, module: str, node: ast.expr) -> Definition | None:
        if isinstance(node, ast.Subscript):
            return self.value(module, node.value)
        if isinstance(node, ast.Name):
            return self.lookup(module, node.id)
        if isinstance(node, ast.Attribute) and (owner := self.value(module, node.value)) and owner.node is None:
            return self.lookup(owner.module, node.attr)
        return None

    def deprecated(self, module: str) -> dict[str, Definition | None]:
        """The names that only the module's `__getattr__` serves. An entry whose value is None is a removed name."""
        table = self.scope(module).names.get("_deprecations")
        found: dict[str, Definition | None] = {}
        if isinstance(table, Definition) and isinstance(table.node, ast.Dict):
            for key, entry in zip(table.node.keys, table.node.values, strict=True):
                if isinstance(entry, ast.Attribute) and (other := self.value(module, entry.value)):
                    found.update(self.deprecated(other.module))
                elif key and isinstance(entry, ast.Tuple) and not isinstance(entry.elts[1], ast.Constant):
                    found[ast.literal_eval(key)] = self.value(module, entry.elts[1])
        return found

    def warnings(self) -> Iterator[str]:
        """The text of each warning that Pallas's source issues, after the name of its file."""
        for file in sorted(name for name in self.files if "/pallas/" in name and name.endswith(".py")):
            for node in ast.walk(ast.parse(self._zip.read(file))):
                if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(".warn"):
                    parts = (each for part in node.args for each in ast.walk(part) if isinstance(each, ast.Constant))
                    yield f"{file}: {' '.join(each.value for each in parts if isinstance(each.value, str))}"

    def ancestry(self, module: str, node: ast.ClassDef) -> Iterator[ast.ClassDef]:
        """The class, then its bases."""
        yield node
        for base in node.bases:
            if (found := self.value(module, base)) and isinstance(found.node, ast.ClassDef):
                yield from self.ancestry(found.module, found.node)
