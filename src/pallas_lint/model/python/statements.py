"""Running statements other than loops, definitions and imports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import libcst as cst

from pallas_lint.model import events
from pallas_lint.model.python import truth
from pallas_lint.model.python.exceptions import ANY_ERROR, caught_by
from pallas_lint.model.python.expressions import index_of, note_platform, test
from pallas_lint.model.python.operators import SIGNS, binary
from pallas_lint.model.python.targets import assign, bind
from pallas_lint.model.symbolic import conditions
from pallas_lint.model.symbolic.conditions import Condition
from pallas_lint.model.symbolic.symbols import Unknown
from pallas_lint.model.traced import Array
from pallas_lint.model.tracer import STATEMENTS, PathEnds, Tracer, handles
from pallas_lint.model.values import Arg, Instance, Native, Scope, Value
from pallas_lint.syntax.walk import last_name, walk

_EXPECTS_AN_ERROR = ("raises", "assertRaises", "assert_raises", "expectedFailure")
_FORCE_AN_INTERPRETER = ("force_tpu_interpret_mode", "force_gpu_interpret_mode")
MAX_PROVOCATION = 3  # Statements. A longer `try` that catches any error is a harness.


class Signal(NamedTuple):
    """Why a block ended early: "return", "break" or "continue"."""

    reason: str
    node: cst.CSTNode
    value: Arg | None = None


@handles(STATEMENTS, cst.SimpleStatementLine)
def _line(t: Tracer, node: cst.SimpleStatementLine, scope: Scope) -> object:
    t.tick()
    return t.run(node.body, scope)


@handles(STATEMENTS, cst.Expr)
def _expression(t: Tracer, node: cst.Expr, scope: Scope) -> None:
    if type(node.value) is not cst.SimpleString:
        value = t.eval(node.value, scope)
        if value is not None and type(value) is not Unknown:
            t.emit(events.Discard(node.value, value))


@handles(STATEMENTS, cst.Assign)
def _assign(t: Tracer, node: cst.Assign, scope: Scope) -> None:
    value = t.arg(node.value, scope)
    for target in node.targets:
        assign(t, target.target, value, scope, node)


@handles(STATEMENTS, cst.AnnAssign)
def _annotated(t: Tracer, node: cst.AnnAssign, scope: Scope) -> None:
    if node.value:
        assign(t, node.target, t.arg(node.value, scope), scope, node)


@handles(STATEMENTS, cst.AugAssign)
def _augmented(t: Tracer, node: cst.AugAssign, scope: Scope) -> None:
    target, sign = node.target, SIGNS[type(node.operator)]
    if type(target) is cst.Subscript:
        owner, index = t.eval(target.value, scope), index_of(t, target, scope)
        old = Arg(t.subscript(owner, index, target), target, scope)
    else:
        old = t.arg(target, scope)
    right = t.arg(node.value, scope)
    t.here = node
    if (type(old.value), sign) in ((list, "+"), (dict, "|")):
        t.apply(t.attribute(old.value, "extend" if sign == "+" else "update", node), node, right.value)
        return
    new = Arg(binary(t, sign, old, right, node), node, scope)
    if type(target) is cst.Subscript:
        t.set_item(owner, index, new, target)
    else:
        assign(t, target, new, scope, node)


@handles(STATEMENTS, cst.Return)
def _return(t: Tracer, node: cst.Return, scope: Scope) -> Signal:
    return Signal("return", node, t.arg(node.value, scope) if node.value else None)


@handles(STATEMENTS, cst.Break, cst.Continue)
def _jump(t: Tracer, node: cst.Break | cst.Continue, scope: Scope) -> Signal:
    return Signal("break" if type(node) is cst.Break else "continue", node)


@handles(STATEMENTS, cst.Raise)
def _raise(t: Tracer, node: cst.Raise, scope: Scope) -> None:
    raise PathEnds


@handles(STATEMENTS, cst.Assert)
def _assert(t: Tracer, node: cst.Assert, scope: Scope) -> None:
    t.require(test(t, node.test, scope))


@handles(STATEMENTS, cst.Nonlocal)
def _nonlocal(t: Tracer, node: cst.Nonlocal, scope: Scope) -> None:
    scope.outer |= {item.name.value for item in node.names}


@handles(STATEMENTS, cst.Del)
def _delete(t: Tracer, node: cst.Del, scope: Scope) -> None:
    for target in walk(node.target, skip=(cst.Subscript,)):
        if isinstance(target, cst.Subscript):
            owner = t.eval(target.value, scope)
            t.apply(t.attribute(owner, "pop", target), target, index_of(t, target, scope).value)


def _always_raises(block: cst.BaseSuite) -> bool:
    last: cst.CSTNode = block.body[-1]
    if type(last) is cst.SimpleStatementLine:
        last = last.body[-1]
    return type(last) is cst.Raise and len(block.body) <= 3


@handles(STATEMENTS, cst.If)
def _if(t: Tracer, node: cst.If, scope: Scope) -> object:
    t.tick()
    condition = test(t, node.test, scope)
    other = node.orelse
    if type(condition) is Unknown and _always_raises(node.body):
        t.require(conditions.negate(condition))
    elif type(condition) is Unknown and isinstance(other, cst.Else) and _always_raises(other.body):
        t.require(condition)
        return t.run(node.body.body, scope)
    else:
        outcome = t.decide(condition, node)
        t.program.thrift.note_branch(node, outcome)
        note_platform(t, node.test, outcome)
        if outcome:
            return t.run(node.body.body, scope)
    return other and t.run([other] if isinstance(other, cst.If) else other.body.body, scope)


@handles(STATEMENTS, cst.With)
def _with(t: Tracer, node: cst.With, scope: Scope) -> object:
    managers = [_enter(t, item, scope) for item in node.items]
    names = [last_name(item.item) for item in node.items]
    saved = t.caught, t.forces_interpreter
    for item, name in zip(node.items, names, strict=True):
        t.forces_interpreter |= name in _FORCE_AN_INTERPRETER
        t.caught |= set(map(last_name, walk(item.item))) if name == "suppress" else set()
    signal = None
    try:
        if "ensure_compile_time_eval" in names:
            signal = _untraced(t, node, scope)
        elif any(name.startswith(_EXPECTS_AN_ERROR) for name in names):
            with t.mute():
                t.run(node.body.body, scope)
        else:
            signal = t.run(node.body.body, scope)
    finally:
        t.caught, t.forces_interpreter = saved
    for manager in reversed(managers):
        if type(manager) is Instance:
            t.apply(t.attribute(manager, "__exit__", node), node, None, None, None)
    return signal


def _enter(t: Tracer, item: cst.WithItem, scope: Scope) -> Value:
    manager = t.eval(item.item, scope)
    if type(manager) is Native:
        t.emit(events.Enter(item.item, manager))
    is_own = type(manager) is Instance
    entered = t.apply(t.attribute(manager, "__enter__", item), item.item) if is_own else t.unknown(manager)
    if item.asname:
        assign(t, item.asname.name, Arg(entered, item.item), scope)
    return manager


def _untraced(t: Tracer, node: cst.With, scope: Scope) -> object:
    """A block in which JAX computes on constants at once."""
    t.eager += 1
    try:
        return t.run(node.body.body, scope)
    finally:
        t.eager -= 1


def _guarded(t: Tracer, node: cst.Try | cst.TryStar, scope: Scope) -> object:
    """Run the body of a `try`. What a harness calls is not wrong on purpose, and is traced by itself as well."""
    saved, caught = (t.caught, t.in_harness), caught_by(node.handlers)
    t.caught |= caught
    t.in_harness |= bool(caught & ANY_ERROR) and (t.loops > 0 or len(node.body.body) > MAX_PROVOCATION)
    try:
        return t.run(node.body.body, scope)
    finally:
        t.caught, t.in_harness = saved


@handles(STATEMENTS, cst.Try, cst.TryStar)
def _try(t: Tracer, node: cst.Try | cst.TryStar, scope: Scope) -> object:
    try:
        signal = _guarded(t, node, scope) or (node.orelse and t.run(node.orelse.body.body, scope))
    except PathEnds:
        if not node.handlers:
            raise
        if t.events and type(t.events[-1]) is events.Arity:  # It tries one way to unpack the Refs, then another.
            t.events.pop()
        signal = t.run(node.handlers[0].body.body, scope)
    return (node.finalbody and t.run(node.finalbody.body.body, scope)) or signal


@handles(STATEMENTS, cst.Match)
def _match(t: Tracer, node: cst.Match, scope: Scope) -> object:
    subject = t.arg(node.subject, scope)
    for case in node.cases:
        if not t.decide(_matches(t, case.pattern, t.facts.resolve(subject.value), scope), case):
            continue
        if case.guard is None or t.decide(test(t, case.guard, scope), case.guard):
            return t.run(case.body.body, scope)
    if type(subject.value) in (Unknown, tuple) and t.matters:
        t.trace.partial = True  # The cases most likely cover all that can happen.
    return None


def _matches(t: Tracer, pattern: cst.CSTNode, value: Value, scope: Scope) -> Condition:
    if isinstance(pattern, cst.MatchValue | cst.MatchSingleton) and type(value) is not Array:
        return truth.equal(t, value, t.eval(pattern.value, scope))
    if isinstance(pattern, cst.MatchOr):
        return conditions.any_of([_matches(t, part.pattern, value, scope) for part in pattern.patterns])
    if isinstance(pattern, cst.MatchAs):
        if pattern.name:
            bind(t, pattern.name.value, Arg(value, pattern), scope)
        return pattern.pattern is None or _matches(t, pattern.pattern, value, scope)
    if isinstance(pattern, cst.MatchClass):
        fits: Condition = t.apply(t.builtin("isinstance"), pattern, value, t.eval(pattern.cls, scope))
        if fits is False or not (pattern.patterns or pattern.kwds):
            return fits
    parts: Sequence[cst.CSTNode] = pattern.patterns if isinstance(pattern, cst.MatchTuple | cst.MatchList) else ()
    patterns = [part.value for part in parts if isinstance(part, cst.MatchSequenceElement)]
    if parts and type(value) in (tuple, list) and len(value) == len(parts) == len(patterns):
        return conditions.all_of([_matches(t, p, v, scope) for p, v in zip(patterns, value, strict=True)])
    for part in walk(pattern):
        if isinstance(part, cst.MatchAs | cst.MatchStar) and part.name:
            bind(t, part.name.value, Arg(t.unknown(value), part), scope)
    return t.question_about(value)
