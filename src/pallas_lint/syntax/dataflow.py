"""Where a value comes from and where it goes, as far as the syntax shows it for every caller and every path."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pallas_lint.syntax.ancestry import Ancestry
from pallas_lint.syntax.names import LIBRARIES, PALLAS_MODULES, SHORT_NAMES, shorten
from pallas_lint.syntax.scopes import Scopes
from pallas_lint.syntax.variables import Binding, Function

MAX_DEPTH = 100  # Of nested expressions and of the variables between them.
PALLAS = frozenset(PALLAS_MODULES.values()) - {"fuser"}
PARTIAL = ("functools.partial", "jax.tree_util.Partial")

_CONTROL_FLOW = tuple(f"lax.{name}()" for name in ("fori_loop", "while_loop", "scan", "map", "cond", "switch"))


class Arrival(NamedTuple):
    """A value reaches the call or decorator `user`, after passing through these calls of `partial`."""

    user: ast.expr
    partials: tuple[ast.Call, ...]


def is_unpacked(call: ast.Call) -> bool:
    return any(isinstance(arg, ast.Starred) for arg in call.args) or any(not each.arg for each in call.keywords)


def parameters_filled(call: ast.Call, function: Function) -> dict[ast.expr, ast.arg | None]:
    """The parameter that gets each argument. Empty if `*` or `**` hides that."""
    spec = function.args
    named = {parameter.arg: parameter for parameter in (*spec.args, *spec.kwonlyargs)}
    filled: dict[ast.expr, ast.arg | None] = dict(zip(call.args, (*spec.posonlyargs, *spec.args), strict=False))
    filled.update({keyword.value: named.get(keyword.arg or "", spec.kwarg) for keyword in call.keywords})
    return {} if is_unpacked(call) else filled


class Dataflow:
    """Every answer errs towards "not known"."""

    def __init__(self, scopes: Scopes, tree: Ancestry) -> None:
        self.tree = tree
        self.scopes = scopes

    # Where a value comes from

    def assigned(self, binding: ast.AST | None) -> ast.expr | None:
        """The `value` of `name = value` or of `name, other = value, more`."""
        parent = binding and self.tree.parents[binding]
        if isinstance(parent, ast.Assign | ast.AnnAssign):
            return parent.value
        if isinstance(parent, ast.Tuple) and isinstance(whole := self.assigned(parent), ast.Tuple):
            pairs = zip(parent.elts, whole.elts, strict=False)
            if not any(isinstance(item, ast.Starred) for item in (*parent.elts, *whole.elts)):
                return next((value for target, value in pairs if target is binding), None)
        return None

    def library(self, node: ast.AST | None, depth: int = 0) -> str:
        """The short name of what the expression stands for, such as `pl.when` or `pl.when()`. Empty if it is none."""
        if depth > MAX_DEPTH:
            return ""
        if isinstance(node, ast.Attribute):
            owner = self.library(node.value, depth + 1)
            return owner and shorten(f"{owner}.{node.attr}")
        if isinstance(node, ast.Call):
            callee = self.library(node.func, depth + 1)
            if callee in PARTIAL:
                return self.library(next(iter(node.args), None), depth + 1)
            return callee and f"{callee}()"
        if not isinstance(node, ast.Name):
            return ""
        # `pl = None` stands in for an optional import that failed.
        bindings = [b for b in self.scopes.variable(node).bindings if not b.is_none]
        imports = [_library_of(binding) for binding in bindings if binding.imported]
        if imports:
            return imports[0] if imports.count(imports[0]) == len(bindings) else ""
        return self.library(self.assigned(self.scopes.reaching(node)), depth + 1)

    # Where a value goes

    def calls_of(self, function: Function, may_be_exported: bool = False) -> list[ast.Call] | None:
        """All the calls of a function. None if it is a method, is decorated, or is used in another way."""
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return None
        variable = self.scopes.variable(function)
        if variable.is_member or (variable.is_exported and not may_be_exported):
            return None
        users = ((read, self.tree.parents[read]) for read in variable.reads)
        calls = [user for read, user in users if isinstance(user, ast.Call) and user.func is read]
        return calls if len(calls) == len(variable.reads) else None

    def handovers(self, function: Function) -> list[Arrival]:
        """Where the file gives the function to Pallas or to JAX's control flow. Empty if it uses it in another way."""
        return self.arrivals(function, self.is_jax, may_be_exported=True) or []

    def is_jax(self, user: ast.expr) -> bool:
        """Whether a call or decorator is one of Pallas, or of JAX's control flow."""
        name = self.library(user)
        return name.partition(".")[0] in PALLAS or name in _CONTROL_FLOW

    def arrivals(
        self, value: ast.AST, is_user: Callable[[ast.expr], bool], may_be_exported: bool = False
    ) -> list[Arrival] | None:
        """The ways by which an expression's value, or a binding's, reaches users. None if it also goes elsewhere."""
        found: list[Arrival] = []
        seen: set[tuple[ast.AST, ast.AST]] = set()
        stack: list[tuple[ast.AST, tuple[ast.Call, ...]]] = [(value, ())]
        while stack:
            node, partials = stack.pop()
            if (user := self._user(node)) and is_user(user):
                found.append(Arrival(user, partials))
                continue
            for onward in self._onward(node, may_be_exported):
                if onward is None or (node, onward) in seen:  # Ways that join may reach a user twice.
                    return None
                seen.add((node, onward))
                is_partial = isinstance(onward, ast.Call) and self.library(onward.func) in PARTIAL
                stack.append((onward, (*partials, onward) if isinstance(onward, ast.Call) and is_partial else partials))
        return found

    def _user(self, node: ast.AST) -> ast.expr | None:
        """The call or decorator that gets the node's value."""
        if isinstance(node, ast.FunctionDef):
            return node.decorator_list[-1] if node.decorator_list else None
        parent = self.tree.parents[node]
        parent = self.tree.parents[parent] if isinstance(parent, ast.keyword) else parent
        return parent if isinstance(parent, ast.Call) else None

    def _onward(self, node: ast.AST, may_be_exported: bool) -> Iterator[ast.AST | None]:
        """The expressions and bindings that hold the node's value next. None stands for code that is not followed."""
        parent, user = self.tree.parents[node], self._user(node)
        if isinstance(node, ast.FunctionDef | ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store):
            is_plain = isinstance(node, ast.FunctionDef | ast.arg | ast.Name) and user is None
            yield from self._reads(node, may_be_exported) if is_plain else [None]
        elif isinstance(user, ast.Call):
            yield self._receiver(node, user)
        elif isinstance(parent, ast.Assign | ast.AnnAssign):
            yield from parent.targets if isinstance(parent, ast.Assign) else [parent.target]
        elif isinstance(parent, ast.Return):
            calls = self.calls_of(self.tree.functions_around(parent)[0], may_be_exported)
            yield from calls or (None,)
        elif isinstance(parent, ast.Tuple) and (targets := self._paired_with(parent)):
            yield next((target for target in targets if self.assigned(target) is node), None)
        else:
            yield parent if _holds(parent, node) else None

    def _paired_with(self, values: ast.Tuple) -> list[ast.expr]:
        """The `a, b` of `a, b = values`."""
        match self.tree.parents[values]:
            case ast.Assign([ast.Tuple(targets)]):
                return targets
        return []

    def _reads(self, binding: ast.AST, may_be_exported: bool) -> Iterator[ast.AST | None]:
        variable = self.scopes.variable(binding)
        if (variable.is_exported and not may_be_exported) or self.scopes.is_introspected(variable):
            yield None
        for read in variable.reads:
            if not isinstance(read.ctx, ast.Load):
                yield None
            elif self.scopes.reaching(read) in (binding, None):
                yield read
        if variable.is_member:
            yield from self.tree.attributes[getattr(binding, "name", None) or getattr(binding, "id", "")]

    def _receiver(self, node: ast.AST, call: ast.Call) -> ast.AST | None:
        """The parameter that gets an argument, or the call itself if it only wraps it up."""
        name, callee = self.library(call.func), call.func
        if node is callee:
            return None
        if name in PARTIAL:  # What one of the file's functions does with a bound argument is not followed.
            return call if node in call.args[:1] or self.library(call) else None
        if name.rpartition(".")[2][:1].isupper():
            return call
        if not isinstance(callee, ast.Name):
            return None
        if not self.scopes.variable(callee).bindings:
            return call if callee.id in ("tuple", "list", "dict") else None
        function = self.scopes.reaching(callee)
        if not isinstance(function, ast.FunctionDef) or function.decorator_list:
            return None
        return next((parameter for arg, parameter in parameters_filled(call, function).items() if arg is node), None)


def _library_of(imported: Binding) -> str:
    name = shorten(str(imported.value))
    if name.partition(".")[0] in LIBRARIES:
        return name
    last = getattr(imported.target, "name", "")
    return last if last in SHORT_NAMES.values() else ""  # The project's own module passes it on.


def _holds(outer: ast.AST, node: ast.AST) -> bool:
    """Whether an expression only holds the value of its part, and computes nothing from it."""
    match outer:
        case ast.Tuple() | ast.List() | ast.Starred() | ast.Attribute(attr="at"):
            return True
        case ast.Dict(_, values):
            return node in values
        case ast.IfExp(test):
            return node is not test
        case ast.ListComp(item) | ast.GeneratorExp(item) | ast.Subscript(ast.Attribute(attr="at") as item):
            return node is item
        case ast.BinOp(left, ast.Add(), right):
            return any(isinstance(side, ast.Tuple | ast.List) for side in (left, right))
    return False
