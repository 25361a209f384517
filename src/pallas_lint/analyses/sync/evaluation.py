"""The values of a skeleton's terms: plain integers where the registers hold such, else symbols."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from pallas_lint.analyses.boxes import SOME, WHOLE, Box, Interval
from pallas_lint.analyses.sync.assumptions import UNLIMITED, Assumptions, unknown
from pallas_lint.analyses.sync.skeleton import BufferView, Operator, Term
from pallas_lint.symbolic import conditions, symbols
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.symbols import Size

MAX_SHIFT = 64


class Margin(NamedTuple):
    """A turn of a loop goes the same way as long as this value stays within the limits."""

    value: int
    low: float
    high: float


def _bitwise(function: Callable[[int, int], int]) -> Callable[[Size, Size], Size]:
    def apply(a: Size, b: Size) -> Size:
        if isinstance(a, int) and isinstance(b, int) and ("shift" not in function.__name__ or 0 <= b < MAX_SHIFT):
            return function(a, b)
        is_masked = function is operator.and_ and isinstance(b, int) and b >= 0
        return unknown((function.__name__, a, b), (0, b) if is_masked and isinstance(b, int) else UNLIMITED)

    return apply


_FUNCTIONS: dict[Operator, Callable[..., Size]] = {
    Operator.PRODUCT: lambda *factors: symbols.product(factors),
    Operator.QUOTIENT: symbols.floordiv,
    Operator.REMAINDER: symbols.mod,
    Operator.MIN: functools.partial(symbols.extreme, "min"),
    Operator.MAX: functools.partial(symbols.extreme, "max"),
    Operator.IS_ZERO: lambda a: conditions.equal(a, 0),
    Operator.IS_NEGATIVE: lambda a: conditions.less(a, 0),
    Operator.NOT: lambda a: conditions.negate(as_condition(a)),
    Operator.AND: lambda *parts: conditions.all_of(map(as_condition, parts)),
    Operator.WHERE: lambda test, a, b: a if a == b else conditions.choose(as_condition(test), a, b),
    Operator.BIT_AND: _bitwise(operator.and_),
    Operator.BIT_OR: _bitwise(operator.or_),
    Operator.BIT_XOR: _bitwise(operator.xor),
    Operator.SHIFT_LEFT: _bitwise(operator.lshift),
    Operator.SHIFT_RIGHT: _bitwise(operator.rshift),
}
_LINEAR = (Operator.CONSTANT, Operator.REGISTER, Operator.UNKNOWN, Operator.LINEAR, Operator.NOT, Operator.AND)


def _nothing(registers: Sequence[Size]) -> None:
    return None


def _getter(inputs: Sequence[int]) -> Callable[[Sequence[Size]], Hashable]:
    return operator.itemgetter(*inputs) if inputs else _nothing


def _sign(value: int) -> Margin:
    return Margin(value, *((-math.inf, -1) if value < 0 else (1, math.inf) if value else (0, 0)))


class Evaluator:
    """Each term is worked out once for each content of the registers that it depends on."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self._keys = [_getter(term.inputs) for term in terms]
        self._memos: list[dict[Hashable, Size]] = [{} for _ in terms]
        self._boxes: dict[
            BufferView, tuple[Callable[[Sequence[Size]], Hashable], dict[Hashable, tuple[Box, bool]]]
        ] = {}
        self._inside: dict[int, list[int]] = {}

    def pin(self, term: int, value: int) -> None:
        """Give a term without registers this value."""
        for memo, each in zip(self._memos[term + 1 :], self.terms[term + 1 :], strict=True):
            if each.operator is not Operator.UNKNOWN or each.operands:
                memo.clear()
        self._memos[term][None] = value

    def value(self, term: int, registers: Sequence[Size]) -> Size:
        key, memo = self._keys[term](registers), self._memos[term]
        found = memo.get(key)
        if found is None:
            found = memo[key] = self._compute(self.terms[term], registers)
        return found

    def _compute(self, term: Term, registers: Sequence[Size]) -> Size:
        kind, data = term.operator, term.data
        if kind is Operator.REGISTER:
            return registers[int(data[0])]
        values = [self.value(operand, registers) for operand in term.operands]
        if kind is Operator.UNKNOWN:
            return unknown((data[0], *values), (data[1], data[2]), term.is_traced)
        if kind is not Operator.LINEAR and kind is not Operator.CONSTANT:
            return _FUNCTIONS[kind](*values)
        total: Size = int(data[0])
        for factor, value in zip(data[1:], values, strict=True):
            total = total + value * int(factor)
        return total

    def box(self, view: BufferView, registers: Sequence[Size], assumptions: Assumptions) -> Box:
        if view not in self._boxes:
            terms = [term for span in view.spans for term in span or () if term is not None]
            self._boxes[view] = _getter(sorted({each for term in terms for each in self.terms[term].inputs})), {}
        key, memo = self._boxes[view]
        box, is_known = memo.get(key(registers)) or memo.setdefault(key(registers), self._box(view, registers))
        if is_known:
            return box
        resolved = (run._replace(start=assumptions.resolve(run.start)) if run.start else run for run in box.intervals)
        return Box(tuple(resolved), box.is_partial)

    def _box(self, view: BufferView, registers: Sequence[Size]) -> tuple[Box, bool]:
        intervals = []
        for span in view.spans:
            start, size = (None if term is None else self.value(term, registers) for term in span or (None, None))
            intervals.append(WHOLE if span is None else SOME if start is None else Interval(start, size, None))
        return Box(tuple(intervals), view.is_partial), all(type(run.start) is not symbols.SymExpr for run in intervals)

    def inside(self, term: int) -> list[int]:
        """The term and those in it, but for the operands of unknown functions."""
        if term not in self._inside:
            found, stack = {term}, [term]
            while stack:
                each = self.terms[stack.pop()]
                if each.operator is not Operator.UNKNOWN:
                    stack += set(each.operands) - found
                    found.update(each.operands)
            self._inside[term] = sorted(found)
        return self._inside[term]

    def margins(self, term: int, registers: Sequence[Size]) -> list[Margin]:
        """How far the values in a term may move before it stops being linear in the registers."""
        found: list[Margin] = []
        for number in self.inside(term):
            each = self.terms[number]
            if each.operator in _LINEAR or not each.inputs:
                continue
            values = [self.value(operand, registers) for operand in each.operands]
            first, last = values[0], values[-1]
            fixed: Sequence[Size] = values
            if each.operator in (Operator.QUOTIENT, Operator.REMAINDER):
                fixed = [last]
                if isinstance(first, int) and isinstance(last, int) and last > 0:
                    found.append(Margin(first % last, 0, last - 1))
            elif each.operator is Operator.PRODUCT:
                fixed = values[:-1]
            elif each.operator < Operator.BIT_AND:
                fixed = ()
                if isinstance(test := first - last if each.operator in (Operator.MIN, Operator.MAX) else first, int):
                    found.append(_sign(test))
            found += [Margin(value, value, value) for value in fixed if isinstance(value, int)]
        return found
