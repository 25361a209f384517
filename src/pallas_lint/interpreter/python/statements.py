"""Running statements other than loops, definitions and imports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import libcst as cst

from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.python import truth
from pallas_lint.interpreter.python.errors import fail_assertion
from pallas_lint.interpreter.python.expressions import index_of, test
from pallas_lint.interpreter.python.operators import SIGNS, binary
from pallas_lint.interpreter.python.sequences import unpack
from pallas_lint.interpreter.python.targets import assign, bind
from pallas_lint.interpreter.reach import buffers_behind, named_in
from pallas_lint.interpreter.tracer import STATEMENTS, PathEnds, Tracer, handles
from pallas_lint.ir import ops
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg, Members, Value, is_known_sequence
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.exceptions import ANY_ERROR, caught_by, falls_back
from pallas_lint.syntax.walk import walk

MAX_PROVOCATION = 3  # Statements. A longer `try` that catches any error is a harness.


class Jump(NamedTuple):
    """Why a block ended early: "return", "break" or "continue"."""

    reason: str
    node: cst.CSTNode
    value: Arg | None = None


@handles(STATEMENTS, cst.SimpleStatementLine)
def _line(t: Tracer, node: cst.SimpleStatementLine, scope: Environment) -> object:
    t.tick()
    return t.run(node.body, scope)


@handles(STATEMENTS, cst.Expr)
def _expression(t: Tracer, node: cst.Expr, scope: Environment) -> None:
    if type(node.value) is not cst.SimpleString:
        value = t.eval(node.value, scope)
        if value is not None and type(value) is not SymExpr:
            t.emit(ops.Discard(node.value, value))


@handles(STATEMENTS, cst.Assign)
def _assign(t: Tracer, node: cst.Assign, scope: Environment) -> None:
    value = t.arg(node.value, scope)
    for target in node.targets:
        assign(t, target.target, value, scope, node)


@handles(STATEMENTS, cst.AnnAssign)
def _annotated(t: Tracer, node: cst.AnnAssign, scope: Environment) -> None:
    if node.value:
        assign(t, node.target, t.arg(node.value, scope), scope, node)


@handles(STATEMENTS, cst.AugAssign)
def _augmented(t: Tracer, node: cst.AugAssign, scope: Environment) -> None:
    target, sign = node.target, SIGNS[type(node.operator)]
    if type(target) is cst.Subscript:
        owner, index = t.eval(target.value, scope), index_of(t, target, scope)
        old = Arg(t.subscript(owner, index, target), target, is_written=True)
    else:
        old = t.arg(target, scope)
    right = t.arg(node.value, scope)
    t.here = node
    if (type(old.value), sign) in ((list, "+"), (dict, "|")):
        t.apply(t.attribute(old.value, "extend" if sign == "+" else "update", node), node, right.value)
        return
    new = Arg(binary(t, sign, old, right, node), node, is_written=True)
    if type(target) is cst.Subscript:
        t.set_item(owner, index, new, target)
    else:
        assign(t, target, new, scope, node)


@handles(STATEMENTS, cst.Return)
def _return(t: Tracer, node: cst.Return, scope: Environment) -> Jump:
    return Jump("return", node, t.arg(node.value, scope) if node.value else None)


@handles(STATEMENTS, cst.Break, cst.Continue)
def _jump(t: Tracer, node: cst.Break | cst.Continue, scope: Environment) -> Jump:
    return Jump("break" if type(node) is cst.Break else "continue", node)


@handles(STATEMENTS, cst.Raise)
def _raise(t: Tracer, node: cst.Raise, scope: Environment) -> None:
    raise PathEnds


@handles(STATEMENTS, cst.Assert)
def _assert(t: Tracer, node: cst.Assert, scope: Environment) -> None:
    condition = test(t, node.test, scope)
    if t.constraints.holds(condition) is False:
        fail_assertion(t, node.test, scope)
    t.constraints.assume(condition)


@handles(STATEMENTS, cst.Nonlocal)
def _nonlocal(t: Tracer, node: cst.Nonlocal, scope: Environment) -> None:
    scope.outer |= {item.name.value for item in node.names}


@handles(STATEMENTS, cst.Del)
def _delete(t: Tracer, node: cst.Del, scope: Environment) -> None:
    for target in walk(node.target, skip=(cst.Subscript,)):
        if isinstance(target, cst.Subscript):
            owner = t.eval(target.value, scope)
            t.apply(t.attribute(owner, "pop", target), target, index_of(t, target, scope).value)


def _guarded(t: Tracer, node: cst.Try | cst.TryStar, scope: Environment) -> object:
    """Run the body of a `try`. What a harness calls is not wrong on purpose, and is traced by itself as well."""
    caught = caught_by(node.handlers)
    is_harness = bool(caught & ANY_ERROR) and (t.in_loop or len(node.body.body) > MAX_PROVOCATION)
    is_harness = is_harness or falls_back(node)
    with t.using(caught=t.caught | caught, in_harness=t.in_harness or is_harness):
        return t.run(node.body.body, scope)


@handles(STATEMENTS, cst.Try, cst.TryStar)
def _try(t: Tracer, node: cst.Try | cst.TryStar, scope: Environment) -> object:
    try:
        signal = _guarded(t, node, scope) or (node.orelse and t.run(node.orelse.body.body, scope))
    except PathEnds:
        if not node.handlers:
            raise
        if t.ops and type(t.ops[-1]) is ops.Arity:  # It tries one way to unpack the Refs, then another.
            t.ops.pop()
        signal = t.run(node.handlers[0].body.body, scope)
    return (node.finalbody and t.run(node.finalbody.body.body, scope)) or signal


@handles(STATEMENTS, cst.Match)
def _match(t: Tracer, node: cst.Match, scope: Environment) -> object:
    subject = t.arg(node.subject, scope)
    for case in node.cases:
        if not t.decide(_matches(t, case.pattern, t.resolve(subject.value), scope), case):
            continue
        if case.guard is None or t.decide(test(t, case.guard, scope), case.guard):
            return t.run(case.body.body, scope)
    if type(subject.value) in (SymExpr, tuple) and t.explores_branches:
        t.doubt(ops.Reason.NO_CASE, buffers_behind(named_in([node], scope)), node.subject)  # Most likely one does.
    return None


def _matches(t: Tracer, pattern: cst.CSTNode, value: Value, scope: Environment) -> Condition:
    if isinstance(pattern, cst.MatchValue | cst.MatchSingleton) and type(value) is not Array:
        return truth.equal(t, value, t.eval(pattern.value, scope))
    if isinstance(pattern, cst.MatchOr):
        return conditions.any_of([_matches(t, part.pattern, value, scope) for part in pattern.patterns])
    if isinstance(pattern, cst.MatchAs | cst.MatchStar):
        if pattern.name:
            bind(t, pattern.name.value, Arg(value, pattern), scope)
        return (
            isinstance(pattern, cst.MatchStar) or pattern.pattern is None or _matches(t, pattern.pattern, value, scope)
        )
    if isinstance(pattern, cst.MatchClass):
        fits = truth.truth(t, t.apply(t.builtin("isinstance"), pattern, value, t.eval(pattern.cls, scope)), pattern)
        if fits is False or not (pattern.patterns or pattern.kwds):
            return fits
    parts: Sequence[cst.CSTNode] = pattern.patterns if isinstance(pattern, cst.MatchTuple | cst.MatchList) else ()
    star = next((at for at, part in enumerate(parts) if isinstance(part, cst.MatchStar)), None)
    if parts and is_known_sequence(value) and type(value) is not Members:
        if (values := unpack(t, value, len(parts), star, pattern)) is None:
            return False
        patterns = [part.value if isinstance(part, cst.MatchSequenceElement) else part for part in parts]
        return conditions.all_of([_matches(t, p, v, scope) for p, v in zip(patterns, values, strict=True)])
    for part in walk(pattern):
        if isinstance(part, cst.MatchAs | cst.MatchStar) and part.name:
            bind(t, part.name.value, Arg(t.unknown(value), part), scope)
    return t.question_about(value)
