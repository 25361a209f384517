"""Whether a condition tests JAX's version or features, and if so, how it comes out."""

from __future__ import annotations

import ast
import enum
from collections.abc import Callable

from pallas_lint.data import api
from pallas_lint.syntax.names import shorten
from pallas_lint.syntax.reachability import Reach, last_name
from pallas_lint.versions.paths import is_pallas, path_status
from pallas_lint.versions.probes import Probes
from pallas_lint.versions.resolve import MAX_DEPTH, NameResolver, Written, string
from pallas_lint.versions.versions import compare_versions


class GuardOutcome(enum.Enum):
    PLAIN = enum.auto()  # No test of JAX: it can come out either way.
    TRUE = enum.auto()
    FALSE = enum.auto()
    UNSURE = enum.auto()  # A test of JAX whose outcome is not known.

    @staticmethod
    def of(truth: bool | None) -> GuardOutcome:
        return GuardOutcome.UNSURE if truth is None else GuardOutcome.TRUE if truth else GuardOutcome.FALSE

    def negated(self) -> GuardOutcome:
        return (
            GuardOutcome.FALSE
            if self is GuardOutcome.TRUE
            else GuardOutcome.TRUE
            if self is GuardOutcome.FALSE
            else self
        )


def conjunction(verdicts: list[GuardOutcome]) -> GuardOutcome:
    return next(
        (v for v in (GuardOutcome.FALSE, GuardOutcome.UNSURE, GuardOutcome.PLAIN) if v in verdicts), GuardOutcome.TRUE
    )


class Conditions:
    def __init__(self, resolver: NameResolver, reach: Callable[[Reach], GuardOutcome]) -> None:
        """`reach` says whether tests of JAX let a region run."""
        self._resolver = resolver
        self.tests_jax = Probes(resolver, lambda region: reach(region) is not GuardOutcome.PLAIN).tests_jax
        self._verdicts: dict[ast.AST, GuardOutcome] = {}
        self._depth = 0

    def verdict(self, test: ast.expr, region: Reach) -> GuardOutcome:
        if test not in self._verdicts:
            self._verdicts[test] = GuardOutcome.PLAIN  # For a condition that depends on itself.
            self._depth += 1
            self._verdicts[test] = self._evaluate(test, region) if self._depth < MAX_DEPTH else GuardOutcome.UNSURE
            self._depth -= 1
        return self._verdicts[test]

    def _evaluate(self, test: ast.expr, region: Reach) -> GuardOutcome:
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self.verdict(operand, region).negated()
            case ast.BoolOp(op=ast.And(), values=values):
                return conjunction([self.verdict(value, region) for value in values])
            case ast.BoolOp(values=values):
                return conjunction([self.verdict(value, region).negated() for value in values]).negated()
            case ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
                return GuardOutcome.FALSE
        if not self.tests_jax(test, region):
            return GuardOutcome.PLAIN
        found = self._resolver.resolve(test, region)
        if isinstance(test, ast.Name) and isinstance(found, Written) and isinstance(found.node, ast.expr):
            if isinstance(found.node, ast.Constant):
                return GuardOutcome.of(bool(found.node.value))
            inner = self.verdict(found.node, found.region)
            return GuardOutcome.UNSURE if inner is GuardOutcome.PLAIN else inner
        truth = self._feature(test, region)
        return GuardOutcome.of(compare_versions(test, region, self._resolver) if truth is None else truth)

    def _feature(self, test: ast.AST, region: Reach) -> bool | None:
        """Whether the name or keyword that the test asks for is there."""
        match test:
            case ast.Call(func=ast.Name(id="hasattr"), args=[owner, name]):
                return self._has(owner, name, region)
            case ast.Call(func=ast.Name(id="getattr"), args=[owner, name, ast.Constant(value=None | False)]):
                return self._has(owner, name, region)
            case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot() as op], comparators=[ast.Constant(value=None)]):
                found = self._resolver.resolve(left, region)
                if isinstance(found, Written) and isinstance(found.node, ast.Call):
                    truth = self._feature(*found) if last_name(found.node.func) == "getattr" else None
                else:
                    truth = True if isinstance(found, str) and is_pallas(found) else None
                return None if truth is None else truth == isinstance(op, ast.IsNot)
            case ast.Compare(left=name, ops=[ast.In() | ast.NotIn() as op], comparators=[collection]):
                truth = self._lists(collection, name, region)
                return None if truth is None else truth == isinstance(op, ast.In)
        return None

    def _has(self, owner: ast.expr, name: ast.expr, region: Reach) -> bool | None:
        module, version = self._resolver.resolve(owner, region), self._resolver.version
        path = f"{module}.{string(name)}"
        if not isinstance(module, str) or not string(name) or self._resolver.is_patched(path):
            return None
        found = path_status(path, version)
        if found is None or (found.works and api.kind(shorten(path)) in ("module", "opaque")):
            return None  # A submodule is an attribute only once something has imported it.
        return found.works if api.covers(version) or found.state is not api.Availability.DEPRECATED else None

    def _lists(self, collection: ast.expr, name: ast.expr, region: Reach) -> bool | None:
        match collection:
            case ast.Attribute(attr="parameters", value=ast.Call(func=function, args=[owner])):
                is_signature = last_name(function) == "signature"
            case ast.Attribute(attr="__dataclass_fields__", value=owner):
                is_signature = True
            case _:
                return None
        symbol, keyword, version = self._resolver.symbol(owner, region), string(name), self._resolver.version
        # `plgpu.kernel` takes keywords that its signature does not show, so only a keyword's absence is sure.
        if not (is_signature and symbol and keyword and api.covers(version)):
            return None
        found = api.signature(symbol, version)
        if found is None or (keyword in found.keywords and symbol == "plgpu.kernel"):
            return None
        return keyword in found.keywords
