"""Telling a test of JAX's version or features from any other condition."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Callable

from pallas_lint.data import api
from pallas_lint.syntax.reachability import Reach, last_name
from pallas_lint.syntax.variables import Binding
from pallas_lint.versions.resolve import MAX_BINDINGS, MAX_DEPTH, NameResolver, string

# What cannot be followed, such as a parameter or a flag from another file, is judged by its name.
_OF_VERSIONS = re.compile(r"version|legacy|(new|old)(er)?_?(jax|api|pallas)|jax_(ver|is|lt|le|gt|ge|\d)", re.IGNORECASE)
_OF_FEATURES = re.compile(r"compat|at_?least|(^|_)(jax|api|has|have|supports?|supported|available)(_|$)", re.IGNORECASE)
_OF_HARDWARE = re.compile(r"(tpu|gpu|cuda|cudnn|chip|device|sm|ptx|isa)_?(version|at_?least)", re.IGNORECASE)
_REFLECTION = frozenset(
    {"hasattr", "getattr", "dir", "vars", "signature", "getfullargspec", "fields", "find_spec", "import_module"}
)
_REFLECTIVE_ATTRIBUTES = frozenset({"__dataclass_fields__", "__members__", "__dict__", "__code__", "__all__"})
_MAX_PROBE_LINES = 30  # A longer function does more than test JAX.


def _sounds_like_a_test(name: str, is_imported: bool) -> bool:
    found = _OF_VERSIONS.search(name) or (is_imported and _OF_FEATURES.search(name))
    return bool(found) and not _OF_HARDWARE.search(name)


def _is_flag(value: object) -> bool:
    """Whether a value only records which way a test went, as a size or an array does not."""
    if isinstance(value, ast.Constant):
        return value.value is None or isinstance(value.value, bool | str) or value.value in (0, 1, 2)
    return isinstance(value, str | ast.Attribute)


def _is_condition(value: ast.expr) -> bool:
    """Whether it is written as a test or a constant. Following every argument would take in the whole file."""
    if isinstance(value, ast.Call):
        return last_name(value.func) in _REFLECTION
    return isinstance(value, ast.Compare | ast.UnaryOp | ast.BoolOp) or last_name(value).isupper()


class Probes:
    def __init__(self, resolver: NameResolver, is_guarded: Callable[[Reach], bool]) -> None:
        self._resolver = resolver
        self._is_guarded = is_guarded
        self._known: dict[Binding, bool] = {}
        self._depth = 0

    def tests_jax(self, test: ast.AST, region: Reach) -> bool:
        """Whether the expression, or a name that it depends on, asks for JAX's version or features."""
        stack = [test]
        while stack:
            node = stack.pop()
            if isinstance(node, ast.Name):
                if self._name(node, region):
                    return True
            elif isinstance(node, ast.Attribute):
                if self._attribute(node, region):
                    return True
                if node.attr not in ("shape", "dtype", "ndim", "size") and not self._resolver.symbol(node, region):
                    stack.append(node.value)
            elif isinstance(node, ast.Call) and last_name(node.func) in _REFLECTION and self._reflects(node, region):
                return True
            else:
                stack += ast.iter_child_nodes(node)
        return False

    def _library(self, node: ast.expr, region: Reach) -> str | None:
        """The top-level package that a dotted name, or a module's name in a string, belongs to."""
        while isinstance(node, ast.Attribute):
            node = node.value
        found = string(node) or self._resolver.resolve(node, region)
        return found.partition(".")[0] if isinstance(found, str) else None

    def _reflects(self, call: ast.Call, region: Reach) -> bool:
        if not call.args:
            return False
        if (library := self._library(call.args[0], region)) is not None:
            return library in ("jax", "jaxlib")
        if last_name(call.func) not in ("hasattr", "getattr") or len(call.args) < 2:
            return last_name(call.func) != "fields"
        name = string(call.args[1])
        if name is None:
            return last_name(call.func) == "hasattr"
        return any(symbol.endswith(f".{name}") for symbol in api.symbols())

    def _attribute(self, node: ast.Attribute, region: Reach) -> bool:
        library = self._library(node, region)
        if library in ("jax", "jaxlib"):
            return node.attr in _REFLECTIVE_ATTRIBUTES or _sounds_like_a_test(node.attr, False)
        if _sounds_like_a_test(node.attr, library is not None or node.attr.isupper()):
            return True
        return any(self._binding(node.attr, each, True) for each in self._resolver.scopes.members(node.attr)[:4])

    def _name(self, node: ast.Name, region: Reach) -> bool:
        found = self._resolver.bindings(node, region)
        if not found:
            return _sounds_like_a_test(node.id, True)
        return any(self._binding(node.id, each, len(found) > 1) for each in found[:MAX_BINDINGS])

    def _binding(self, name: str, binding: Binding, has_rivals: bool) -> bool:
        if binding not in self._known and self._depth < MAX_DEPTH:
            self._known[binding] = False
            self._depth += 1
            self._known[binding] = self._value(name, binding)
            self._depth -= 1
        is_chosen = has_rivals and _is_flag(binding.value) and self._is_guarded(binding.region)
        return self._known.get(binding, False) or is_chosen

    def _is_given_a_test(self, binding: Binding) -> bool:
        """Whether it is a parameter whose default, or what a call in this file passes for it, is a test of JAX."""
        function, outside = binding.region.scope.node, binding.region.parent
        if not isinstance(binding.node, ast.arg) or not isinstance(function, ast.FunctionDef) or outside is None:
            return False
        name, declared = binding.node.arg, function.args
        positional = [*declared.posonlyargs, *declared.args]
        defaults = [*zip(positional[::-1], declared.defaults[::-1], strict=False)]
        defaults += [(p, value) for p, value in zip(declared.kwonlyargs, declared.kw_defaults, strict=True) if value]
        given = [(value, outside) for parameter, value in defaults if parameter is binding.node]
        names = [parameter.arg for parameter in positional if parameter.arg not in ("self", "cls")]
        for call, at in self._calls.get(function.name, ())[:MAX_BINDINGS]:
            pairs = [*zip(names, call.args, strict=False), *((keyword.arg, keyword.value) for keyword in call.keywords)]
            given += [(value, at) for key, value in pairs if key == name]
        return any(_is_condition(value) and self.tests_jax(value, at) for value, at in given)

    @functools.cached_property
    def _calls(self) -> dict[str, list[tuple[ast.Call, Reach]]]:
        found: dict[str, list[tuple[ast.Call, Reach]]] = {}
        for call, region in self._resolver.scopes.uses.calls:
            found.setdefault(last_name(call.func), []).append((call, region))
        return found

    def _tries_jax(self, node: ast.Try, region: Reach) -> bool:
        """Whether it may fail for what this release of JAX lacks, as a look at devices or at the environment cannot."""
        caught = {last_name(part) for handler in node.handlers if handler.type for part in ast.walk(handler.type)}
        for each in (part for statement in node.body for part in ast.walk(statement)):
            if isinstance(each, ast.Import | ast.ImportFrom):
                prefix = f"{each.module}." if isinstance(each, ast.ImportFrom) else ""
                if any((prefix + alias.name).startswith(("jax.", "jaxlib.")) for alias in each.names):
                    return True
            is_read = isinstance(each, ast.Attribute) and self._library(each, region) == "jax"
            if is_read and ("AttributeError" in caught or self._resolver.symbol(getattr(each, "value", each), region)):
                return True
        return False

    def _value(self, name: str, binding: Binding) -> bool:
        value = binding.value
        if value is None:  # A parameter such as `has_bias` is the caller's choice, not JAX's.
            return _sounds_like_a_test(name, False) or self._is_given_a_test(binding)
        if isinstance(value, str):
            return _sounds_like_a_test(value.rpartition(".")[2], not f"{value}.".startswith("jax."))
        if isinstance(value, ast.FunctionDef):
            if (value.end_lineno or 0) - value.lineno > _MAX_PROBE_LINES:
                return _sounds_like_a_test(name, True)
            tries = [each for each in ast.walk(value) if isinstance(each, ast.Try) and each.handlers]
            returns = [each.value for each in ast.walk(value) if isinstance(each, ast.Return)]
            if any(map(_is_flag, returns)) and any(self._tries_jax(each, binding.region) for each in tries):
                return True
            return any(self.tests_jax(statement, binding.region) for statement in value.body)
        return self.tests_jax(value, binding.region)
