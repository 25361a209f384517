"""One file to be traced: its settings, and which of its code is worth tracing."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

import libcst as cst

from pallas_lint.interpreter.calls import backend_of
from pallas_lint.interpreter.environments import Closure
from pallas_lint.interpreter.routes import Routes
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.values import Function, function_of
from pallas_lint.project import snapshots
from pallas_lint.project.backend import project_backend
from pallas_lint.project.reexports import Reexports
from pallas_lint.settings import TPU, JaxVersion, Settings
from pallas_lint.syntax.call_graph import CallGraph, call_graph_of
from pallas_lint.syntax.directives import read_directives
from pallas_lint.syntax.globals import Globals
from pallas_lint.syntax.launch_sites import launch_sites, may_launch
from pallas_lint.syntax.names import LAUNCHERS, PALLAS_MODULES, shorten
from pallas_lint.syntax.source import Chunk, Source

SMALL_FUNCTION = 400  # Words and commas. A larger one in another file is not parsed for its result alone.

_IMPORTS_PALLAS = re.compile(r"jax\.(?:experimental\.)?pallas\b|import +pallas\b")
_NAMES_BACKEND = re.compile(r"pallas\.(?:tpu|mosaic_gpu|triton)\b")
_SHORT_NAMES = frozenset(PALLAS_MODULES.values())


class Program:
    def __init__(self, source: Source, jax: JaxVersion, settings: Settings) -> None:
        self.source = source
        self.jax = jax
        self.device = settings.device
        self.directives = read_directives(source.text)
        self.backend_setting = self.directives.backend or settings.backend
        self.routes = Routes(source, json.dumps(settings.exclude))
        self._settings = settings
        self._homes: dict[Source, Program] = {}
        self.globals = Globals(source)
        self.resolved_path = source.path.resolve() if source.path else None
        self.others: dict[Path, tuple[Source, Globals]] = {}
        self.entered: set[cst.CSTNode] = set()  # The functions that some path has run.
        self.backends_met: set[str] = set()  # Those of the kernels traced so far, and of the functions called.
        self.wrong_on_purpose: set[cst.CSTNode] = set()
        self.backward_passes: set[cst.CSTNode] = set()  # Only JAX calls them.
        self.on_disk = snapshots.Memo()
        self.built: set[cst.CSTNode] = set()  # The calls that have led to a launch.
        self._launch_sites: dict[Chunk, list[cst.Call]] = {}
        self._sites: dict[object, cst.CSTNode] = {}
        pallas = [(name, shorten(imported.dotted)) for name, imported in self.globals.imports]
        self.aliases = {
            name for name, short in pallas if short.partition(".")[0] in _SHORT_NAMES or name in _SHORT_NAMES
        }
        modules = [*(short for _, short in pallas), *map(shorten, self.globals.modules)]
        self.reexports = Reexports(source.path)
        for name, paths in self.reexports.pallas_names(source.scopes).items():
            self.aliases.add(name)
            pallas += [(name, shorten(path)) for path in paths]
            modules += map(shorten, paths)
        self._imported_backends = {backend for short in modules if (backend := backend_of(short))}
        self.imports_sparsecore = any(short.partition(".")[0] == "plsc" for short in modules)
        self._backend_aliases = {name for name, short in pallas if backend_of(short)}

    def site(self, node: cst.CSTNode | None, number: int) -> cst.CSTNode:
        """A stand-in node for one of several decisions that share a place in the source."""
        return self._sites.setdefault((node, number), cst.Name("_"))

    def is_foreign(self, function: Function | None) -> bool:
        return function is not None and not self.routes.is_own(function.chunk.source)

    @cached_property
    def _names(self) -> str:
        return " ".join({word for chunk in self.source.all_chunks() for word in chunk.words})

    def mentions(self, part: str) -> bool:
        """Whether a name in the file holds this text."""
        return part in self._names

    def home_of(self, launch: Launch | None) -> Program:
        """The file whose imports and comments speak for a launch: another, if both it and its kernel are there."""
        kernel = function_of(launch.kernel.value) if launch else None
        if not launch or not launch.built_in or not self.is_foreign(kernel) or launch.built_in[0].source is self.source:
            return self
        source = launch.built_in[0].source
        if source not in self._homes:
            self._homes[source] = Program(source, self.jax, self._settings)
        return self._homes[source]

    def default_backend(self, involved: Collection[Chunk] | None) -> tuple[str | None, str]:
        """The backend of a launch that shows none, and why. `involved` is the code that builds it and that it runs."""
        if self.backend_setting:
            by_comment = self.directives.backend is not None
            return (
                self.backend_setting,
                "the file's `# pallas-lint: backend=` comment" if by_comment else "the backend setting",
            )
        users = self._backend_launches
        is_for_others = involved is not None and users and users.isdisjoint(involved)
        if len(self._imported_backends) == 1 and not is_for_others:
            return next(iter(self._imported_backends)), "the only backend that the file imports"
        if self._imported_backends <= {TPU} and (backend := project_backend(self.source.path, self.source.text)):
            return backend, "the project's only accelerator extra of JAX"
        return None, "the launch shows none, and none is set"

    @cached_property
    def _backend_launches(self) -> set[Chunk]:
        """The code that launches a kernel and names a backend's module, which explains why the file imports that."""
        launching = filter(may_launch, self.source.all_chunks())
        return {c for c in launching if not c.words.isdisjoint(self._backend_aliases) or _NAMES_BACKEND.search(c.code)}

    @cached_property
    def overridden(self) -> dict[str, set[str]]:
        """For each top-level class, the members that its subclasses in this file define."""
        found: dict[str, set[str]] = {}
        for chunk in reversed(self.source.chunks):
            if isinstance(cls := chunk.statements[0], ast.ClassDef):
                members = {name for _, name in self.source.scopes.changes(cls)}
                for base in (base.id for base in cls.bases if isinstance(base, ast.Name)):
                    found.setdefault(base, set()).update(members, found.get(cls.name, ()))
        return found

    def uses_pallas(self, chunk: Chunk) -> bool:
        if "*" in self.aliases or not self.aliases.isdisjoint(chunk.words) or not LAUNCHERS.isdisjoint(chunk.words):
            return True
        return "pallas" in chunk.words and _IMPORTS_PALLAS.search(chunk.code) is not None

    @cached_property
    def imports_pallas(self) -> bool:
        return bool(self.aliases) or _IMPORTS_PALLAS.search(self.source.text) is not None

    @property
    def call_graph(self) -> CallGraph:
        return call_graph_of(self.source)

    @cached_property
    def _relevant(self) -> set[Chunk]:
        """The chunks that use Pallas, and those that lead to them."""
        if not self.imports_pallas and not any(name in self.source.text for name in LAUNCHERS):
            return set()
        return self.call_graph.with_callers(filter(self.uses_pallas, self.call_graph.chunks))

    def is_relevant(self, chunk: Chunk) -> bool:
        return self.routes.is_own(chunk.source) and chunk in self._relevant

    def launch_sites(self, chunk: Chunk) -> list[cst.Call]:
        if chunk not in self._launch_sites:
            self._launch_sites[chunk] = launch_sites(chunk, self.aliases)
        return self._launch_sites[chunk]

    def is_worth_entering(self, function: Closure) -> bool:
        """Whether to follow a call of code without Pallas outside any kernel. Another file's launch is left to it."""
        chunk = function.chunk
        if function.scope.parent is not None or self.routes.is_own(chunk.source):
            return True
        makes_parts = "BlockSpec" in chunk.words or "partial" in chunk.words or chunk.code.count("def ") > 1
        return not may_launch(chunk) and (makes_parts or chunk.size <= SMALL_FUNCTION)
