"""The variables of a module: where each is bound and read, and which bindings a read can see.

It indexes the standard library's tree, so it covers code that libcst never parses, and needs no import of libcst.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pallas_lint.syntax.binder import Binder
from pallas_lint.syntax.reachability import Reach, ReachKind
from pallas_lint.syntax.variables import Binding, Function, Scope, Uses


class Variable(NamedTuple):
    """A name in one scope. That of a builtin has no bindings."""

    scope: Scope
    bindings: list[Binding]
    reads: list[ast.Name]

    @property
    def is_member(self) -> bool:
        return isinstance(self.scope.node, ast.ClassDef)

    @property
    def is_exported(self) -> bool:
        """Whether other files can reach it, as an attribute of the module or of a class."""
        return self.scope.parent is None or self.is_member


def in_force(read: ast.Name, region: Reach) -> list[Binding]:
    """The bindings that the read can see: the latest one that is surely passed, and those that may come after it."""
    scope = region.scope.owner(read.id)
    every = scope.bindings[read.id] if scope else []
    if len(every) < 2 or any(each.region.scope is not scope for each in every):
        return every
    passed: dict[Reach, int] = {}  # Each region around the read, with the last line from which control comes back.
    last_line, is_deferred = 0, False
    for each in region.chain():
        passed[each] = last_line
        if each.kind is ReachKind.BODY and each.scope is scope:
            break
        if each.kind is ReachKind.LOOP:
            if is_deferred:
                return every
            last_line = each.node.end_lineno
        is_deferred = is_deferred or (each.kind is ReachKind.BODY and isinstance(each.node, Function))
    at = read.lineno, read.col_offset
    sure = [each for each in every if each.region in passed and each.position <= at and not _is_inline(each)]
    if not sure:
        return every
    latest = max(sure, key=lambda each: each.position)
    since, until = latest.position, passed[latest.region]
    later = (each for each in every if each.position >= since)
    return [e for e in later if is_deferred or e.position <= at or e.node.lineno <= until or _is_inline(e)]


def _is_inline(binding: Binding) -> bool:
    return type(binding.node) is ast.NamedExpr


class Scopes:
    """`top_level` and `changes` cost only a walk over the module's own statements. All else walks the whole file."""

    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._binder = Binder(tree)
        self._module = self._binder.module
        self._variables: dict[tuple[Scope, str], Variable] = {}
        bound = itertools.chain.from_iterable(self._module.bindings.values())
        self._changes = {node: sorted(body.scope.changes) for node, body in self._binder.bodies.items()}
        self.top_level = sorted(bound, key=lambda binding: binding.position)

    def changes(self, cls: ast.AST | None = None) -> list[tuple[int, str]]:
        """The lines at which the module, or a class of it, binds or declares a name or may change its object."""
        return self._changes[cls or self._tree]

    @cached_property
    def _whole(self) -> Binder:
        self._binder.finish()
        return self._binder

    @cached_property
    def uses(self) -> Uses:
        """Those in code that Python evaluates."""
        return self._whole.uses

    @property
    def imports(self) -> list[tuple[ast.Import | ast.ImportFrom, Reach]]:
        return self._whole.imports

    @cached_property
    def imported(self) -> list[Binding]:
        """What the imports of every scope bind, in the order of the text."""
        found = (binding for binding in self.bindings() if type(binding.target) is ast.alias)
        return sorted(found, key=lambda binding: binding.position)

    def bindings(self) -> Iterator[Binding]:
        scopes = (body.scope for body in self._whole.bodies.values())
        return (binding for scope in scopes for each in scope.bindings.values() for binding in each)

    def of_module(self, name: str) -> list[Binding]:
        """Those of a global, also in the functions that declare it."""
        return self._whole.module.bindings.get(name, [])

    def members(self, name: str) -> list[Binding]:
        """What any class binds under this name, or code assigns to such an attribute."""
        return self._whole.members.get(name, [])

    def body(self, node: ast.AST) -> Reach:
        """Of a function, a class or a comprehension."""
        return self._whole.bodies[node]

    def declared(self, *kinds: type[ast.Global | ast.Nonlocal]) -> set[str]:
        return {name for node, _ in self._whole.declarations if isinstance(node, kinds) for name in node.names}

    def readers(self, name: str, scope: Scope) -> list[tuple[ast.Name, Reach]]:
        """Every place where Python reads the variable that the name is in this scope."""
        owner = scope.owner(name)
        return [(read, at) for read, at in self.uses.reads.get(name, ()) if at.scope.owner(name) is owner]

    # By node, and with the annotations that are never evaluated

    @cached_property
    def reads(self) -> dict[str, list[tuple[ast.Name, Reach]]]:
        evaluated, others = self.uses.reads, self._whole.walk_unevaluated().reads
        return {name: evaluated.get(name, []) + others.get(name, []) for name in (*evaluated, *others)}

    @cached_property
    def _places(self) -> dict[ast.AST, tuple[str, Reach]]:
        found = {read: (name, at) for name, each in self.reads.items() for read, at in each}
        return {binding.target: (binding.name, binding.region) for binding in self.bindings()} | found

    def variable(self, node: ast.AST) -> Variable:
        """The variable that a name reads, or that a target, a parameter, a definition or an imported name binds."""
        name, region = self._places.get(node) or ("", self._binder.bodies[self._tree])
        owner = region.scope.owner(name) or self._module
        if (owner, name) not in self._variables:
            reads = [read for read, at in self.reads.get(name, ()) if (at.scope.owner(name) or self._module) is owner]
            self._variables[owner, name] = Variable(owner, owner.bindings.get(name, []), reads)
        return self._variables[owner, name]

    def is_introspected(self, variable: Variable) -> bool:
        """Whether code in its scope may read it without naming it."""
        names = ("locals", "vars", "eval", "exec")
        return any(at.scope is variable.scope for name in names for _, at in self.reads.get(name, ()))

    def reaching(self, read: ast.Name) -> ast.AST | None:
        """The target of the binding whose value the read sees on every path, if there is just one."""
        found = in_force(read, self._places[read][1]) if read in self._places else []
        return found[0].target if len(found) == 1 else None
