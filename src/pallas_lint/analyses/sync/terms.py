"""The table of a skeleton's terms."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from pallas_lint.analyses.sync.assumptions import UNLIMITED, Range
from pallas_lint.analyses.sync.skeleton import THREAD, Operator, Term


class TermTable:
    """Gives each term a number. Equal terms get the same one, and a term's operands have lower ones."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.limits: dict[int, Range] = {}
        self.registers = THREAD + 1
        self._numbers: dict[Hashable, int] = {}
        self._unknowns: dict[Hashable, int] = {}

    def make(self, operator: Operator, *operands: int, data: tuple[float, ...] = (), is_traced: bool = False) -> int:
        key = operator, operands, data
        if key not in self._numbers:
            parts = [self.terms[operand] for operand in operands]
            inputs = {int(data[0])} if operator is Operator.REGISTER else {r for part in parts for r in part.inputs}
            is_traced = is_traced or any(part.is_traced for part in parts)
            self._numbers[key] = len(self.terms)
            self.terms.append(Term(operator, operands, data, tuple(sorted(inputs)), is_traced))
        return self._numbers[key]

    def constant(self, value: int) -> int:
        return self.make(Operator.CONSTANT, data=(int(value),))

    def number(self, term: int) -> int | None:
        """The value of a term that is a constant."""
        return int(self.terms[term].data[0]) if self.terms[term].operator is Operator.CONSTANT else None

    def new_register(self) -> int:
        self.registers += 1
        return self.registers - 1

    def register(self, number: int) -> int:
        return self.make(Operator.REGISTER, data=(number,))

    def unknown(self, name: Hashable, operands: Iterable[int], is_traced: bool, limits: Range = UNLIMITED) -> int:
        """An unknown function, which is the same one for the same name."""
        number = self._unknowns.setdefault(name, len(self._unknowns))
        return self.make(Operator.UNKNOWN, *operands, data=(number, *limits), is_traced=is_traced)

    def linear(self, constant: int, *parts: tuple[int, int]) -> int:
        """The constant, plus each term times its factor."""
        if not constant and len(parts) == 1 and parts[0][1] == 1:
            return parts[0][0]
        return self.make(Operator.LINEAR, *(term for term, _ in parts), data=(constant, *(n for _, n in parts)))

    def product(self, *factors: int) -> int:
        numbers = [self.number(factor) for factor in factors]
        scale = math.prod(number for number in numbers if number is not None)
        # One that varies comes last, since all others must stay as they are for a loop to be shortened.
        others = sorted(
            (f for f, n in zip(factors, numbers, strict=True) if n is None), key=lambda f: self.terms[f].inputs
        )
        if not others:
            return self.constant(scale)
        return self.linear(0, (others[0] if len(others) == 1 else self.make(Operator.PRODUCT, *others), scale))

    def less(self, a: int, b: int) -> int:
        return self.make(Operator.IS_NEGATIVE, self.linear(0, (a, 1), (b, -1)))

    def differ(self, a: int, b: int) -> int:
        return self.make(Operator.NOT, self.make(Operator.IS_ZERO, self.linear(0, (a, 1), (b, -1))))

    def limit(self, term: int, low: float, high: float = math.inf) -> None:
        """Note the range of a size that is fixed when the kernel is traced."""
        own = self.terms[term]
        if not (own.inputs or own.is_traced or own.operator is Operator.CONSTANT or (low, high) == UNLIMITED):
            least, most = self.limits.get(term, UNLIMITED)
            self.limits[term] = max(low, least), min(high, most)
