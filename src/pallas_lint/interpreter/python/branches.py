"""`if` statements and expressions.

A static test that the facts leave open is handled in one of three ways. If an arm only raises, the test is a
constraint. If its outcome varies with the turns of a loop that is traced as one, both arms run in guarded regions, and
their variables are joined. Otherwise the path picks an outcome.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Sequence

import libcst as cst

from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.exploration.paths import Basis
from pallas_lint.interpreter.python.expressions import test
from pallas_lint.interpreter.python.guesses import note_platform
from pallas_lint.interpreter.reach import buffers_behind, named_in
from pallas_lint.interpreter.tracer import EXPRESSIONS, STATEMENTS, PathEnds, Tracer, handles
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import Region
from pallas_lint.ir.ops import Reason
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg, Value
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.symbols import SymExpr, symbol
from pallas_lint.syntax.blocks import always_raises, arm, jumps, only_validates, statements


def join(t: Tracer, value: Value, other: Value, node: cst.CSTNode, condition: SymExpr | None = None) -> Value:
    """A value that stands for either of two: the first where the condition holds."""
    if type(other) is Array and type(value) in (int, float):
        value, other = other, value
    if type(value) is Array and type(other) in (Array, int, float):
        alike = type(other) is Array and value.dims == other.dims and value.dtype == other.dtype
        joined = t.array(value.dims if alike else None, value.dtype if alike else None, node, (value, other))
        joined.is_leaf, joined.numpy, joined.weak = (
            value.is_leaf,
            value.numpy,
            value.weak or getattr(other, "weak", False),
        )
        if value.trace is not t.trace:
            joined.trace, joined.region = value.trace, value.region
        return joined
    if all(type(x) is int or (type(x) is SymExpr and x.kind == "int" and not x.may_be_traced) for x in (value, other)):
        return t.fresh("int") if condition is None else symbol("where", condition, value, other, kind="int")
    return t.unknown(value, other)


def _guarded(t: Tracer, condition: Condition, node: cst.CSTNode, run: Callable[[], Value]) -> list[Value]:
    """The result of an arm, in a list that is empty if the arm raises."""
    region = Region(RegionKind.WHEN, "if", node, condition=condition, test=condition, is_python=True)
    with contextlib.suppress(PathEnds), t.inside(region):
        return [run()]
    return []


def run_both(
    t: Tracer, condition: SymExpr, node: cst.CSTNode, arms: Sequence[Sequence[cst.CSTNode]], scope: Environment
) -> None:
    """Run two blocks that neither return nor leave a loop, the first where the condition holds."""
    before, ends = scope.names, []
    for holds, block in zip((condition, conditions.negate(condition)), arms, strict=True):
        scope.names = dict(before)
        ends += [scope.names for _ in _guarded(t, holds, node, functools.partial(t.run, block, scope))]
    if not ends:
        raise PathEnds
    scope.names = ends[0] | ends[-1]
    for name, first in ends[0].items():
        if (second := scope.names[name]).value is not first.value:
            scope.names[name] = Arg(join(t, first.value, second.value, node, condition), node)


def _validate(t: Tracer, node: cst.If, condition: SymExpr, scope: Environment) -> None:
    """Run checks of arguments. They get no further path, and an outcome that ends in an error is taken back."""
    constraints, made = t.constraints.copy(), len(t.path.decisions)
    with t.using(explores_branches=False):
        outcome = t.decide(condition, node)
        try:
            t.run(arm(node, outcome), scope)
        except PathEnds:
            t.constraints.restore(constraints)
            del t.path.decisions[made:]
            t.constraints.assume(condition, not outcome)
            t.run(arm(node, not outcome), scope)


@handles(STATEMENTS, cst.If)
def _if(t: Tracer, node: cst.If, scope: Environment) -> object:
    t.tick()
    return run_if(t, node, test(t, node.test, scope), scope)


def run_if(t: Tracer, node: cst.If, condition: Condition, scope: Environment) -> object:
    if type(condition) is SymExpr:
        for outcome in (True, False):
            if always_raises(arm(node, outcome)):
                t.require(conditions.negate(condition) if outcome else condition)
                return t.run(arm(node, not outcome), scope)
        if t.varies(condition):
            if not jumps(node):
                run_both(t, condition, node, (arm(node, True), arm(node, False)), scope)
                return None
            returns = any(type(statement) is cst.Return for statement in statements([node]))
            code = t.frame.function.node if t.frame and returns else t.repetitions[-1].node
            t.doubt(Reason.VARYING_BRANCH, buffers_behind(named_in([code], scope)), node.test)
        elif only_validates(node) and t.basis(condition) is not Basis.GUESS:
            _validate(t, node, condition, scope)
            return None
    outcome = t.decide(condition, node, is_doubted=True)
    t.note_branch(node, outcome, scope)
    note_platform(t, node.test, outcome)
    return t.run(arm(node, outcome), scope)


@handles(EXPRESSIONS, cst.IfExp)
def _if_expression(t: Tracer, node: cst.IfExp, scope: Environment) -> Value:
    condition = test(t, node.test, scope)
    if type(condition) is SymExpr and t.varies(condition):
        values = _guarded(t, condition, node, lambda: t.eval(node.body, scope))
        values += _guarded(t, conditions.negate(condition), node, lambda: t.eval(node.orelse, scope))
        if not values:
            raise PathEnds
        return values[0] if values[0] is values[-1] else join(t, values[0], values[-1], node, condition)
    outcome = t.decide(condition, node)
    note_platform(t, node.test, outcome)
    return t.eval(node.body if outcome else node.orelse, scope)
