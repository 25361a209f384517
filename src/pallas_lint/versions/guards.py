"""Whether a use is excused: never reached in this version, caught by a handler, or wrong on purpose."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable

from pallas_lint.syntax.reachability import Reach, ReachKind, expects_error, last_name, leaves
from pallas_lint.versions.conditions import Conditions, GuardOutcome
from pallas_lint.versions.paths import is_missing, is_pallas
from pallas_lint.versions.resolve import MAX_BINDINGS, MAX_DEPTH, NameResolver, Written

IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
ATTRIBUTE_ERRORS = frozenset({"AttributeError"})
TYPE_ERRORS = frozenset({"TypeError"})
_API_ERRORS = IMPORT_ERRORS | ATTRIBUTE_ERRORS | TYPE_ERRORS
_ANY_ERROR = frozenset({"Exception", "BaseException"})
_ALWAYS_THERE = frozenset({"jax", "jax.numpy", "jax.lax", "jax.random", "jax.nn", "jax.jit", "jax.vmap", "jax.grad"})
_Try = ast.Try | ast.TryStar
_Definition = ast.FunctionDef | ast.ClassDef | ast.Lambda


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {last_name(each) for node in nodes for each in ast.walk(node)} - {""}


def _caught(node: _Try) -> set[str]:
    """What the handlers catch. One that only raises again catches nothing, unless it skips a test."""
    caught: set[str] = set()
    for handler in node.handlers:
        last = handler.body[-1]
        returns = any(isinstance(each, ast.Return) for statement in handler.body for each in ast.walk(statement))
        if not isinstance(last, ast.Raise) or returns or "SkipTest" in _names([last]):
            caught |= _names([handler.type]) if handler.type else _ANY_ERROR
    return caught


def _name_of(node: _Definition, body: Reach) -> str:
    """A lambda has the name that it is assigned to, if any."""
    if not isinstance(node, ast.Lambda):
        return node.name
    bindings = body.parent.scope.bindings if body.parent else {}
    return next((name for name, found in bindings.items() if any(each.value is node for each in found)), "")


def _refuses(body: list[ast.stmt]) -> bool:
    return leaves(body) and not isinstance(body[-1], ast.Return | ast.Continue | ast.Break)


def _joined(outer: GuardOutcome, own: GuardOutcome) -> GuardOutcome:
    return next(
        (v for v in (GuardOutcome.FALSE, GuardOutcome.UNSURE, GuardOutcome.TRUE) if v in (outer, own)),
        GuardOutcome.PLAIN,
    )


class Guards:
    def __init__(self, resolver: NameResolver) -> None:
        self._resolver = resolver
        self._conditions = Conditions(resolver, self.reach)
        self._reaches: dict[Reach, GuardOutcome] = {}
        self._chains: dict[Reach, tuple[Reach, ...]] = {}
        self._depth = 0
        self._outcomes: dict[ast.AST, GuardOutcome] = {}
        self._callers: dict[tuple[ast.AST, frozenset[str]], bool] = {}
        resolver.is_dead = lambda region: self.reach(region) is GuardOutcome.FALSE
        resolver.decide = lambda test, at: {GuardOutcome.TRUE: True, GuardOutcome.FALSE: False}.get(
            self._conditions.verdict(test, at)
        )

    def excuses(self, region: Reach, errors: frozenset[str], only_warns: bool = False) -> bool:
        """Whether a use that raises one of the errors, or only warns, is no mistake in this region."""
        if only_warns and any(
            each.kind is ReachKind.BRANCH and self._own(each) is GuardOutcome.TRUE for each in region.chain()
        ):
            return True
        return self._excuses(region, errors, errors | _ANY_ERROR, 0)

    def _excuses(self, region: Reach, errors: frozenset[str], handled_by: frozenset[str], depth: int) -> bool:
        if self.reach(region) in (GuardOutcome.FALSE, GuardOutcome.UNSURE):
            return True
        is_deferred = False
        for each in self._enclosing(region):
            node = each.node
            if each.kind is ReachKind.TRY:
                caught = _caught(node)
                if caught & handled_by or (caught & _API_ERRORS and self._outcome(node, each) is GuardOutcome.FALSE):
                    return True
            elif each.kind is ReachKind.HANDLER:
                if _caught(node) & (_API_ERRORS | _ANY_ERROR):
                    return True
            elif each.kind is ReachKind.WITHIN:
                if expects_error(node) or (last_name(node.func) == "suppress" and _names(node.args) & handled_by):
                    return True
            elif isinstance(node, _Definition) and each.parent and each.kind is ReachKind.BODY:
                expected = each.parent.scope.expects_errors if isinstance(node, ast.FunctionDef) else ()
                if any(_names(call.args[:1]) & (errors | _ANY_ERROR) for call in expected):
                    return True
                is_deferred = is_deferred or not isinstance(node, ast.ClassDef)  # A class's own body runs at once.
                if is_deferred and depth < MAX_DEPTH and self._only_guarded_callers(node, each, errors, depth):
                    return True
                if self._is_handed_to_a_try(node, each, handled_by):
                    return True
        return False

    def _enclosing(self, region: Reach) -> tuple[Reach, ...]:
        """The chain without its branches, of which a long `or` has one for each term."""
        pending = list(itertools.takewhile(lambda each: each not in self._chains, region.chain()))
        for each in reversed(pending):
            outer = self._chains[each.parent] if each.parent else ()
            self._chains[each] = outer if each.kind in (ReachKind.BRANCH, ReachKind.AFTER) else (each, *outer)
        return self._chains[region]

    def _is_handed_to_a_try(self, node: _Definition, body: Reach, handled_by: frozenset[str]) -> bool:
        """Whether a helper gets the function, and may call it under a handler of the error."""
        name = _name_of(node, body)
        for call, at in self._resolver.scopes.uses.calls:
            arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
            parts = [part for argument in arguments for part in getattr(argument, "elts", [argument])]
            if not any(part is node or (isinstance(part, ast.Name) and part.id == name) for part in parts):
                continue
            helper = self._resolver.resolve(call.func, at)
            if isinstance(helper, Written) and isinstance(helper.node, ast.FunctionDef):
                inner = list(ast.walk(helper.node))
                if any(isinstance(each, _Try) and _caught(each) & handled_by for each in inner):
                    return True
                if any(isinstance(each, ast.Call) and last_name(each.func) == "suppress" for each in inner):
                    return True
            elif isinstance(node, ast.Lambda) and not node.args.args and isinstance(helper, str):
                return not helper.startswith(("jax.", "builtins.", "functools."))  # A thunk, for code out of sight.
        return False

    def _only_guarded_callers(self, node: _Definition, body: Reach, errors: frozenset[str], depth: int) -> bool:
        """A fallback is often a function or a class of its own. A caller's `except Exception` does not make it one."""
        if (node, errors) not in self._callers:
            self._callers[node, errors] = False
            scopes = self._resolver.scopes
            name = _name_of(node, body)
            if body.parent and isinstance(body.parent.scope.node, ast.ClassDef):
                places = [at for use, at in scopes.uses.attributes if use.attr == name]
            else:
                places = [at for _, at in scopes.readers(name, (body.parent or body).scope)]
            places = [at for at in places if at.scope is not body.scope]
            guarded = (self._excuses(at, errors, errors, depth + 1) for at in places)
            self._callers[node, errors] = 0 < len(places) <= MAX_BINDINGS and all(guarded)
        return self._callers[node, errors]

    def reach(self, region: Reach) -> GuardOutcome:
        """Whether the tests of JAX around the region let it run. PLAIN if there are none."""
        pending, verdict = [], GuardOutcome.PLAIN
        for each in region.chain():
            if each in self._reaches:
                verdict = self._reaches[each]
                break
            pending.append(each)
        if pending and self._depth > MAX_DEPTH // 3:
            return GuardOutcome.UNSURE
        self._depth += 1
        for each in reversed(pending):
            self._reaches[each] = verdict  # For a condition on a name that is bound under it.
            verdict = self._reaches[each] = _joined(verdict, self._own(each))
        self._depth -= 1
        return verdict

    def _own(self, region: Reach) -> GuardOutcome:
        node, kind, outside = region.node, region.kind, region.parent
        if outside is None or kind is ReachKind.BODY:
            verdict = self._skipped(node, outside or region)
            return GuardOutcome.PLAIN if verdict is GuardOutcome.TRUE else verdict
        if kind in (ReachKind.BRANCH, ReachKind.AFTER):
            verdict = self._conditions.verdict(node, outside)
            if kind is ReachKind.AFTER and verdict is GuardOutcome.of(region.truth):
                return GuardOutcome.PLAIN  # A check that passes says nothing about the rest of the block.
            return verdict if region.truth else verdict.negated()
        if kind is ReachKind.CALLED:
            return self._returns(node, outside)
        if kind is ReachKind.CASE:
            return GuardOutcome.UNSURE if self._conditions.tests_jax(node, outside) else GuardOutcome.PLAIN
        if kind in (ReachKind.SUCCEEDED, ReachKind.HANDLER, ReachKind.FAILED):
            outcome = self._outcome(node, outside)
            if kind is ReachKind.SUCCEEDED:
                return GuardOutcome.PLAIN if outcome is GuardOutcome.TRUE else outcome
            return outcome.negated()
        if kind is ReachKind.TRY and self._outcome(node, outside) is GuardOutcome.FALSE:
            return (
                GuardOutcome.FALSE
                if _caught(node) & (_API_ERRORS | _ANY_ERROR) and self._is_probe(node)
                else GuardOutcome.PLAIN
            )
        return GuardOutcome.PLAIN

    def _returns(self, call: ast.Call, region: Reach) -> GuardOutcome:
        """Whether a helper that may refuse this release of JAX lets its caller go on."""
        helper = self._resolver.resolve(call.func, region)
        verdict = GuardOutcome.PLAIN
        if isinstance(helper, Written) and isinstance(helper.node, ast.FunctionDef):
            inside, body = self._resolver.scopes.body(helper.node), helper.node.body
            for each in body:
                if isinstance(each, ast.Assert):
                    own = self._conditions.verdict(each.test, inside)
                elif isinstance(each, ast.If) and _refuses(each.body):
                    own = self._conditions.verdict(each.test, inside).negated()
                elif isinstance(each, ast.If) and leaves(each.body) and _refuses(body):
                    own = self._conditions.verdict(each.test, inside)
                else:
                    continue
                verdict = _joined(verdict, GuardOutcome.PLAIN if own is GuardOutcome.TRUE else own)
        return verdict

    def _skipped(self, node: ast.AST, region: Reach) -> GuardOutcome:
        """Whether a test, or a class or module of tests, runs: by its marks, and by what `setUp` skips."""
        verdict, marks = GuardOutcome.PLAIN, list(getattr(node, "decorator_list", ()))
        for statement in node.body if isinstance(node, ast.Module | ast.ClassDef) else ():
            if isinstance(statement, ast.Assign) and last_name(statement.targets[0]) == "pytestmark":
                marks += getattr(statement.value, "elts", [statement.value])
            elif isinstance(statement, ast.FunctionDef) and statement.name.startswith(("setUp", "setup_")):
                for test in (each.test for each in statement.body if isinstance(each, ast.If) and leaves(each.body)):
                    verdict = _joined(verdict, self._conditions.verdict(test, region).negated())
        for call in marks:
            name = last_name(call.func if isinstance(call, ast.Call) else call).lower()
            if name in ("skipif", "skipunless") and isinstance(call, ast.Call) and call.args:
                own = self._conditions.verdict(call.args[0], region)
                verdict = _joined(verdict, own.negated() if name == "skipif" else own)
            elif name in ("xfail", "expectedfailure"):
                verdict = _joined(verdict, GuardOutcome.UNSURE)
        return verdict

    @staticmethod
    def _is_probe(node: _Try) -> bool:
        """Whether the body only imports, reads and assigns names, so that the table alone says if it raises."""
        simple = (ast.Import, ast.ImportFrom, ast.Assign, ast.Expr, ast.Return)
        plain = all(isinstance(statement, simple) for statement in node.body)
        return plain and not any(
            isinstance(each, ast.Call | ast.IfExp | ast.BoolOp) for s in node.body for each in ast.walk(s)
        )

    def _outcome(self, node: _Try, region: Reach) -> GuardOutcome:
        """Whether the body of a `try` that tests JAX runs to its end."""
        if node not in self._outcomes:
            self._outcomes[node] = GuardOutcome.PLAIN
            paths = self._jax_paths(node, region) if _caught(node) & (_API_ERRORS | _ANY_ERROR) else set()
            if any(is_missing(path, self._resolver.version) for path in paths):
                self._outcomes[node] = GuardOutcome.FALSE
            elif paths and self._is_probe(node) and any(map(is_pallas, paths)):
                self._outcomes[node] = GuardOutcome.TRUE
            elif paths and (self._is_probe(node) or _caught(node) & _API_ERRORS):
                self._outcomes[node] = GuardOutcome.UNSURE
        return self._outcomes[node]

    def _jax_paths(self, node: _Try, region: Reach) -> set[str]:
        """What the body imports or reads of JAX that some version might lack."""
        paths: set[str] = set()
        reads_count = bool(_caught(node) - IMPORT_ERRORS)
        for each in (each for statement in node.body for each in ast.walk(statement)):
            if isinstance(each, ast.Import | ast.ImportFrom):
                prefix = f"{each.module}." if isinstance(each, ast.ImportFrom) else ""
                paths.update(prefix + alias.name for alias in each.names if alias.name != "*")
            elif reads_count and isinstance(each, ast.Attribute):
                owner = self._resolver.resolve(each.value, region)
                paths.update([f"{owner}.{each.attr}"] if isinstance(owner, str) else [])
        return {path for path in paths - _ALWAYS_THERE if path.startswith("jax.")}
