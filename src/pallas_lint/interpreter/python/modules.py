"""Global names and imports. A top-level statement runs only when something needs a name that it binds."""

from __future__ import annotations

import ast
import builtins
import contextlib
import sys
from dataclasses import dataclass
from pathlib import Path

import libcst as cst

from pallas_lint.interpreter.calls import MODELLED_PACKAGES, lib
from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.exploration.budget import MAX_STEPS
from pallas_lint.interpreter.tracer import ATTRIBUTES, LIBRARY, STATEMENTS, PathEnds, Tracer, handles
from pallas_lint.ir.values import Arg, Lib, Transient, Value
from pallas_lint.project import neighbours
from pallas_lint.project.imports import find_module, submodule
from pallas_lint.symbolic.symbols import SymExpr, symbol
from pallas_lint.syntax.globals import Globals
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.source import Chunk, Source
from pallas_lint.syntax.variables import Import
from pallas_lint.syntax.walk import code

MAX_DEPTH = 60
LARGE_TABLE = 1000  # Words and commas. Such data in another file, as of tuned block sizes, is not worth parsing.

_NOWHERE = cst.Name("_")


@dataclass(frozen=True, slots=True)
class ProjectModule(Transient):
    """Another file of the project, or the folder of a namespace package. It is read when it is first looked into."""

    path: Path


def _is_large_table(chunk: Chunk) -> bool:
    return chunk.kind in (ast.Assign, ast.AnnAssign) and chunk.size > LARGE_TABLE


class Module:
    """A file's globals on one path, as they stand before the chunk at `position`."""

    def __init__(self, t: Tracer, source: Source, names: Globals) -> None:
        self.t = t
        self.source = source
        self.globals = names
        self.position = len(source.chunks)
        self.is_foreign = source is not t.program.source
        self.is_main = not (self.is_foreign or t.is_called_from_elsewhere)
        self._scopes: dict[int, Environment] = {}
        self._found: dict[tuple[str, int], Arg] = {}
        self._resolving: set[str] = set()

    def run(self, position: int) -> Environment:
        """Run a chunk, unless it has run already."""
        if position not in self._scopes:
            chunk = self.source.chunks[position]
            scope = self._scopes[position] = Environment(None, self, chunk)
            saved, self.position = self.position, position
            try:
                self.t.run(chunk.nodes, scope)
            finally:
                self.position = saved
        return self._scopes[position]

    def run_aside(self, position: int) -> Environment:
        """Run a chunk as if at import time, whatever is being traced now."""
        t = self.t
        if position not in self._scopes:
            before = t.steps
            with (
                t.using(trace=t.imported, region=None, frame=None, repetitions=(), differentiating=None),
                t.using(speculative=False, explores_branches=t.explores_branches and not self.is_foreign),
                t.using(depth=t.depth + 1, last_step=MAX_STEPS, caught=frozenset(), in_harness=False),
                contextlib.suppress(PathEnds),
            ):
                self.run(position)
            t.last_step = min(t.last_step + t.steps - before, MAX_STEPS)
        return self._scopes[position]

    def evaluated(self, name: str) -> Arg | None:
        """The binding that `lookup` has just found."""
        running = self._scopes.get(self.position)
        return self._found.get((name, self.position)) or (running.names.get(name) if running else None)

    def lookup(self, name: str) -> Value:
        found = self._found.get((name, self.position))
        if found is None:
            running = self._scopes.get(self.position)
            if running is not None and name in running.names:
                return running.names[name].value
            found = self._resolve(name) or Arg(symbol("name", name, str(self.source.path)), _NOWHERE)
            self._found[name, self.position] = found
        return found.value

    def _resolve(self, name: str) -> Arg | None:
        if self.t.depth > MAX_DEPTH or name in self.t.patched:
            return None
        found = None if name in self.globals.declared_global else self._bound(name)
        if (found is None or found.value is None or type(found.value) is SymExpr) and (
            imported := self.globals.lazy_imports.get(name)
        ):
            return Arg(self.resolve(imported), _NOWHERE)
        return found

    def _bound(self, name: str) -> Arg | None:
        positions = self.globals.positions.get(name)
        for position in reversed(positions or ()):
            chunk = self.source.chunks[position]
            if position >= self.position or chunk.is_main_guard:
                continue
            if imported := self.globals.plain_imports.get((position, name)):
                return Arg(self.resolve(imported), _NOWHERE)
            if _is_large_table(chunk) and not self.t.program.routes.is_own(self.source):
                return None
            found = self.run_aside(position).names.get(name)
            if chunk.failure:
                return None
            if found is not None:
                is_container = isinstance(found.value, list | dict)
                is_open = is_container and (not found.value or self.globals.is_changed_in_a_block(name))
                return None if is_open and self.position == len(self.source.chunks) else found
        return None if positions else self._unbound(name)

    def _unbound(self, name: str) -> Arg | None:
        if name == "__name__":
            return Arg("__main__" if self.is_main else "__imported__", _NOWHERE)
        if hasattr(builtins, name) and not name.startswith("_"):
            return Arg(Lib(f"builtins.{name}"), _NOWHERE)
        for bound, imported in self.globals.imports:
            if bound == "*":
                owner = self.resolve(imported._replace(name=None))
                if type(owner) is ProjectModule and (other := open_module(self.t, owner.path)):
                    if name in other.globals.positions:
                        return Arg(other.export(name), _NOWHERE)
                    if "*" in other.globals.positions and (further := other.passed_on(name)):
                        return further
                elif type(owner) is Lib:
                    found = lib(f"{owner.name}.{name}")
                    if found != Lib(name) and (type(found) is not Lib or found.name in LIBRARY):
                        return Arg(found, _NOWHERE)
        return None

    def passed_on(self, name: str) -> Arg | None:
        """What its own `import *` statements give for a name."""
        if name in self._resolving:
            return None
        self._resolving.add(name)
        try:
            return self._unbound(name)
        finally:
            self._resolving.discard(name)

    def is_resolving(self, name: str) -> bool:
        return name in self._resolving

    def export(self, name: str) -> Value:
        """A global as another module sees it."""
        if name in self._resolving:  # An import cycle.
            return self.t.fresh()
        self._resolving.add(name)
        saved, self.position = self.position, len(self.source.chunks)
        try:
            return self.lookup(name)
        finally:
            self.position = saved
            self._resolving.discard(name)

    def resolve(self, imported: Import) -> Value:
        top = imported.module.partition(".")[0]
        if not imported.level and top in MODELLED_PACKAGES and not shorten(imported.dotted).startswith("pl.ops."):
            return lib(imported.dotted)
        if imported.dotted in ("flax.struct", "flax.struct.dataclass", "flax.struct.field"):
            return Lib(imported.dotted)
        path = None
        if self.source.path and (imported.level or top not in sys.stdlib_module_names):
            path = find_module(self.source.path, imported.module, imported.level)
        if path is None:
            return symbol("name", imported.dotted)
        module = ProjectModule(path)
        return module if imported.name is None else _member(self.t, module, imported.name, _NOWHERE)


