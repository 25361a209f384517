"""What an expression stands for, as far as imports and plain assignments tell."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from typing import NamedTuple

from pallas_lint.data import api
from pallas_lint.project.reexports import Reexports
from pallas_lint.settings import Version
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.reachability import Reach, last_name
from pallas_lint.syntax.scopes import Scopes, in_force
from pallas_lint.syntax.variables import Binding
from pallas_lint.versions.paths import is_missing, is_pallas, path_status

MAX_DEPTH = 30
MAX_BINDINGS = 64


class Written(NamedTuple):
    """An expression or a definition that is no other name for something."""

    node: ast.AST
    region: Reach


Resolved = str | Written | None  # A string is a full path, such as "jax.numpy.dot" or "builtins.dict". None is unknown.


def string(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_none(value: Resolved) -> bool:
    return isinstance(value, Written) and isinstance(value.node, ast.Constant) and value.node.value is None


def _receiver(method: ast.AST) -> str | None:
    """The name that a method has for its object or class."""
    if not isinstance(method, ast.FunctionDef) or "staticmethod" in map(ast.unparse, method.decorator_list):
        return None
    return next((parameter.arg for parameter in (*method.args.posonlyargs, *method.args.args)), None)


class NameResolver:
    def __init__(self, scopes: Scopes, version: Version, reexports: Reexports) -> None:
        self._reexports = reexports
        self.scopes = scopes
        self._star_imports = [each.written_path.removesuffix(".*") for each in scopes.imported if each.name == "*"]
        self.version = version
        # `Guards` replaces these: whether a region is never reached, and the value of a version or feature test.
        self.is_dead: Callable[[Reach], bool] = lambda region: False
        self.decide: Callable[[ast.expr, Reach], bool | None] = lambda test, region: None
        self._depth = 0
        self._values: dict[Binding, Resolved] = {}
        self._patched: set[str] = set()
        self._patched = self._find_patched()
        self._values.clear()

    def _find_patched(self) -> set[str]:
        """The names that the file assigns to a Pallas module. `*` stands for any name."""
        found = [(node.value, node.attr, region) for node, region in self.scopes.uses.assigned_attributes]
        for call, region in self.scopes.uses.calls:
            if len(call.args) > 1 and last_name(call.func) in ("setattr", "object"):
                found.append((call.args[0], string(call.args[1]) or "*", region))
        own = {f"{owner}.{name}" for node, name, region in found if (owner := self.symbol(node, region))}
        return own | set(map(shorten, self._reexports.patched))

    def is_patched(self, path: str) -> bool:
        if not self._patched:
            return False
        short = shorten(path)
        return short in self._patched or f"{short.rpartition('.')[0]}.*" in self._patched

    def symbol(self, node: ast.AST, region: Reach) -> str | None:
        """The short name of an expression that stands for a part of Pallas."""
        value = self.resolve(node, region)
        return shorten(value) if isinstance(value, str) and is_pallas(value) else None

    def resolve(self, node: ast.AST, region: Reach) -> Resolved:
        if self._depth > MAX_DEPTH:
            return None
        self._depth += 1
        try:
            return self._resolve(node, region)
        finally:
            self._depth -= 1

    def _resolve(self, node: ast.AST, region: Reach) -> Resolved:
        if type(node) is ast.Name:
            return self._name(node, region)
        if type(node) is ast.Attribute:
            owner = self.resolve(node.value, region)
            return self._checked(f"{owner}.{node.attr}") if isinstance(owner, str) else self._class_alias(node, region)
        if type(node) is ast.Subscript:
            items, position = getattr(node.value, "elts", ()), getattr(node.slice, "value", None)
            if type(position) is int and position < len(items) and not any(type(i) is ast.Starred for i in items):
                return self.resolve(items[position], region)
        elif type(node) is ast.IfExp:
            truth = self.decide(node.test, region)
            if truth is not None:
                return self.resolve(node.body if truth else node.orelse, region)
        elif type(node) is ast.Call and last_name(node.func) == "import_module" and len(node.args) == 1:
            return (path := string(node.args[0])) and self._checked(path)
        return Written(node, region)

    def _class_alias(self, node: ast.Attribute, region: Reach) -> str | None:
        """`self.Params` in a method, where only the body of that method's class binds such a member."""
        members = self.scopes.members(node.attr)
        if len(members) != 1 or not isinstance(node.value, ast.Name):
            return None
        method = region.scope.owner(node.value.id)
        if method is None or method.parent is not members[0].region.scope or _receiver(method.node) != node.value.id:
            return None
        found = self._bound(members[0])
        return found if isinstance(found, str) else None

    def _checked(self, path: str) -> str | None:
        path = self._reexports.follow(path)
        return None if is_missing(path, self.version) or self.is_patched(path) else path

    def bindings(self, node: ast.Name, region: Reach) -> list[Binding]:
        """The bindings that can be in force where the name is read."""
        scope = region.scope.owner(node.id)
        every = scope.bindings[node.id] if scope else []
        return in_force(node, region) if 1 < len(every) <= MAX_BINDINGS else every

    def _name(self, node: ast.Name, region: Reach) -> Resolved:
        found = self.bindings(node, region)
        if not found:
            return self._unbound(node.id)
        if len(found) == 1:
            return self._bound(found[0])
        if len(found) > MAX_BINDINGS or all(binding.value is None for binding in found):
            return None
        return self._merge([binding for binding in found if not self.is_dead(binding.region)])

    def _unbound(self, name: str) -> Resolved:
        if hasattr(builtins, name):
            return f"builtins.{name}"
        paths = [f"{module}.{name}" for module in self._star_imports]
        if len(paths) == 1 and (found_there := self._reexports.follow(paths[0])) != paths[0]:
            return self._checked(found_there)
        known = [path for path in paths if (found := path_status(path, self.version)) and found.works]
        unlisted = any(not is_pallas(module) or api.kind(shorten(module)) != "module" for module in self._star_imports)
        return known[0] if len(known) == 1 and not unlisted else None

    def _bound(self, binding: Binding) -> Resolved:
        if binding not in self._values:
            self._values[binding] = None  # For a name that is defined by itself.
            if isinstance(binding.value, str):
                self._values[binding] = self._checked(binding.value)
            elif binding.value is not None:
                self._values[binding] = self.resolve(binding.value, binding.region)
        return self._values[binding]

    def _merge(self, found: list[Binding]) -> Resolved:
        """One value, if the alternatives agree. An import that fails, or None in its place, is no alternative."""
        values = [self._bound(b) for b in found if not (isinstance(b.value, str) and is_missing(b.value, self.version))]
        if len(values) == 1:
            return values[0]
        values = [value for value in values if not is_none(value)]
        paths = sorted(value for value in values if isinstance(value, str))  # `jax.experimental` has more than `jax`.
        return paths[0] if paths and len(paths) == len(values) and len(set(map(shorten, paths))) == 1 else None
