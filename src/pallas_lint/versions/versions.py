"""Evaluating expressions that take JAX's version apart."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pallas_lint.settings import parse_version, show_version
from pallas_lint.syntax.reachability import Reach, last_name
from pallas_lint.versions.resolve import NameResolver, Written

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b,
}  # fmt: skip
_CONVERSIONS: dict[object, Callable[[Any], Any]] = {"builtins.tuple": tuple, "builtins.list": list, "builtins.int": int}
_MAX_STEPS = 200


@dataclass(frozen=True, order=True)
class _Parsed:
    """What `packaging.version.Version` gives."""

    release: tuple[int, ...]


def compare_versions(test: ast.expr, region: Reach, resolver: NameResolver) -> bool | None:
    """The value of a condition on JAX's version, or None if it takes the version apart in some other way."""
    try:
        return bool(_Evaluation(resolver).value(test, region))
    except (ValueError, TypeError, IndexError):
        return None


class _Evaluation:
    """Raises ValueError for what it does not know."""

    def __init__(self, resolver: NameResolver) -> None:
        self._resolver = resolver
        self._steps = 0

    def value(self, node: ast.AST, region: Reach) -> Any:
        self._steps += 1
        found = self._resolver.resolve(node, region) if self._steps < _MAX_STEPS else None
        if found in ("jax.__version__", "jax.version.__version__"):
            return show_version(self._resolver.version)
        if found in ("jax.__version_info__", "jax.version.__version_info__"):
            return self._resolver.version[:3]
        if isinstance(found, Written):
            return self._written(*found)
        if isinstance(node, ast.Attribute) and isinstance(parsed := self.value(node.value, region), _Parsed):
            if node.attr == "release":
                return parsed.release
            return parsed.release[("major", "minor", "micro").index(node.attr)]
        raise ValueError

    def _written(self, node: ast.AST, region: Reach) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Tuple(elts=items):
                return tuple(self.value(item, region) for item in items)
            case ast.List(elts=items):
                return [self.value(item, region) for item in items]
            case ast.Slice(lower=lower, upper=upper, step=None):
                return slice(*(bound and self.value(bound, region) for bound in (lower, upper)))
            case ast.Subscript(value=whole, slice=part):
                return self.value(whole, region)[self.value(part, region)]
            case ast.Compare(left=left, ops=ops, comparators=rights) if all(type(op) in _COMPARISONS for op in ops):
                values = [self.value(each, region) for each in (left, *rights)]
                return all(_COMPARISONS[type(op)](a, b) for op, a, b in zip(ops, values, values[1:], strict=False))
            case ast.GeneratorExp(generators=[loop]) | ast.ListComp(generators=[loop]) if not loop.ifs:
                if isinstance(loop.target, ast.Name) and _is_int_of(node.elt, loop.target.id):
                    return [int(item) for item in self.value(loop.iter, region)]
            case ast.Call(func=function, args=arguments, keywords=[]):
                return self._call(function, arguments, region)
        raise ValueError

    def _call(self, function: ast.expr, arguments: list[ast.expr], region: Reach) -> Any:
        callee = self._resolver.resolve(function, region)
        if callee == "builtins.map" and len(arguments) == 2 and last_name(arguments[0]) == "int":
            return [int(item) for item in self.value(arguments[1], region)]
        values = [self.value(argument, region) for argument in arguments]
        if callee in _CONVERSIONS:
            return _CONVERSIONS[callee](*values)
        if callee in ("packaging.version.Version", "packaging.version.parse"):
            return _Parsed(parse_version(str(values[0])))
        if callee == "importlib.metadata.version" and values == ["jax"]:
            return show_version(self._resolver.version)
        if isinstance(function, ast.Attribute) and function.attr in ("split", "startswith"):
            return getattr(str, function.attr)(self.value(function.value, region), *values)
        raise ValueError


def _is_int_of(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and [*map(last_name, [node.func, *node.args])] == ["int", name]
