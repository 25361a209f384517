"""Evaluating expressions."""

from __future__ import annotations

import ast
import warnings

import libcst as cst

from pallas_lint.interpreter.calls import call_library
from pallas_lint.interpreter.environments import Environment
from pallas_lint.interpreter.exploration.paths import Basis
from pallas_lint.interpreter.python.operators import SIGNS, arithmetic, binary, compare
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.python.sets import set_of
from pallas_lint.interpreter.python.truth import truth
from pallas_lint.interpreter.tracer import EXPRESSIONS, PathEnds, Tracer, handles
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import MAX_ITEMS, UNKNOWN_ITEMS, Arg, Args, Native, Value
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.symbols import MAX_INTEGER, SymExpr, symbol

_KEYWORDS = {"None": None, "True": True, "False": False}


@handles(EXPRESSIONS, cst.Name)
def _name(t: Tracer, node: cst.Name, scope: Environment) -> Value:
    name = node.value
    found = scope.names.get(name)
    if found is None and (found := scope.find(name)) and not (t.speculative or t.repetitions):
        scope.borrowed.setdefault(name, node)
    value = found.value if found else _KEYWORDS[name] if name in _KEYWORDS else scope.module.lookup(name)
    return t.resolve(value) if type(value) is SymExpr else value


@handles(EXPRESSIONS, cst.Integer)
def _integer(t: Tracer, node: cst.Integer, scope: Environment) -> Value:
    value = int(node.value, 0) if len(node.value) < 200 else MAX_INTEGER
    return value if value < MAX_INTEGER else t.fresh("int")


@handles(EXPRESSIONS, cst.Float)
def _float(t: Tracer, node: cst.Float, scope: Environment) -> Value:
    return float(node.value)


@handles(EXPRESSIONS, cst.Ellipsis)
def _ellipsis(t: Tracer, node: cst.Ellipsis, scope: Environment) -> Value:
    return ...


