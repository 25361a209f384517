"""Scopes, the bindings of their names, and the places where code uses names."""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pallas_lint.syntax.reachability import Reach

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

MUTATORS = ("append", "extend", "insert", "update", "setdefault", "pop", "remove", "clear", "sort", "reverse")


class Import(NamedTuple):
    """`from module import name`, with `level` leading dots; or, without a name, `import module`."""

    module: str
    name: str | None = None
    level: int = 0

    @classmethod
    def of(cls, statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> Import:
        """What the statement binds: `import a.b` binds only `a`."""
        if isinstance(statement, ast.ImportFrom):
            return cls(statement.module or "", alias.name, statement.level)
        return cls(alias.name if alias.asname else alias.name.partition(".")[0])

    @property
    def dotted(self) -> str:
        return ".".join(filter(None, (self.module, self.name)))

    @property
    def path(self) -> str:
        """With the leading dots."""
        return "." * self.level + self.dotted


@dataclass(eq=False, slots=True)
class Scope:
    """Of the module, a class, a function or a comprehension."""

    node: ast.AST
    parent: Scope | None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    changes: list[tuple[int, str]] = field(default_factory=list)  # For the module and classes; see `Binder._change`.
    expects_errors: list[ast.Call] = field(default_factory=list)

    def owner(self, name: str) -> Scope | None:
        """The scope whose variable the name is, when it is used in this one."""
        scope: Scope | None = self
        while scope is not None:
            if name in scope.bindings and (scope is self or type(scope.node) is not ast.ClassDef):
                return scope
            scope = scope.parent
        return None


@dataclass(eq=False, slots=True)
class Binding:
    """`value` is an imported path, an expression or a definition, or None if unknown.

    `target` is the name, parameter, definition or imported name, and `node` what does the binding, such as a statement.
    A star import binds the name `*`.
    """

    name: str
    value: str | ast.AST | None
    region: Reach
    target: ast.AST
    node: Any

    @property
    def imported(self) -> Import | None:
        return Import.of(self.node, self.target) if type(self.target) is ast.alias else None

    @property
    def is_none(self) -> bool:
        return type(self.value) is ast.Constant and self.value.value is None

    @property
    def written_path(self) -> str:
        """For an import, the whole path: `a.b` for `import a.b`."""
        return self.target.name if type(self.target) is ast.alias and type(self.node) is ast.Import else str(self.value)

    @property
    def position(self) -> tuple[int, int]:
        """The line and column from which it holds."""
        node = self.node
        return (
            (node.lineno, node.col_offset)
            if type(node) is ast.ExceptHandler
            else (node.end_lineno, node.end_col_offset)
        )


@dataclass(eq=False, slots=True)
class Uses:
    """What expressions do with names, each with the conditions under which it is reached."""

    reads: defaultdict[str, list[tuple[ast.Name, Reach]]] = field(default_factory=lambda: defaultdict(list))
    attributes: list[tuple[ast.Attribute, Reach]] = field(default_factory=list)  # Whole chains, as in `a.b.c`.
    assigned_attributes: list[tuple[ast.Attribute, Reach]] = field(default_factory=list)
    calls: list[tuple[ast.Call, Reach]] = field(default_factory=list)
    unpacked: set[ast.AST] = field(default_factory=set)  # Operands of `**`.
    decorators: set[ast.AST] = field(default_factory=set)
