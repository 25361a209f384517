"""The imports and attributes whose name is missing or deprecated."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import libcst as cst

from pallas_lint.data import api
from pallas_lint.data.api import Availability, Status
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.reachability import Reach
from pallas_lint.versions.events import ApiName
from pallas_lint.versions.guards import ATTRIBUTE_ERRORS, IMPORT_ERRORS, Guards
from pallas_lint.versions.locate import Locator
from pallas_lint.versions.paths import first_fault, is_pallas, path_status
from pallas_lint.versions.resolve import NameResolver


class NameScan:
    def __init__(self, resolver: NameResolver, guards: Guards, locator: Locator, covered: set[ast.AST]) -> None:
        """`covered` holds the expressions that the finding for an argument speaks for."""
        self._resolver = resolver
        self._guards = guards
        self._locator = locator
        self._covered = covered
        self._version = resolver.version
        paths = (binding.written_path for binding in resolver.scopes.imported)
        self._modules = frozenset(shorten(path).partition(".")[0] for path in paths if is_pallas(path))
        self._reported_imports: set[str] = set()

    def events(self) -> Iterator[ApiName]:
        for statement, region in self._resolver.scopes.imports:
            yield from self._import(statement, region)
        for attribute, region in self._resolver.scopes.uses.attributes:
            if attribute not in self._covered:
                yield from self._attribute(attribute, region)

    def _event(
        self, node: cst.CSTNode | None, path: str, whole: str, status: Status, is_import: bool = True
    ) -> Iterator[ApiName]:
        if node is not None:
            rest = tuple(whole[len(path) :].split(".")[1:])
            yield ApiName(node, shorten(path), path, rest, status, self._modules, is_import)

    def _import_fault(self, path: str, region: Reach) -> tuple[str, Status] | None:
        fault = first_fault(path, self._version)
        if fault is None or self._resolver.is_patched(fault[0]):
            return None
        return None if self._guards.excuses(region, IMPORT_ERRORS, fault[1].works) else fault

    def _import(self, statement: ast.Import | ast.ImportFrom, region: Reach) -> Iterator[ApiName]:
        module = ""
        if isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (statement.module or "")
            if fault := self._import_fault(module, region):
                found = self._locator.find(statement, cst.ImportFrom)
                yield from self._event(found and found.module, fault[0], module, fault[1])
                return
        for alias in statement.names:
            path = f"{module}.{alias.name}" if module else alias.name
            if alias.name != "*" and (fault := self._import_fault(path, region)):
                if not module and not alias.asname:
                    self._reported_imports.add(fault[0])
                yield from self._event(self._locator.find(alias, cst.ImportAlias), fault[0], path, fault[1])

    def _attribute(self, top: ast.Attribute, region: Reach) -> Iterator[ApiName]:
        chain = [top]
        while isinstance(below := chain[-1].value, ast.Attribute):
            chain.append(below)
        path = self._resolver.resolve(below, region) if isinstance(below, ast.Name) else None
        while isinstance(path, str) and path.partition(".")[0] != "jax" and len(chain) > 1:  # A project's module.
            path = self._resolver.resolve(chain.pop(), region)
        if not isinstance(path, str) or path.partition(".")[0] != "jax":
            return
        whole = ".".join([path, *(each.attr for each in reversed(chain))])
        faults: list[tuple[ast.Attribute, str, Status]] = []
        for node in reversed(chain):
            path = f"{path}.{node.attr}"
            if self._resolver.is_patched(path) or path in self._reported_imports:
                break
            status = path_status(path, self._version)
            if status and status.state is not Availability.LIVE:
                faults.append((node, path, status))
            if is_pallas(path) and not (status and status.works and api.kind(shorten(path)) in ("module", "enum")):
                break
        if faults:
            node, path, status = min(faults, key=lambda fault: fault[2].works)
            if not self._guards.excuses(region, ATTRIBUTE_ERRORS, status.works):
                yield from self._event(self._locator.find(node, cst.Attribute), path, whole, status, is_import=False)
