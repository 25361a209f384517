"""What one path has assumed of the unknown values: a range for each, and the outcomes of other tests."""

from __future__ import annotations

import functools
import math
from typing import TypeAlias

from pallas_lint.symbolic.conditions import Condition, as_condition
from pallas_lint.symbolic.symbols import Atom, Size, SymExpr, of, polynomial, symbol

Range: TypeAlias = tuple[float, float]

UNLIMITED: Range = (-math.inf, math.inf)
MAX_ANCESTORS = 12
MAX_DEPTH = 8  # Of the atoms inside atoms that are looked at.


def unknown(name: object, limits: Range = UNLIMITED, is_traced: bool = True) -> SymExpr:
    return symbol("unknown", name, *limits, kind="int", may_be_traced=is_traced)


@functools.lru_cache(maxsize=1024)
def _split(value: SymExpr) -> tuple[SymExpr, int, int]:
    """The value as `core * scale + constant`, so that `n - 1` and `8 - 4 * n` are assumptions about the same `n`."""
    if value.atom:
        return value, 1, 0
    terms = {monomial: factor for monomial, factor in value.terms.items() if monomial}
    scale = math.gcd(*terms.values()) * (1 if terms[min(terms, key=hash)] > 0 else -1)
    core = polynomial({monomial: factor // scale for monomial, factor in terms.items()})
    assert type(core) is SymExpr
    return core, scale, value.constant


@functools.lru_cache(maxsize=1024)
def _monomials(core: SymExpr) -> list[tuple[int, SymExpr, list[SymExpr]]]:
    return [(factor, of(atoms[0]), list(map(of, atoms[1:]))) for atoms, factor in core.terms.items()]


def _times(a: Range, b: Range) -> Range:
    corners = [x * y if x and y else 0 for x in a for y in b]
    return min(corners), max(corners)


def _floor(x: float, divisor: int) -> float:
    return x if math.isinf(x) else x // divisor


class Assumptions:
    """Never changed once it is shared: assuming something gives new assumptions, or None if that cannot be."""

    __slots__ = ("_changed", "_memo", "_parent", "_ranges", "_truths")

    def __init__(self, ranges: dict[SymExpr, Range] | None = None, truths: dict[SymExpr, bool] | None = None) -> None:
        self._ranges = ranges or {}
        self._truths = truths or {}
        self._memo: dict[SymExpr, Range] = {}
        self._parent: Assumptions | None = None  # Its bounds hold here too,
        self._changed = 0  # for the values that have no bit of this mask.

    def _child(self, ranges: dict[SymExpr, Range], truths: dict[SymExpr, bool], changed: int = 0) -> Assumptions:
        child = Assumptions(ranges, truths)
        child._parent, child._changed = self, changed
        return child

    def _inherited(self, value: SymExpr) -> Range | None:
        assumptions, mask = self, value.mask
        for _ in range(MAX_ANCESTORS):
            if assumptions._parent is None or assumptions._changed & mask:
                break
            assumptions = assumptions._parent
            if found := assumptions._memo.get(value):
                return found
        return None

    def bounds(self, value: Size, depth: int = MAX_DEPTH) -> Range:
        if isinstance(value, int):
            return value, value
        found = self._memo.get(value)
        if found is None:
            found = self._memo[value] = self._inherited(value) or self._bounds(value, depth)
        return found

    def _bounds(self, value: SymExpr, depth: int) -> Range:
        core, scale, constant = (value, 1, 0) if value.atom else _split(value)
        if scale == 1 and not constant:
            return self._of_core(value, depth)
        low, high = self.bounds(core, depth)
        low, high = low * scale + constant, high * scale + constant
        return (low, high) if scale > 0 else (high, low)

    def _of_core(self, core: SymExpr, depth: int) -> Range:
        least, most = self._ranges.get(core, UNLIMITED)
        if least == most or not depth:
            return least, most
        if core.atom:
            low, high = self._of_atom(core.atom, depth - 1)
        else:
            low = high = 0
            for factor, first, others in _monomials(core):
                part = self.bounds(first, depth)
                for other in others:
                    part = _times(part, self.bounds(other, depth))
                low, high = low + part[factor < 0] * factor, high + part[factor > 0] * factor
        return max(low, least), min(high, most)

    def _of_atom(self, atom: Atom, depth: int) -> Range:
        op, args = atom.op, atom.args
        if op == "unknown":
            return args[1], args[2]
        if atom.kind == "bool":
            verdict = self.holds(of(atom), depth)
            return (0, 1) if verdict is None else (verdict, verdict)
        if op == "where":
            verdict = self.holds(args[0], depth)
            ways = [self.bounds(each, depth) for each in (args[1:] if verdict is None else [args[2 - verdict]])]
            return min(low for low, _ in ways), max(high for _, high in ways)
        if op not in ("min", "max", "//", "%"):
            return UNLIMITED
        (low, high), (least, most) = self.bounds(args[0], depth), self.bounds(args[1], depth)
        if op in ("min", "max"):
            return (min(low, least), min(high, most)) if op == "min" else (max(low, least), max(high, most))
        if least != most or least < 1:  # A divisor is positive.
            return (0, most - 1) if op == "%" else (0 if low >= 0 else -math.inf, max(high, 0))
        first, last = _floor(low, int(least)), _floor(high, int(least))
        if op == "//":
            return first, last
        return (low % least, high % least) if first == last and not math.isinf(first) else (0, least - 1)

    def resolve(self, value: Size) -> Size:
        """The value as a number, if the assumptions fix it."""
        if isinstance(value, int):
            return value
        low, high = self.bounds(value)
        return int(low) if low == high else value

    def less(self, a: Size, b: Size) -> bool | None:
        low, high = self.bounds(a - b)
        return True if high < 0 else False if low >= 0 else None

    def holds(self, condition: Size, depth: int = MAX_DEPTH) -> bool | None:
        if isinstance(condition, int):
            return bool(condition)
        if condition.kind != "bool" or condition.atom is None:
            return self.holds(as_condition(condition), depth)
        op, args = condition.op, condition.atom.args
        if (known := self._truths.get(condition)) is not None or not depth:
            return known
        if op in ("not", "and"):
            verdicts = [self.holds(part, depth - 1) for part in args]
            together = False if False in verdicts else None if None in verdicts else True
            return together if op == "and" or together is None else not together
        if op not in ("<0", "==0"):
            return None
        low, high = self.bounds(args[0], depth)
        if op == "<0":
            return True if high < 0 else False if low >= 0 else None
        _, scale, constant = _split(args[0])
        return False if high < 0 or low > 0 or constant % scale else True if low == high else None

    def outcomes(self, condition: Condition) -> list[tuple[Assumptions, bool]]:
        """The ways in which a test can go, each with what is known then."""
        if (verdict := self.holds(condition)) is not None:
            return [(self, verdict)]
        assert type(condition) is SymExpr and condition.atom is not None
        op, args = condition.op, condition.atom.args
        if op == "not":
            return [(assumptions, not outcome) for assumptions, outcome in self.outcomes(args[0])]
        if op == "and":
            found = [(self, True)]
            for part in args:
                found = [
                    way
                    for assumptions, holds in found
                    for way in (assumptions.outcomes(part) if holds else [(assumptions, False)])
                ]
            return found
        ways = [(self._assuming(condition, outcome), outcome) for outcome in (True, False)]
        return [(assumptions, outcome) for assumptions, outcome in ways if assumptions is not None]

    def _assuming(self, condition: SymExpr, outcome: bool) -> Assumptions | None:
        subject: Size = condition.atom.args[0] if condition.atom else 0
        if condition.op == "<0":
            return self.narrowed(subject, *((-math.inf, -1) if outcome else (0, math.inf)))
        if condition.op == "==0":
            low, high = self.bounds(subject)
            if outcome or 0 in (low, high):
                return self.narrowed(subject, *((0, 0) if outcome else (1, high) if low == 0 else (low, -1)))
        return self._child(
            self._ranges, {**self._truths, condition: outcome}, condition.atom.bit if condition.atom else -1
        )

    def narrowed(self, value: Size, low: float, high: float) -> Assumptions | None:
        """These assumptions, and that the value lies in this range."""
        assumptions = self._child(dict(self._ranges), self._truths)
        return assumptions if assumptions._narrow(value, low, high, MAX_DEPTH) else None

    def _narrow(self, value: Size, low: float, high: float, depth: int) -> bool:
        if isinstance(value, int):
            return low <= value <= high
        core, scale, constant = _split(value)
        low, high = (low - constant, high - constant) if scale > 0 else (constant - high, constant - low)
        least, most = self.bounds(core)
        low, high = max(-_floor(-low, abs(scale)), least), min(_floor(high, abs(scale)), most)
        if low > high or (low, high) == (least, most):
            return low <= high
        self._ranges[core] = low, high
        self._memo = {}
        self._changed |= core.atom.bit if core.atom else max(core.terms, key=hash)[0].bit
        if core.atom is None or not depth:
            return True
        op, args = core.op, core.atom.args
        if op == "//" and type(divisor := args[1]) is int and divisor > 0:
            return self._narrow(args[0], low * divisor, (high + 1) * divisor - 1, depth - 1)
        for part, other in (args, args[::-1]) if op in ("min", "max") else ():
            least, most = self.bounds(other)
            limits = (
                (low, high if least > high else math.inf) if op == "min" else (low if most < low else -math.inf, high)
            )
            if not self._narrow(part, *limits, depth - 1):
                return False
        return True

    def joined(self, other: Assumptions) -> Assumptions:
        """What holds on both of two paths."""
        if other is self:
            return self
        pairs = ((core, own, other._ranges.get(core)) for core, own in self._ranges.items())
        ranges = {
            core: own if own is theirs else hull
            for core, own, theirs in pairs
            if theirs and (own is theirs or (hull := (min(own[0], theirs[0]), max(own[1], theirs[1]))) != UNLIMITED)
        }
        truths = {test: own for test, own in self._truths.items() if other._truths.get(test) is own}
        parent = self._parent
        if parent is not None and parent._ranges == ranges and parent._truths == truths:
            return parent
        return Assumptions(ranges, truths)
