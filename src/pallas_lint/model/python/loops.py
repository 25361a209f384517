"""Python loops and comprehensions. Known ones are unrolled; the others run once, with what they assign unknown."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

import libcst as cst

from pallas_lint.model.exploration.thrift import LAVISH_STEPS
from pallas_lint.model.python.expressions import test
from pallas_lint.model.python.sequences import items
from pallas_lint.model.python.statements import Signal
from pallas_lint.model.python.targets import assign
from pallas_lint.model.symbolic.symbols import Unknown
from pallas_lint.model.traced import Array, Ref
from pallas_lint.model.tracer import EXPRESSIONS, STATEMENTS, PathEnds, Tracer, handles
from pallas_lint.model.values import SPREAD, Arg, Count, Scope, Value
from pallas_lint.syntax.walk import assigned_names

MAX_TURNS = 64
STEPS_PER_LOOP = 600  # Past this, the turns that are left run as one.
STEPS_BEFORE_THRIFT = 20_000  # Past this on a path, no loop is unrolled.


@contextlib.contextmanager
def _repeatedly(t: Tracer) -> Iterator[None]:
    t.repeated.append({})
    t.trace.summarised = True
    try:
        yield
    finally:
        t.repeated.pop()


def _blur(t: Tracer, value: Value, other: Value, node: cst.CSTNode) -> Value:
    """A value that stands for what a variable holds on any turn."""
    if type(value) is Array and type(other) in (Array, int, float):
        alike = type(other) is Array and value.dims == other.dims and value.dtype == other.dtype
        joined = t.array(value.dims if alike else None, value.dtype if alike else None, node, (value, other))
        joined.sure, joined.numpy, joined.weak = value.sure, value.numpy, value.weak or getattr(other, "weak", False)
        if value.trace is not t.trace:
            joined.trace, joined.region = value.trace, value.region
        return joined
    if type(value) is Ref and value is other:
        return value
    counts = all(type(x) is int or (type(x) is Unknown and x.kind == "int" and not x.murky) for x in (value, other))
    return t.fresh("int") if counts else t.unknown(value, other)


def _summarise(t: Tracer, node: cst.For | cst.While, scope: Scope, turn: Callable[[], object]) -> object:
    """Run any number of turns as one."""
    names = assigned_names(node.body)
    before = {name: scope.names[name].value for name in names if name in scope.names}
    for name, value in before.items():
        if type(value) is not Array and not (type(value) is list and names[name] == "augmented"):
            scope.names[name] = Arg(_blur(t, value, value, node), node)
    with _repeatedly(t):
        signal = turn()
    for name in names:
        if name in scope.names and scope.names[name].value is not before.get(name):
            value = scope.names[name].value
            scope.names[name] = Arg(_blur(t, value, before.get(name, value), node), node)
    return signal if isinstance(signal, Signal) and signal.reason == "return" else None


def _turns(t: Tracer, iterable: Value, node: cst.CSTNode) -> Iterator[tuple[Value, bool]]:
    """The value for each turn, and whether it stands for many."""
    if type(iterable) is Count or (type(iterable) is range and iterable[MAX_TURNS:]):
        yield t.fresh("int"), True
        return
    values = items(t, iterable, node)
    start = t.steps
    for position, value in enumerate(values):
        # Turns over Refs, specs and the like differ in kind, so they get more room than turns over numbers.
        room = STEPS_PER_LOOP * (1 if type(value) is int else 8)
        if t.trace.is_kernel and t.program.thrift.steps + t.steps > LAVISH_STEPS:
            room //= 6
        is_dear = position > 1 and (position >= MAX_TURNS or t.steps - start > room)
        if is_dear or (t.steps > STEPS_BEFORE_THRIFT and len(values) > 1):
            rest = values[position:]
            yield t.fresh("int") if all(type(part) is int for part in rest) else t.unknown(rest), True
            return
        yield (t.fresh(), True) if value is SPREAD else (value, False)


@handles(STATEMENTS, cst.For)
def _for(t: Tracer, node: cst.For, scope: Scope) -> object:
    for value, many in _turns(t, t.eval(node.iter, scope), node.iter):
        t.tick()

        def turn(value: Value = value) -> object:
            assign(t, node.target, Arg(value, node.iter), scope)
            t.loops += 1
            try:
                return t.run(node.body.body, scope)
            finally:
                t.loops -= 1

        signal = _summarise(t, node, scope, turn) if many else turn()
        if isinstance(signal, Signal) and signal.reason != "continue":
            return signal if signal.reason == "return" else None
        if many and node.orelse and t.decide(t.fresh("bool"), node):
            return None
    return node.orelse and t.run(node.orelse.body.body, scope)


@handles(STATEMENTS, cst.While)
def _while(t: Tracer, node: cst.While, scope: Scope) -> object:
    start, decisions = t.steps, len(t.path.decisions)
    for _ in range(MAX_TURNS):
        condition = test(t, node.test, scope)
        if condition is False:
            return node.orelse and t.run(node.orelse.body.body, scope)
        if condition is not True or t.steps - start > STEPS_PER_LOOP or len(t.path.decisions) > decisions:
            break
        signal = t.run(node.body.body, scope)
        if isinstance(signal, Signal) and signal.reason != "continue":
            return signal if signal.reason == "return" else None
    signal = _summarise(t, node, scope, lambda: t.run(node.body.body, scope))
    if signal is None and (condition := test(t, node.test, scope)) is not True:
        with contextlib.suppress(PathEnds):
            t.facts.assume(condition, False)
    return signal


def _comprehend(t: Tracer, clause: cst.CompFor, scope: Scope, produce: Callable[[], None]) -> None:
    for value, many in _turns(t, t.eval(clause.iter, scope), clause.iter):
        t.tick()
        with _repeatedly(t) if many else contextlib.nullcontext():
            assign(t, clause.target, Arg(value, clause.iter), scope)
            tests = ((test(t, part.test, scope), part) for part in clause.ifs)
            if all(holds is not False if many else t.decide(holds, part) for holds, part in tests):
                if clause.inner_for_in:
                    _comprehend(t, clause.inner_for_in, scope, produce)
                else:
                    produce()


@handles(EXPRESSIONS, cst.ListComp, cst.GeneratorExp, cst.SetComp)
def _list_comprehension(t: Tracer, node: cst.ListComp | cst.GeneratorExp | cst.SetComp, scope: Scope) -> Value:
    inner = Scope(scope, scope.module, scope.chunk)
    result: list[Value] = t.made([])
    append = t.attribute(result, "append", node)
    _comprehend(t, node.for_in, inner, lambda: t.apply(append, node, t.eval(node.elt, inner)))
    return t.unknown(result) if isinstance(node, cst.SetComp) else result


@handles(EXPRESSIONS, cst.DictComp)
def _dict_comprehension(t: Tracer, node: cst.DictComp, scope: Scope) -> Value:
    inner = Scope(scope, scope.module, scope.chunk)
    result: dict[Value, Value] = t.made({})
    _comprehend(
        t, node.for_in, inner, lambda: t.set_item(result, t.arg(node.key, inner), t.arg(node.value, inner), node)
    )
    return result