def open_module(t: Tracer, path: Path) -> Module | None:
    t.program.routes.met.modules.add(path)
    if path == t.program.resolved_path:
        return t.modules[t.program.source]
    read = t.program.on_disk(neighbours.load, path)
    if read is None:
        return None
    t.program.others[path] = read
    if read[0] not in t.modules:
        t.modules[read[0]] = Module(t, *read)
    return t.modules[read[0]]


@handles(ATTRIBUTES, ProjectModule)
def _member(t: Tracer, owner: ProjectModule, name: str, node: cst.CSTNode) -> Value:
    below = submodule(owner.path, name)
    module = open_module(t, owner.path)
    bound = module.globals.positions if module else {}
    # What a package binds hides its submodule of that name, unless it is just now importing that submodule.
    if module and (name in bound and not module.is_resolving(name) if below else name in bound or "*" in bound):
        return module.export(name)
    return ProjectModule(below) if below else symbol("name", name, str(owner.path))


@handles(STATEMENTS, cst.Import)
def _import(t: Tracer, node: cst.Import, scope: Environment) -> None:
    for alias in node.names:
        dotted = code(alias.name)
        top = dotted.partition(".")[0]
        value = scope.module.resolve(Import(dotted if alias.asname else top))
        scope.names[code(alias.asname.name) if alias.asname else top] = Arg(value, alias)


@handles(STATEMENTS, cst.ImportFrom)
def _import_from(t: Tracer, node: cst.ImportFrom, scope: Environment) -> None:
    if not isinstance(node.names, cst.ImportStar):
        for alias in node.names:
            imported = Import(code(node.module) if node.module else "", code(alias.name), len(node.relative))
            name = code(alias.asname.name if alias.asname else alias.name)
            scope.names[name] = Arg(scope.module.resolve(imported), alias)
