"""The algebra of unknown integers gives what plain integers give."""

import operator
import random

import pytest

from pallas_lint.symbolic import conditions, symbols
from pallas_lint.symbolic.algebra import substitute
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import symbol

NAMES = {name: symbol("name", name, kind="size" if name in "mn" else "int") for name in "ijmn"}
OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (lambda a, b: symbols.extreme("min", a, b), min),
    (lambda a, b: symbols.extreme("max", a, b), max),
]
DIVISIONS = [
    (symbols.floordiv, operator.floordiv),
    (symbols.mod, operator.mod),
    (symbols.cdiv, lambda a, b: -(-a // b)),
]
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}


def draw_values(rng):
    return {name: rng.randint(1, 12) if name in "mn" else rng.randint(-9, 9) for name in NAMES}


def draw(rng, values, depth=3):
    """An expression, and its value. Divisors are positive, as the algebra assumes."""
    if not depth or rng.random() < 0.15:
        name, number = rng.choice(list(NAMES)), rng.randint(-4, 8)
        return (NAMES[name], values[name]) if rng.random() < 0.7 else (number, number)
    left, a = draw(rng, values, depth - 1)
    if rng.random() < 0.4:
        (on_symbols, on_numbers), name, factor = rng.choice(DIVISIONS), rng.choice("mn"), rng.choice([1, 2, 3, 8])
        right, b = rng.choice([(factor, factor), (NAMES[name] * factor, values[name] * factor)])
    else:
        (on_symbols, on_numbers), (right, b) = rng.choice(OPERATIONS), draw(rng, values, depth - 1)
    return on_symbols(left, right), on_numbers(a, b)


def evaluate(term, values):
    return substitute(term, {NAMES[name].atom: value for name, value in values.items()})


@pytest.mark.parametrize("seed", range(4))
def test_a_term_has_the_value_of_its_expression(seed):
    rng = random.Random(seed)
    for _ in range(500):
        values = draw_values(rng)
        term, value = draw(rng, values)
        assert evaluate(term, values) == value


@pytest.mark.parametrize("seed", range(4))
def test_what_follows_from_true_conditions_is_true(seed):
    rng, answered = random.Random(seed), 0
    for _ in range(200):
        values, constraints = draw_values(rng), Constraints()
        for _ in range(6):
            (left, a), (right, b), sign = draw(rng, values, 2), draw(rng, values, 1), rng.choice(list(COMPARISONS))
            condition, truth = conditions.compare(sign, left, right), COMPARISONS[sign](a, b)
            low, high = constraints.bounds(constraints.resolve(left))
            assert low <= a <= high
            assert constraints.holds(condition) in (None, truth)
            assert b <= 0 or constraints.divides(right, left) in (None, a % b == 0)
            answered += constraints.holds(condition) is not None
            constraints.assume(condition, truth)
    assert answered > 50


def test_terms_with_the_same_hash_are_told_apart():
    small, large = 1, 1 + (2**61 - 1)  # Python hashes integers modulo that prime.
    first, second = (symbol("f", number, kind="int") for number in (small, large))
    assert hash(first) == hash(second) and first != second
    assert first - second != 0
    assert NAMES["n"] + small != NAMES["n"] + large
    assert Constraints().equal(first, second) is None
    assert substitute(first + second, {first.atom: 1}) == second + 1


def test_deep_terms_that_were_built_apart_are_equal():
    def build():
        term = NAMES["n"]
        for _ in range(100):
            term = term // NAMES["m"] + term % NAMES["m"]
        return term

    assert build() == build()
