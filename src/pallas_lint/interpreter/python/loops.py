"""Python loops and comprehensions. Known ones are unrolled; the others run once, with what they assign unknown."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import libcst as cst

from pallas_lint.interpreter.context import Repetition
from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.python.branches import join, run_both, run_if
from pallas_lint.interpreter.python.expressions import test
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.python.sets import set_of
from pallas_lint.interpreter.python.statements import Jump
from pallas_lint.interpreter.python.targets import assign
from pallas_lint.interpreter.tracer import EXPRESSIONS, STATEMENTS, PathEnds, Tracer, handles
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import Carried, Region
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import MAX_ITEMS, UNKNOWN_ITEMS, Arg, Count, Value
from pallas_lint.symbolic.symbols import Axis, Size, SymExpr, of, symbol
from pallas_lint.syntax.blocks import arm, jumps, last_statement
from pallas_lint.syntax.walk import assigned_names, grown_lists

MAX_TURNS = 64
STEPS_PER_LOOP = 600  # Past this, the turns that are left run as one.
STEPS_FOR_UNROLLING = 20_000  # Past this in one kernel, or outside them, no loop is unrolled.
STEPS_FOR_A_SEARCH = 2_000  # The same for nested loops with no launch and no real sizes, as over configs to tune.


class LoopTurn(NamedTuple):
    """One turn of a loop, or with an `axis` all that are left."""

    value: Value
    axis: Axis | None = None


@contextlib.contextmanager
def _repeatedly(t: Tracer, axis: Axis, node: cst.CSTNode) -> Iterator[Region]:
    region = Region(RegionKind.LOOP, "for", node, axes=(axis,), unrolled=True, is_python=True)
    with (
        t.using(repetitions=(*t.repetitions, Repetition(node, axis.args[0] - 1, {}))),
        t.inside(region) if t.trace.is_kernel else contextlib.nullcontext(),
    ):
        yield region


def _summarise(
    t: Tracer, node: cst.For | cst.While, axis: Axis, scope: Environment, turn: Callable[[], object]
) -> object:
    """Run any number of turns as one."""

    def on_any_turn(value: Value, other: Value) -> Arg:
        return Arg(value if type(value) is Ref and value is other else join(t, value, other, node), node)

    names = assigned_names(node.body)
    before = {name: scope.names[name].value for name in names if name in scope.names}
    for name, value in before.items():
        is_kept = value.shape != () if type(value) is Array else type(value) is list and names[name] == "augmented"
        if not is_kept:
            scope.names[name] = on_any_turn(value, value)
        if t.trace.is_kernel and type(number := scope.names[name].value) is SymExpr and number.kind == "int":
            scope.names[name] = Arg(symbol("carried", number, of(axis), kind="int"), node)
    for name in grown_lists(node.body):  # Earlier turns have added to them.
        if (found := scope.find(name)) and type(grown := found.value) is list and grown[-1:] != [UNKNOWN_ITEMS]:
            grown.append(UNKNOWN_ITEMS)
    began = {name: scope.names[name].value for name in before}
    with _repeatedly(t, axis, node) as region:
        signal = turn()
    ended = {name: scope.names[name].value for name in before}
    for name in names:
        if name in scope.names and scope.names[name].value is not before.get(name):
            value = scope.names[name].value
            scope.names[name] = on_any_turn(value, before.get(name, value))
    region.carries = [Carried(began[name], before[name], ended[name], scope.names[name].value) for name in before]
    return signal if isinstance(signal, Jump) and signal.reason == "return" else None


def _rest(t: Tracer, count: Size, start: Size | None = None, step: Size = 1, lost: Value = None) -> LoopTurn:
    """So many turns as one: over integers from `start`, or over the `lost` values."""
    axis = t.axis(count, "the loop index")
    if start is None:
        return LoopTurn(t.unknown(lost), axis)
    return LoopTurn(start + of(axis) * step if t.trace.is_kernel else t.fresh("int"), axis)


def _turns(t: Tracer, iterable: Value, node: cst.CSTNode, only_tests: bool) -> Iterator[LoopTurn]:
    """A loop that `only_tests` its items, as for a divisor, may take as many turns as its steps allow."""
    turns = MAX_ITEMS if only_tests else MAX_TURNS
    if type(iterable) is range and iterable[turns:]:
        iterable = Count((iterable[-1] - iterable.start) // iterable.step + 1, iterable.start, iterable.step)
    if type(iterable) is Count:
        yield _rest(t, iterable.length, iterable.start, iterable.step)
        return
    values = items(t, iterable, node)
    began, is_search = t.steps, t.in_loop and not (t.trace.is_kernel or t.is_sized)
    most = STEPS_FOR_A_SEARCH if is_search else STEPS_FOR_UNROLLING
    for position, value in enumerate(values):
        # Turns over Refs, specs and the like differ in kind, so they get more room than turns over numbers.
        room = STEPS_PER_LOOP * (1 if type(value) is int and not t.is_sized else 8)
        is_dear = position > 1 and (position >= turns or t.steps - began > room)
        if position < len(values) - 1 and (is_dear or t.steps - t.kernel_began > most):
            rest = values[position:]
            count = t.fresh("int") if UNKNOWN_ITEMS in rest else len(rest)
            if type(iterable) is range:
                yield _rest(t, count, iterable[position], iterable.step)
            elif all(type(part) is int for part in rest):
                yield _rest(t, count)._replace(value=t.fresh("int"))
            else:
                yield _rest(t, count, lost=rest)
            return
        yield _rest(t, t.fresh("int")) if value is UNKNOWN_ITEMS else LoopTurn(value)


def _run_turn(t: Tracer, body: Sequence[cst.CSTNode], scope: Environment) -> object:
    """Run a loop's body. What follows a varying `if ...: continue` is guarded by the opposite test."""
    for position, statement in enumerate(body):
        is_skip = type(statement) is cst.If and type(last_statement(statement.body.body)) is cst.Continue
        if type(statement) is cst.If and is_skip and t.repetitions:
            condition = test(t, statement.test, scope)
            arms = statement.body.body, [*arm(statement, False), *body[position + 1 :]]
            if type(condition) is SymExpr and t.varies(condition) and not jumps(*arms[0][:-1], *arms[1]):
                run_both(t, condition, statement, arms, scope)
                return None
            signal = run_if(t, statement, condition, scope)
        else:
            signal = t.run([statement], scope)
        if signal is not None:
            return signal
    return None


