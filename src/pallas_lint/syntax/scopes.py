"""The variables of a module: where each is bound and read, and which binding a read sees."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pallas_lint.findings import Span
from pallas_lint.syntax.source import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Scope = Function | Comprehension | ast.ClassDef
_Loop = ast.For | ast.AsyncFor | ast.While


@dataclass(eq=False)
class Variable:
    """A name in one scope. A binding is a target, a parameter, a definition or an imported name."""

    scope: ast.AST
    bindings: list[ast.AST] = field(default_factory=list)
    reads: list[ast.Name] = field(default_factory=list)
    is_nonlocal: bool = False  # Another function declares it `nonlocal` or `global`.

    @property
    def is_exported(self) -> bool:
        """Whether other files can reach it, as an attribute of the module or of a class."""
        return isinstance(self.scope, ast.Module | ast.ClassDef)


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    name = node.arg if isinstance(node, ast.arg) else getattr(node, "name", None) or getattr(node, "rest", None)
    return name if isinstance(name, str) else None


def _start(node: ast.AST) -> tuple[int, int]:
    first = (getattr(node, "decorator_list", None) or [node])[0]
    return getattr(first, "lineno", 0), getattr(first, "col_offset", 0)


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def _evaluated_outside(scope: _Scope) -> list[ast.expr | None]:
    if isinstance(scope, Comprehension):
        return [scope.generators[0].iter]
    defaults = scope.bases if isinstance(scope, ast.ClassDef) else [*scope.args.defaults, *scope.args.kw_defaults]
    return [*getattr(scope, "decorator_list", ()), *defaults]


class Scopes:
    """Indexes the standard library's tree, so that it covers code that libcst never parsed."""

    def __init__(self, source: Source) -> None:
        self._tree, self._lines = source.tree, source.lines
        self.parents: dict[ast.AST, ast.AST] = {}
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)  # Every `something.name`, by that name.
        self._scope_of: dict[ast.AST, ast.AST] = {}
        self._variables: dict[tuple[ast.AST, str], Variable] = {}
        self._declared: dict[tuple[ast.AST, str], ast.Global | ast.Nonlocal] = {}
        for node in ast.walk(self._tree):
            self._index(node)
        bindings = [(node, name) for node in self._scope_of if (name := bound_name(node))]
        for node, name in bindings:
            if (key := (self._scope_of[node], name)) not in self._declared:
                self._variables.setdefault(key, Variable(key[0]))
        for node, name in bindings:
            variable = self._look_up(self._scope_of[node], name)
            variable.bindings.append(node)
            variable.is_nonlocal |= variable.scope is not self._scope_of[node]
        for node in self._scope_of:
            if isinstance(node, ast.Name) and (
                isinstance(node.ctx, ast.Load) or isinstance(self.parents[node], ast.AugAssign)
            ):
                self.variable(node).reads.append(node)

    def _index(self, node: ast.AST) -> None:
        scope = self._scope_of.get(node, node)
        if isinstance(node, ast.Global | ast.Nonlocal):
            self._declared.update({(scope, name): node for name in node.names})
        elif isinstance(node, ast.Attribute):
            self.attributes[node.attr].append(node)
        elif isinstance(node, ast.NamedExpr):
            self._scope_of[node.target] = next(s for s in self._chain(scope) if not isinstance(s, Comprehension))
        elif isinstance(node, _Scope):
            self._scope_of.update({part: scope for part in _evaluated_outside(node) if part})
            scope = node
        for child in ast.iter_child_nodes(node):
            self.parents[child] = node
            self._scope_of.setdefault(child, scope)

    def _chain(self, scope: ast.AST) -> Iterator[ast.AST]:
        yield scope
        while scope in self._scope_of:
            scope = self._scope_of[scope]
            yield scope

    def _look_up(self, scope: ast.AST, name: str) -> Variable:
        for outer in self._chain(scope):
            if isinstance(self._declared.get((outer, name)), ast.Global):
                break
            if (outer, name) in self._variables and (outer is scope or not isinstance(outer, ast.ClassDef)):
                return self._variables[outer, name]
        return self._variables.setdefault((self._tree, name), Variable(self._tree))

    def variable(self, node: ast.AST) -> Variable:
        """The variable that a name reads or that a binding binds. That of a builtin has no bindings."""
        return self._look_up(self._scope_of[node], node.id if isinstance(node, ast.Name) else bound_name(node) or "")

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """The node and those around it, innermost first."""
        yield node
        while node in self.parents:
            node = self.parents[node]
            yield node

    def functions_around(self, node: ast.AST) -> list[Function]:
        """Innermost first."""
        return [scope for scope in self._chain(self._scope_of.get(node, node)) if isinstance(scope, Function)]

    def is_introspected(self, variable: Variable) -> bool:
        """Whether code in its scope may read it without naming it."""
        reads = (read for name in ("locals", "vars", "eval", "exec") for read in self._look_up(self._tree, name).reads)
        return any(self._scope_of[read] is variable.scope for read in reads)

    def reaching(self, read: ast.Name) -> ast.AST | None:
        """The binding whose value the read sees on every path, if there is just one."""
        variable = self.variable(read)
        if len(variable.bindings) < 2:
            return next(iter(variable.bindings), None)
        earlier = [each for each in variable.bindings if _end(self._statement(each)) <= _start(read)]
        if variable.is_nonlocal or not earlier:
            return None
        last, around = max(earlier, key=_start), list(self.ancestors(read))
        statement = self._statement(last)
        block = next((b for _, b in ast.iter_fields(self.parents[statement]) if type(b) is list and statement in b), [])
        is_conditional = isinstance(self.parents[last], ast.NamedExpr) or not isinstance(last, ast.Name | Function)
        if not isinstance(last, ast.arg) and (is_conditional or set(around).isdisjoint(block)):
            return None
        others = [each for each in variable.bindings if each not in earlier]
        if any(_start(each) < _start(read) and not self._is_assigned_last(each) for each in others):
            return None  # By `with`, `for`, `except` or `:=`, in a statement that holds the read.
        # A loop or a closure may also see what is bound further down.
        later = [set(self.ancestors(each)) for each in others]
        for node in around[: around.index(variable.scope)]:
            is_loop = isinstance(node, _Loop) and node not in self.ancestors(last)
            if any(isinstance(node, Function) or (is_loop and node in each) for each in later):
                return None
        return last

    def _is_assigned_last(self, binding: ast.AST) -> bool:
        """Whether it is the target of an assignment, which is bound once the rest of the statement has run."""
        is_inline = isinstance(self.parents[binding], ast.NamedExpr)
        return not is_inline and isinstance(self._statement(binding), ast.Assign | ast.AugAssign | ast.AnnAssign)

    def _statement(self, binding: ast.AST) -> ast.AST:
        return next(node for node in self.ancestors(binding) if isinstance(node, ast.stmt | ast.arg))

    def at(self, span: Span) -> ast.AST:
        """The innermost node that covers the span. For the name of a definition, that is the definition."""
        start, end = ((line, len(self._lines[line - 1][:column].encode())) for line, column in (span[:2], span[2:]))
        found: ast.AST = self._tree
        below = list(ast.iter_child_nodes(found))
        while below:
            node = below.pop()
            if not hasattr(node, "lineno"):
                below += ast.iter_child_nodes(node)
            elif _start(node) <= start and end <= _end(node):
                found, below = node, list(ast.iter_child_nodes(node))
        return found
