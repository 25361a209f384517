"""What is known on one path: from branches taken, asserts passed and guards that did not raise."""

from __future__ import annotations

import copy
import math
import operator
from collections.abc import Iterable
from typing import Any

from pallas_lint.symbolic.algebra import MISSING, atoms, rewrite
from pallas_lint.symbolic.conditions import Condition, equal, less, negate, same
from pallas_lint.symbolic.symbols import Atom, Monomial, Size, SymExpr, item, length, mod, of

MAX_RANK = 16

_UNBOUNDED = (-math.inf, math.inf)


def all_hold(verdicts: Iterable[bool | None]) -> bool | None:
    """`all` for verdicts, of which None is "not known"."""
    result: bool | None = True
    for verdict in verdicts:
        if verdict is False:
            return False
        result = result and verdict
    return result


def _conjuncts(condition: SymExpr) -> set[SymExpr]:
    """The condition and all that it joins with `and`, however nested."""
    parts = condition.atom.args if condition.atom and condition.op == "and" else ()
    return {condition}.union(*map(_conjuncts, parts))


class Constraints:
    def __init__(self) -> None:
        self.values: dict[Atom, Any] = {}
        self.present: set[SymExpr] = set()  # Known not to be None.
        self.arrays: set[SymExpr] = set()  # Asked for a shape or dtype, so no tuple or dict.
        self.declared: set[SymExpr] = set()  # Annotated as JAX's arrays.
        self.sizes: set[Size] = set()  # Put into a shape, so nothing but a number may take their place.
        self.indexed: set[SymExpr] = set()  # Sequences that are not empty.
        self.vetted: set[Size] = set()  # Divisors in checks that the model could not follow.
        self.single_steps: set[Atom] = set()  # Axes that walk through an array which has just one block.
        self.words: dict[str, bool] = {}  # Strings that some unknown value was found equal or unequal to.
        self.answers: dict[object, Any] = {}  # What analyses have worked out from the final facts.
        self._bounds: dict[Size, tuple[float, float]] = {}
        self._bounded = 0  # The mask of the sizes in `_bounds`.
        self._not_all: list[tuple[SymExpr, ...]] = []
        self._mask = 0
        self._measured: set[SymExpr] = set()  # The sequences whose length something is known of.
        self._memo: dict[SymExpr, Any] = {}

    def copy(self) -> Constraints:
        twin = Constraints()
        twin.restore(self)
        return twin

    def restore(self, earlier: Constraints) -> None:
        """Know just what that copy knows."""
        vars(self).update({name: copy.copy(part) for name, part in vars(earlier).items()})

    def _lookup(self, atom: Atom) -> Any:
        found = self.values.get(atom, MISSING)
        if found is MISSING and atom.op == "[]" and type(index := atom.args[1]) is int and index < 0:
            rank = self.rank(atom.args[0])
            if rank is not None and rank + index >= 0:
                return item(atom.args[0], rank + index)
        return found

    def resolve(self, value: Any) -> Any:
        """The value, or tuple of values, with all that is known put in."""
        if type(value) is SymExpr:
            return rewrite(value, self._lookup, self._memo, self._mask) if value.mask & self._mask else value
        if type(value) is tuple:
            for part in value:
                if type(part) is SymExpr and part.mask & self._mask:
                    parts = tuple([self.resolve(part) if type(part) is SymExpr else part for part in value])
                    return value if all(map(operator.is_, parts, value)) else parts
        return value

    def rank(self, sequence: SymExpr) -> int | None:
        """The length of an unknown sequence, if a guard or an unpacking showed it."""
        found = self.resolve(length(sequence)) if sequence in self._measured else None
        return found if isinstance(found, int) and 0 <= found <= MAX_RANK else None

    def expand(self, sequence: Any) -> Any:
        """An unknown sequence of known length as a tuple of its items; anything else as it is."""
        sequence = self.resolve(sequence)
        if type(sequence) is not SymExpr or (rank := self.rank(sequence)) is None:
            return sequence
        return tuple([self.resolve(item(sequence, index)) for index in range(rank)])

    def bounds(self, size: Size) -> tuple[float, float]:
        """Limits that the size stays within. They need not be reached."""
        if isinstance(size, int):
            return size, size
        constant = size.constant
        low, high = self._bounds.get(size - constant, _UNBOUNDED) if size.mask & self._bounded else _UNBOUNDED
        terms = size.terms
        low = max(low, _least(terms))
        for monomial, factor in terms.items() if len(terms) - bool(constant) == 1 else ():
            if len(monomial) == factor == 1 and (op := monomial[0].op) in ("min", "max"):
                for limit in (arg for arg in monomial[0].args if type(arg) is int):
                    low, high = (low, min(high, limit)) if op == "min" else (max(low, limit), high)
        return low + constant, high + constant

    def holds(self, condition: Condition) -> bool | None:
        """Whether the condition is true, or None if it may be either."""
        return self._holds(self.resolve(condition))

    def _holds(self, resolved: Any) -> bool | None:
        if type(resolved) is not SymExpr:
            return bool(resolved)
        args = resolved.atom.args if resolved.atom else ()
        match resolved.op:
            case "not":
                inner = self._holds(args[0])
                return None if inner is None else not inner
            case "and":
                if self._not_all and any(map(_conjuncts(resolved).issuperset, self._not_all)):
                    return False
                return all_hold(map(self._holds, args))
            case "<0":
                low, high = self.bounds(args[0])
                return True if high < 0 else False if low >= 0 else None
            case "==0":
                low, high = self.bounds(args[0])
                return False if high < 0 or low > 0 else True if low == high == 0 else None
            case "is" if args[1] is None and args[0] in self.present:
                return False
        return None

    def assume(self, condition: Condition, outcome: bool = True) -> None:
        condition = self.resolve(condition)
        self._assume(condition, outcome)
        mask = condition.mask if isinstance(condition, SymExpr) else 0
        for parts in [parts for parts in self._not_all if any(part.mask & mask for part in parts)]:
            undecided = [part for part in parts if self.holds(part) is not True]
            if len(undecided) == 1 and parts in self._not_all:
                self._not_all.remove(parts)
                self.assume(undecided[0], False)

    def _assume(self, condition: Any, outcome: bool) -> None:
        if not isinstance(condition, SymExpr) or condition.atom is None:
            return
        op, args = condition.op, condition.atom.args
        if op == "not":
            return self._assume(args[0], not outcome)
        self._learn(condition.atom, outcome)
        if op == "and" and outcome:
            for part in args:
                self._assume(self.resolve(part), True)
        elif op == "and":
            self._not_all.append(args)
        elif op == "<0":
            core, edge = args[0] - args[0].constant, -args[0].constant
            low, high = self._bounds.get(core, _UNBOUNDED)
            self._bounded |= args[0].mask
            self._bounds[core] = (low, min(high, edge - 1)) if outcome else (max(low, edge), high)
        elif op == "==0" and outcome:
            self._solve(args[0])
            if self.resolve(args[0]) != 0:  # As for `a * b == 1`.
                for side in (args[0] - 1, -args[0] - 1):
                    self._assume(less(side, 0), True)
        elif op == "truth" and outcome:
            self.present.add(args[0])
        elif op == "is":
            if type(args[1]) is str:
                self.words[args[1]] = outcome or self.words.get(args[1], False)
            if outcome and args[0].atom and args[0] not in self.sizes and args[0].atom not in atoms(args[1]):
                self._learn(args[0].atom, args[1])

    def define(self, name: SymExpr, size: Size) -> None:
        """Learn that a single unknown value is this size, unless something is known of it already."""
        if name.atom and self.resolve(name) is name and name.atom not in atoms(self.resolve(size)):
            self._learn(name.atom, size)

    def _learn(self, atom: Atom, value: Any) -> None:
        self.values[atom] = value
        self._mask |= atom.bit
        self._memo = {}
        if atom.op == "len":
            self._measured.add(atom.args[0])

    def _solve(self, zero: SymExpr) -> None:
        """Learn one atom's value from `zero == 0`: a dimension if there is one, as sizes are told by other names."""
        lone = [m[0] for m, factor in zero.terms.items() if len(m) == 1 and abs(factor) == 1]
        for atom in sorted(lone, key=lambda atom: (atom.op in ("//", "%"), atom.kind != "size", atom.key)):
            sign = zero.terms[(atom,)]
            rest = (zero - of(atom) * sign) * -sign
            if atom not in atoms(rest):
                return self._learn(atom, rest)

    def equal(self, a: Size, b: Size) -> bool | None:
        return a == b or self.holds(equal(self.resolve(a), self.resolve(b)))

    def differ(self, a: tuple[Size, ...], b: tuple[Size, ...]) -> bool:
        """Whether two shapes surely differ, in rank or in a size that both give as a number."""
        pairs = zip(self.resolve(a), self.resolve(b), strict=False)
        return len(a) != len(b) or any(type(x) is type(y) is int and x != y for x, y in pairs)

    def less(self, a: Size, b: Size) -> bool | None:
        return self.holds(less(self.resolve(a), self.resolve(b)))

    def is_none(self, value: SymExpr) -> bool | None:
        return self.holds(same(value, None))

    def divides(self, divisor: Size, size: Size) -> bool | None:
        """Whether `size` is a multiple of `divisor`, or None if it may be either."""
        divisor, size = self.resolve(divisor), self.resolve(size)
        if not isinstance(divisor, int | SymExpr) or not isinstance(size, int | SymExpr):
            return None
        verdict = self.equal(mod(size, divisor), 0)
        if verdict is not None:
            return verdict
        if self.holds(negate(equal(size // divisor * divisor, size))) is False:
            return True
        if mod(_without_remainders(size, divisor), divisor) == 0:  # Padding, as in `n + -n % b`.
            return True
        multiples = (a.args[0] for a, v in self.values.items() if a.op == "%" and v == 0 and a.args[1] == divisor)
        if any(mod(_without_remainders(each, divisor) + size, divisor) == 0 for each in multiples):
            return True  # No padding is needed, as when `-n % b` is 0.
        if any(_each_is_multiple(parts, size, divisor) for parts in self._not_all):
            return True
        if any(a.op == "==0" and v is True and _is_congruent(size, a.args[0], divisor) for a, v in self.values.items()):
            return True  # As when `cdiv(n, b) * b - n` is 0.
        exact = (self.resolve(a.args) for a, v in self.values.items() if a.op == "%" and v == 0)
        larger = (multiple for dividend, multiple in exact if dividend == size and isinstance(multiple, int | SymExpr))
        return True if any(mod(multiple, divisor) == 0 for multiple in larger) else None


def _each_is_multiple(parts: tuple[SymExpr, ...], size: Size, divisor: Size) -> bool:
    """Whether these conditions, of which one is false, leave the size only multiples, as `n in (128, 256)` does."""
    for part in map(negate, parts):
        zero = part.atom.args[0] if isinstance(part, SymExpr) and part.atom and part.op == "==0" else None
        if zero is None or not _is_congruent(size, zero, divisor):
            return False
    return True


def _is_congruent(size: Size, zero: Size, divisor: Size) -> bool:
    """Whether the size is a multiple of the divisor if `zero` is 0."""
    if isinstance(size, SymExpr) and isinstance(zero, SymExpr) and not size.mask & zero.mask:
        return False  # It cancels no part of the size.
    return 0 in (mod(size - zero, divisor), mod(size + zero, divisor))


def _without_remainders(size: Size, divisor: Size) -> Any:
    """A size that leaves the same remainder, with each `a % divisor` in it written as `a`."""
    return rewrite(size, lambda a: a.args[0] if a.op == "%" and a.args[1] == divisor else MISSING)


def _least(terms: dict[Monomial, int]) -> float:
    """A lower limit for the terms without their constant. A dimension is at least 1."""
    least = 0
    for monomial, factor in terms.items():
        others = [atom for atom in monomial if atom.kind != "size"]
        if monomial and (factor < 0 or any(atom.op not in ("len", "%", "axis") for atom in others)):
            return -math.inf
        least += factor if monomial and not others else 0
    return least