@handles(STATEMENTS, cst.For)
def _for(t: Tracer, node: cst.For, scope: Environment) -> object:
    first, *others = node.body.body
    only_tests = not others and type(first) is cst.If and not first.orelse and jumps(*first.body.body[-1:])
    for value, axis in _turns(t, t.eval(node.iter, scope), node.iter, only_tests):
        t.tick()

        def turn(value: Value = value) -> object:
            assign(t, node.target, Arg(value, node.iter), scope)
            with t.using(in_loop=True):
                return _run_turn(t, node.body.body, scope)

        signal = _summarise(t, node, axis, scope, turn) if axis else turn()
        if isinstance(signal, Jump) and signal.reason != "continue":
            return signal if signal.reason == "return" else None
        if axis and node.orelse and t.decide(t.fresh("bool"), node):
            return None
    return node.orelse and t.run(node.orelse.body.body, scope)


@handles(STATEMENTS, cst.While)
def _while(t: Tracer, node: cst.While, scope: Environment) -> object:
    start, decisions = t.steps, len(t.path.decisions)
    emitted, room = len(t.trace.ops), STEPS_PER_LOOP * (8 if t.is_sized and not t.trace.is_kernel else 1)
    for turn in range(MAX_ITEMS):
        if turn >= MAX_TURNS and len(t.trace.ops) > emitted:  # Only plain arithmetic goes on for longer.
            break
        condition = test(t, node.test, scope)
        if condition is False:
            return node.orelse and t.run(node.orelse.body.body, scope)
        if condition is not True or t.steps - start > room or len(t.path.decisions) > decisions:
            break
        signal = t.run(node.body.body, scope)
        if isinstance(signal, Jump) and signal.reason != "continue":
            return signal if signal.reason == "return" else None
    axis = t.axis(t.fresh("int"), "the loop index")
    signal = _summarise(t, node, axis, scope, lambda: _run_turn(t, node.body.body, scope))
    if signal is None and (condition := test(t, node.test, scope)) is not True:
        with contextlib.suppress(PathEnds):
            t.constraints.assume(condition, False)
    return signal


def _comprehend(
    t: Tracer, clause: cst.CompFor, scope: Environment, produce: Callable[[], object], is_filter: bool = False
) -> None:
    for value, axis in _turns(t, t.eval(clause.iter, scope), clause.iter, is_filter):
        t.tick()
        with _repeatedly(t, axis, clause) if axis else contextlib.nullcontext():
            assign(t, clause.target, Arg(value, clause.iter), scope)
            tests = ((test(t, part.test, scope), part) for part in clause.ifs)
            if all(holds is not False if axis else t.decide(holds, part) for holds, part in tests):
                if clause.inner_for_in:
                    _comprehend(t, clause.inner_for_in, scope, produce)
                else:
                    produce()


@handles(EXPRESSIONS, cst.ListComp, cst.GeneratorExp, cst.SetComp)
def _list_comprehension(t: Tracer, node: cst.ListComp | cst.GeneratorExp | cst.SetComp, scope: Environment) -> Value:
    inner = Environment(scope, scope.module, scope.chunk)
    result: list[Value] = t.made([])
    append = t.attribute(result, "append", node)
    is_filter = type(node.elt) is cst.Name and not node.for_in.inner_for_in
    _comprehend(t, node.for_in, inner, lambda: t.apply(append, node, t.eval(node.elt, inner)), is_filter)
    return set_of(t, result) if isinstance(node, cst.SetComp) else result


@handles(EXPRESSIONS, cst.DictComp)
def _dict_comprehension(t: Tracer, node: cst.DictComp, scope: Environment) -> Value:
    inner = Environment(scope, scope.module, scope.chunk)
    result: dict[Value, Value] = t.made({})
    _comprehend(
        t, node.for_in, inner, lambda: t.set_item(result, t.arg(node.key, inner), t.arg(node.value, inner), node)
    )
    return result