@handles(EXPRESSIONS, cst.SimpleString)
def _string(t: Tracer, node: cst.SimpleString, scope: Environment) -> Value:
    text = node.value
    if text[0] in "'\"" and "\\" not in text:
        return text[3:-3] if text[:3] in ('"""', "'''") else text[1:-1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value: str | bytes = ast.literal_eval(text)
    return value


@handles(EXPRESSIONS, cst.ConcatenatedString)
def _concatenated(t: Tracer, node: cst.ConcatenatedString, scope: Environment) -> Value:
    left, right = t.eval(node.left, scope), t.eval(node.right, scope)
    return left + right if type(left) is type(right) is str else t.fresh("str")


@handles(EXPRESSIONS, cst.FormattedString)
def _formatted(t: Tracer, node: cst.FormattedString, scope: Environment) -> Value:
    parts: list[str | None] = []
    for part in node.parts:
        if isinstance(part, cst.FormattedStringExpression):
            value = t.eval(part.expression, scope)
            if type(value) is Array:
                t.emit(ops.Formatted(part.expression, value, bool(part.format_spec) and not part.conversion))
            plain = type(value) in (int, str) and not (part.format_spec or part.conversion or part.equal)
            parts.append(str(value) if plain else None)
        elif isinstance(part, cst.FormattedStringText):
            parts.append(None if "\\" in part.value or "{" in part.value else part.value)
    text = "".join(filter(None, parts))
    return t.fresh("str") if None in parts or len(text) > MAX_ITEMS else text


@handles(EXPRESSIONS, cst.Tuple, cst.List, cst.Set)
def _sequence(t: Tracer, node: cst.Tuple | cst.List | cst.Set, scope: Environment) -> Value:
    values: list[Value] = []
    spread: list[Value] = []
    for element in node.elements:
        value = t.eval(element.value, scope)
        if type(element) is cst.Element:
            values.append(value)
        else:
            values += items(t, value, element)
            spread.append(value)
    if len(values) > MAX_ITEMS:
        t.escape(values)
        values = [UNKNOWN_ITEMS]
    if type(node) is cst.Set:
        return set_of(t, values)
    result = t.made(values) if type(node) is cst.List else tuple(values)
    return t.keep_lost(result, *spread) if spread else result


@handles(EXPRESSIONS, cst.Dict)
def _dict(t: Tracer, node: cst.Dict, scope: Environment) -> Value:
    result: dict[Value, Value] = t.made({})
    for element in node.elements:
        if isinstance(element, cst.DictElement):
            t.set_item(result, t.arg(element.key, scope), t.arg(element.value, scope), element)
        else:
            t.apply(t.attribute(result, "update", element), element, t.eval(element.value, scope))
    return result


@handles(EXPRESSIONS, cst.Attribute)
def _attribute(t: Tracer, node: cst.Attribute, scope: Environment) -> Value:
    return t.attribute(t.eval(node.value, scope), node.attr.value, node)


def index_of(t: Tracer, node: cst.Subscript, scope: Environment) -> Arg:
    """The index of a subscript. With several parts it is a tuple, and its node is the subscript."""
    parts: list[Value] = []
    for element in node.slice:
        part = element.slice
        if type(part) is cst.Slice:
            parts.append(slice(*[t.eval(x, scope) if x else None for x in (part.lower, part.upper, part.step)]))
        elif type(part) is cst.Index and part.star:
            parts += items(t, t.eval(part.value, scope), part)
        elif type(part) is cst.Index:
            parts.append(t.eval(part.value, scope))
    only, nodes = node.slice[0], [e.slice.value if type(e.slice) is cst.Index else e.slice for e in node.slice]
    if len(node.slice) > 1 or type(only.comma) is cst.Comma or getattr(only.slice, "star", None):
        index = Arg(tuple(parts), node, is_written=True)
        if len(parts) == len(nodes):
            index.parts = dict(enumerate(map(scope.operand, parts, nodes)))
        return index
    return scope.operand(parts[0], nodes[0])


@handles(EXPRESSIONS, cst.Subscript)
def _subscript(t: Tracer, node: cst.Subscript, scope: Environment) -> Value:
    owner, index = t.eval(node.value, scope), index_of(t, node, scope)
    t.here = node
    return t.subscript(owner, index, node)


@handles(EXPRESSIONS, cst.Call)
def _call(t: Tracer, node: cst.Call, scope: Environment) -> Value:
    t.callee = node.func
    callee = t.eval(node.func, scope)
    args = arguments(t, node, scope)
    t.here = node
    return t.call(callee, args)


def arguments(t: Tracer, node: cst.Call, scope: Environment) -> Args:
    args = Args(node, [])
    for argument in node.args:
        value = t.eval(argument.value, scope)
        if argument.keyword:
            args.keywords[argument.keyword.value] = scope.operand(value, argument.value)
        elif not argument.star:
            args.positional.append(scope.operand(value, argument.value))
        elif argument.star == "*":
            args.positional += scope.operand(value, argument.value).with_value(items(t, value, argument)).items()
        elif type(value) is dict:
            args.keywords.update(_keywords(value, scope.operand(value, argument.value)))
            args.open = args.open or any(type(key) is not str for key in value)
        else:
            t.escape(value)
            args.open = True
    return args


def _keywords(entries: dict[Value, Value], mapping: Arg) -> dict[str, Arg]:
    """The entries of `**mapping`, each with its own expression where the dict's literal is in sight."""
    parts = {key: part for key, part in (mapping.origin().parts or {}).items() if type(key) is str}
    return {
        key: parts[key] if key in parts and parts[key].value is value else Arg(value, mapping.node)
        for key, value in entries.items()
        if type(key) is str
    }


@handles(EXPRESSIONS, cst.BinaryOperation)
def _binary(t: Tracer, node: cst.BinaryOperation, scope: Environment) -> Value:
    left, right = t.arg(node.left, scope), t.arg(node.right, scope)
    t.here = node
    return binary(t, SIGNS[type(node.operator)], left, right, node)


@handles(EXPRESSIONS, cst.UnaryOperation)
def _unary(t: Tracer, node: cst.UnaryOperation, scope: Environment) -> Value:
    kind = type(node.operator)
    if kind is cst.Not:
        return conditions.negate(test(t, node.expression, scope))
    value = t.eval(node.expression, scope)
    if kind is cst.Plus:
        return value
    if type(value) in (Array, Ref, Native):
        name = "jnp.negative" if kind is cst.Minus else "jnp.invert"
        return call_library(t, name, Args(node, [scope.operand(value, node.expression)]), Spelling.OPERATOR)
    if not isinstance(value, (int, float, SymExpr)):
        return t.unknown(value)
    if kind is cst.Minus:
        return arithmetic(t, "-", 0, value)
    return ~value if type(value) is int else symbol("~", value)


@handles(EXPRESSIONS, cst.Comparison)
def _comparison(t: Tracer, node: cst.Comparison, scope: Environment) -> Value:
    left = t.arg(node.left, scope)
    earlier: list[Condition] = []
    for target in node.comparisons:
        right = t.arg(target.comparator, scope)
        result = compare(t, SIGNS[type(target.operator)], left, right, node)
        if target is node.comparisons[-1] and (not earlier or type(result) is Array):
            return result
        earlier.append(truth(t, result, node))
        left = right
    return conditions.all_of(earlier)


def test(t: Tracer, node: cst.BaseExpression, scope: Environment) -> Condition:
    """The truth of an expression. An `and` or `or` of open conditions stays one condition, so it costs one decision."""
    if type(node) is not cst.BooleanOperation:
        return _simplified(t, truth(t, t.eval(node, scope), node))
    is_or = type(node.operator) is cst.Or
    left = test(t, node.left, scope)
    if type(left) is SymExpr and left.may_be_traced and t.basis(left) is Basis.GUESS:
        left = t.decide(left, node)  # It may be all that keeps a tracer from the right side.
    if left is is_or:
        return left
    if isinstance(left, bool):
        return test(t, node.right, scope)
    try:
        with t.using(speculative=True):
            right = test(t, node.right, scope)
    except PathEnds:  # Only the left side keeps this from raising.
        t.require(left if is_or else conditions.negate(left))
        return is_or
    return _simplified(t, (conditions.any_of if is_or else conditions.all_of)((left, right)))


def _simplified(t: Tracer, condition: Condition) -> Condition:
    known = None if isinstance(condition, bool) else t.constraints.holds(condition)
    return condition if known is None else known


@handles(EXPRESSIONS, cst.BooleanOperation)
def _boolean(t: Tracer, node: cst.BooleanOperation, scope: Environment) -> Value:
    left = t.eval(node.left, scope)
    if t.decide(truth(t, left, node.left), node) == (type(node.operator) is cst.Or):
        return t.resolve(left)
    return t.eval(node.right, scope)


@handles(EXPRESSIONS, cst.NamedExpr)
def _walrus(t: Tracer, node: cst.NamedExpr, scope: Environment) -> Value:
    value = t.arg(node.value, scope)
    if isinstance(node.target, cst.Name):
        scope.names[node.target.value] = value
    return value.value


@handles(EXPRESSIONS, cst.Await)
def _await(t: Tracer, node: cst.Await, scope: Environment) -> Value:
    return t.unknown(t.eval(node.expression, scope))


@handles(EXPRESSIONS, cst.Yield)
def _yield(t: Tracer, node: cst.Yield, scope: Environment) -> Value:
    if isinstance(node.value, cst.From):
        yielded = items(t, t.eval(node.value.item, scope), node)
    else:
        yielded = [t.eval(node.value, scope) if node.value else None]
    if scope.on_yield and len(yielded) == 1:
        return scope.on_yield(yielded[0])
    t.apply(t.attribute(scope.yields, "extend", node), node, yielded)
    return t.fresh()
