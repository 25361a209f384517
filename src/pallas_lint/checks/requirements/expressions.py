"""Evaluating a requirement's expressions over the model's values. Each result keeps the node that it came from."""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from pallas_lint.checks.requirements import logic
from pallas_lint.checks.requirements.facts import FACTS
from pallas_lint.checks.requirements.logic import NotKnown, as_size, every, known, some
from pallas_lint.checks.requirements.subjects import Subject, member
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.traced import Ref
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Lib, Value, has_known_length, is_known_sequence
from pallas_lint.symbolic.algebra import MISSING, show
from pallas_lint.symbolic.symbols import Size, SymExpr
from pallas_lint.syntax.walk import quote

_ARITHMETIC: dict[type[ast.operator], Callable[[Size, Size], Size]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


@functools.cache
def parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


@functools.cache
def _constant(node: ast.expr) -> Value:
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    value: Value = ast.literal_eval(node) if all(isinstance(part, ast.Constant) for part in parts) else MISSING
    return value


@functools.cache
def parsed_message(says: str) -> ast.expr:
    return parsed(f'f"""{says} """')


class Bindings(NamedTuple):
    """A subject's names, and those that `each` or a generator has bound."""

    subject: Subject
    names: Mapping[str, Arg]

    def holds(self, node: ast.expr) -> bool:
        match node:
            case ast.BoolOp(op, values):
                return (some if type(op) is ast.Or else every)(self.holds, values)
            case ast.UnaryOp(ast.Not(), operand):
                return not self.holds(operand)
            case ast.Compare(left, ops, rights):
                steps = zip([left, *rights], ops, rights, strict=False)
                return every(lambda step: self._compare(*step), steps)
            case ast.Call(ast.Name("any" | "all" as name), [ast.GeneratorExp(test, [loop])]):
                each = self.each(loop.target, loop.iter)
                return (some if name == "any" else every)(lambda bindings: bindings.holds(test), each)
        return logic.truth(self.value(node), self.subject.trace.constraints)

    def each(self, target: ast.expr, sequence: ast.expr) -> Iterator[Bindings]:
        """The bindings for each item. One that stands for unknown items decides nothing."""
        given = self.arg(sequence)
        if not isinstance(target, ast.Name) or not isinstance(given.value, (tuple, list, dict)):
            raise NotKnown
        return (Bindings(self.subject, {**self.names, target.id: item}) for item in given.items())

    def value(self, node: ast.expr) -> Value:
        if (constant := _constant(node)) is not MISSING:
            return constant
        value: Value = self.subject.trace.constraints.expand(self.arg(node).value)
        return value

    def arg(self, node: ast.expr) -> Arg:
        match node:
            case ast.Name(name):
                return self.names.get(name) or self.subject.name(name)
            case ast.Constant(int() | float() | str() | None as constant):
                return Arg(constant, self.subject.node)
            case ast.Attribute(ast.Name("params" | "device" | "launch" as owner), name):
                return self.subject.field(owner, name)
            case ast.Attribute(owner, name):
                given = self.arg(owner)
                value = self.subject.trace.constraints.resolve(given.value)
                if found := member(value, name, self.subject.jax):
                    return found
                return Arg(known(FACTS.get(name))(value, self.subject.trace), given.node)
            case ast.Subscript(owner, index) if not isinstance(index, ast.Slice):
                given, position = self.arg(owner), self.value(index)
                if is_known_sequence(given.value) and type(position) is int:
                    items = given.items()
                    return known(items[position] if -len(items) <= position < len(items) else None)
                raise NotKnown
            case ast.Tuple(parts):
                items = list(map(self.arg, parts))
                found = Arg(tuple(item.value for item in items), self.subject.node)
                found.parts = dict(enumerate(items))
                return found
            case ast.IfExp(test, body, otherwise):
                return self.arg(body if self.holds(test) else otherwise)
            case ast.Call(ast.Name("items"), [argument]):
                given = self.arg(argument)
                if isinstance(given.value, (tuple, list)):
                    return given
                FACTS["type"](given.value, self.subject.trace)  # What is not known may be a tuple.
                return Arg(() if given.value is None else (given.value,), given.node)
        return Arg(self._computed(node), self.subject.node)

    def _computed(self, node: ast.expr) -> Value:
        match node:
            case ast.UnaryOp(ast.USub(), operand):
                return -as_size(self.value(operand))
            case ast.BinOp(left, op, right):
                a, b = as_size(self.value(left)), as_size(self.value(right))
                return _ARITHMETIC[type(op)](a, known(None if b == 0 and type(op) in (ast.FloorDiv, ast.Mod) else b))
            case ast.Subscript(owner, ast.Slice(lower, upper)):
                whole, bounds = self.value(owner), (ast.literal_eval(end) if end else None for end in (lower, upper))
                return known(whole if type(whole) is str or is_known_sequence(whole) else None)[slice(*bounds)]
            case ast.Call(ast.Name("len"), [argument]):
                whole = self.value(argument)
                return len(known(whole if has_known_length(whole) else None))
            case ast.Call(ast.Name("count"), [sequence, item]):
                whole, wanted = self.value(sequence), self.value(item)
                return sum(each is wanted for each in known(whole if is_known_sequence(whole) else None))
            case ast.BoolOp() | ast.Compare() | ast.UnaryOp(ast.Not()):
                return self.holds(node)
        raise SyntaxError(f"a requirement cannot use `{ast.unparse(node)}`")

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> bool:
        constraints = self.subject.trace.constraints
        is_negated = type(op) in (ast.NotEq, ast.IsNot, ast.NotIn, ast.GtE, ast.LtE)
        match left, op, right:
            case ast.BinOp(size, ast.Mod(), divisor), ast.Eq() | ast.NotEq(), ast.Constant(0):
                step = as_size(self.value(divisor))
                return known(constraints.divides(known(step or None), as_size(self.value(size)))) != is_negated
        a, b = self.value(left), self.value(right)
        if type(op) in (ast.In, ast.NotIn):
            options = known(b if isinstance(b, (tuple, list, dict)) else None)
            return some(lambda option: logic.equal(a, option, constraints), options) != is_negated
        if type(op) in (ast.Is, ast.IsNot) and type(a) is int:
            return is_negated  # 1 is not True.
        if type(op) in (ast.Eq, ast.NotEq, ast.Is, ast.IsNot):
            return logic.equal(a, b, constraints) != is_negated
        a, b = (b, a) if type(op) in (ast.Gt, ast.LtE) else (a, b)
        return known(constraints.less(as_size(a), as_size(b))) != is_negated

    def text(self, says: str) -> str:
        """A message, which is an f-string. `{x}` gives a value, and `{x!r}` the user's code for it."""
        message = parsed_message(says)
        assert isinstance(message, ast.JoinedStr)
        text = "".join(map(self._part, message.values)).rstrip()
        return text[:1].upper() + text[1:]

    def _part(self, part: ast.expr) -> str:
        if not isinstance(part, ast.FormattedValue):
            return str(self.value(part))
        try:
            if part.conversion != ord("r"):
                return _shown(self.value(part.value))
            given = self.arg(part.value)
        except NotKnown:
            return "?"
        otherwise = f"`{given.value.name}`" if type(given.value) is Ref else "this value"
        return quote(given.node, otherwise) if given.is_written else otherwise


def _shown(value: Value) -> str:
    if isinstance(value, (DType, Lib)):
        return value.name
    if type(value) is str:
        return value[:40].replace(";", ",")
    return "..." if value is UNKNOWN_ITEMS else f"`{show(value)}`" if type(value) is SymExpr else show(value)
