"""Which top-level statements bind which names, read off the standard library's tree so that nothing else is parsed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pallas_lint.syntax.source import Source

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Import(NamedTuple):
    """`from module import name`, with `level` leading dots; or, without a name, `import module`."""

    module: str
    name: str | None = None
    level: int = 0

    @property
    def dotted(self) -> str:
        return ".".join(filter(None, (self.module, self.name)))


def imports_of(statement: ast.AST) -> Iterator[tuple[str, Import]]:
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, Import(alias.name if alias.asname else top)
    elif isinstance(statement, ast.ImportFrom):
        for alias in statement.names:
            yield alias.asname or alias.name, Import(statement.module or "", alias.name, statement.level)


def statements_in(statements: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The statements and those in their blocks, but not those of functions and classes."""
    stack = list(reversed(statements))
    while stack:
        statement = stack.pop()
        yield statement
        if not isinstance(statement, _DEFINITIONS):
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                stack += getattr(statement, block, ())


def names_changed_by(statements: Sequence[ast.AST]) -> Iterator[str]:
    """The names that are bound, and those whose object may be changed, as by `specs.append(spec)`."""
    for statement in statements_in(statements):
        yield from (name for name, _ in imports_of(statement))
        if isinstance(statement, _DEFINITIONS):
            yield statement.name
        targets = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
        targets += [item.optional_vars for item in getattr(statement, "items", ())]
        if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
            if isinstance(call.func, ast.Attribute) and call.func.attr in MUTATORS:
                targets.append(call.func.value)
            elif isinstance(call.func, ast.Attribute) and call.func.attr.startswith("register_"):
                targets += call.args[:1]
        while targets:
            target = targets.pop()
            if isinstance(target, ast.Name):
                yield target.id
            elif isinstance(target, ast.Tuple | ast.List):
                targets += target.elts
            elif isinstance(target, ast.Starred | ast.Subscript | ast.Attribute):
                targets.append(target.value)


MUTATORS = ("append", "extend", "insert", "update", "setdefault", "pop", "remove", "clear", "sort", "reverse")


def is_main_guard(statement: ast.stmt) -> bool:
    test = statement.test if isinstance(statement, ast.If) else None
    return isinstance(test, ast.Compare) and isinstance(test.left, ast.Name) and test.left.id == "__name__"


class Bindings:
    """For each global name, the positions of the chunks that bind or change it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._changed: dict[str, bool] = {}
        self.positions: dict[str, list[int]] = {}
        self.plain_imports: dict[tuple[int, str], Import] = {}
        self.imports: list[tuple[str, Import]] = []  # Also those under `if` and `try`.
        self.imports_for_types: dict[str, Import] = {}  # Those under `if TYPE_CHECKING`.
        self.modules: set[str] = set()  # The whole paths that `import a.b.c` names, though it binds only `a`.
        for position, chunk in enumerate(source.chunks):
            for name in dict.fromkeys(names_changed_by(chunk.statements)):
                self.positions.setdefault(name, []).append(position)
            for statement in statements_in(chunk.statements):
                if isinstance(statement, ast.Import):
                    self.modules.update(alias.name for alias in statement.names)
                if isinstance(statement, ast.If) and ast.unparse(statement.test).endswith("TYPE_CHECKING"):
                    self.imports_for_types.update(pair for each in statement.body for pair in imports_of(each))
                for name, imported in imports_of(statement):
                    self.imports.append((name, imported))
                    if statement in chunk.statements:
                        self.plain_imports[position, name] = imported
        self.rebound = {name for name, positions in self.positions.items() if len(positions) > 1}
        declared = re.findall(r"\bglobal +([\w, ]+)", source.code) if "global " in source.text else []
        self.declared_global = {name.strip() for names in declared for name in names.split(",")}

    def is_changed_in_a_block(self, name: str) -> bool:
        """Whether indented code seems to change this list or dict, at a time that cannot be known."""
        if name not in self._changed:
            pattern = rf"{re.escape(name)}(?:\.(?:{'|'.join(MUTATORS)})\(|\[[^\n]{{0,200}}\] *[-+*|]?=[^=])"
            code = self._source.code
            starts = (code.rfind("\n", 0, match.start()) + 1 for match in re.finditer(pattern, code))
            self._changed[name] = any(code[start] in " \t" for start in starts)
        return self._changed[name]
