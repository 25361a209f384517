"""Comparing and broadcasting shapes whose sizes may be symbolic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pallas_lint.ir.dtypes import ElementType
from pallas_lint.ir.traced import Shape
from pallas_lint.symbolic.symbols import Size, SymExpr


def differ(a: Size, b: Size) -> bool:
    """Whether two sizes of dimensions differ for every input: by a number, or by a factor."""
    difference = a - b
    if isinstance(difference, int):
        return difference != 0
    if isinstance(a, int) or isinstance(b, int) or a.terms.keys() != b.terms.keys():
        return False
    return len({factor > 0 for factor in difference.terms.values()}) == 1 and min(a.terms.values()) > 0


def shapes_differ(a: Shape, b: Shape) -> bool:
    return len(a) != len(b) or any(map(differ, a, b))


def may_be_one(size: Size) -> bool:
    return (
        size == 1
        if isinstance(size, int)
        else 1 in (abs(factor) for factor in size.terms.values()) or (min(size.terms.values()) < 0)
    )


def is_named(value: Size | ElementType) -> bool:
    """Whether it is known, or is one unknown value of the user's, such as `block_q` or `x.shape[0]`."""
    while isinstance(value, SymExpr) and value.atom and value.op in (".", "[]"):
        value = value.atom.args[0]
    return value is not None and (not isinstance(value, SymExpr) or value.op == "name")


def are_untied(a: Size | ElementType, b: Size | ElementType) -> bool:
    """Whether they may be equal, but come from places that nothing ties together.

    A literal that meets an argument's own size or dtype just says which arrays the function is for.
    """
    unknown = [each for each in (a, b) if isinstance(each, SymExpr)]
    is_open = len(unknown) == 2 or (len(unknown) == 1 and unknown[0].op == "name")
    return is_open and a != b and is_named(a) and is_named(b)


def meeting(a: Shape, b: Shape) -> Iterator[tuple[Size, Size]]:
    """The sizes that broadcasting sets against each other, but for those that are 1."""
    return ((x, y) for x, y in zip(reversed(a), reversed(b), strict=False) if x != y and x != 1 and y != 1)


def clash(a: Shape, b: Shape) -> tuple[Size, Size] | None:
    """Two sizes that keep the shapes from broadcasting, whatever the input."""
    return next(((x, y) for x, y in meeting(a, b) if differ(x, y) and not may_be_one(x) and not may_be_one(y)), None)


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    """Whether it may."""
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and not any(differ(x, y) and not may_be_one(x) for x, y in pairs)


def broadcast(shapes: Sequence[Shape]) -> list[Size | None]:
    """The sizes of the result, with None where they are open. Beside a number, a symbolic size must be that or 1."""
    result: list[Size | None] = []
    for position in range(-max(map(len, shapes)), 0):
        sizes = {shape[position] for shape in shapes if len(shape) >= -position} - {1}
        numbers = {size for size in sizes if isinstance(size, int)} or sizes
        result.append(1 if not numbers else numbers.pop() if len(numbers) == 1 else None)
    return result


def swapped(shape: Shape) -> Shape:
    """With its last two sizes exchanged."""
    return (*shape[:-2], *shape[:-3:-1])
