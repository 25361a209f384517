"""Looking into symbolic sizes: substitution, the grid indices that they depend on, and their text."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.symbols import (
    AXIS_BIT,
    Atom,
    Axis,
    Monomial,
    Size,
    SymExpr,
    extreme,
    floordiv,
    item,
    mod,
    of,
    polynomial,
    symbol,
    times,
)

MISSING: Any = object()

_REBUILD: dict[str, Callable[..., Any]] = {
    "//": floordiv,
    "%": mod,
    "min": lambda a, b: extreme("min", a, b),
    "max": lambda a, b: extreme("max", a, b),
    "==0": lambda a: conditions.equal(a, 0),
    "<0": lambda a: conditions.less(a, 0),
    "not": lambda a: conditions.negate(conditions.as_condition(a)),
    "and": lambda *parts: conditions.all_of(map(conditions.as_condition, parts)),
    "truth": conditions.as_condition,
    "where": lambda c, a, b: symbol("where", c, a, b) if isinstance(c, SymExpr) else a if c else b,
}


class _Final(NamedTuple):
    """A replacement that is not looked into again, so that `i` can become `i + 1`."""

    value: Size


def rewrite(value: Any, lookup: Callable[[Atom], Any], memo: dict[SymExpr, Any] | None = None, mask: int = -1) -> Any:
    """Replace each atom for which `lookup` gives other than MISSING, inside out, and simplify.

    `mask` has the bits of the atoms that `lookup` knows.
    """
    if type(value) is not SymExpr or not value.mask & mask:
        return value
    memo = {} if memo is None else memo
    result = memo.get(value, MISSING)
    if result is MISSING:
        memo[value] = value  # Ends a cycle of equalities.
        result = memo[value] = (_rewrite_atom if value.atom else _rewrite_sum)(value, lookup, memo, mask)
    return value if type(result) is SymExpr and result == value else result


def _rewrite_sum(value: SymExpr, lookup: Callable[[Atom], Any], memo: dict[SymExpr, Any], mask: int) -> Any:
    changes = {}
    for atom in itertools.chain.from_iterable(value.terms):
        if atom.mask & mask:
            new = rewrite(old := of(atom), lookup, memo, mask)
            if new is not old and isinstance(new, int | SymExpr):
                changes[atom] = new
    if not changes:
        return value
    total: dict[Monomial, int] = {}
    for monomial, factor in value.terms.items():
        terms = {tuple([atom for atom in monomial if atom not in changes]): factor}
        for atom in monomial:
            if atom in changes:
                terms = times(terms, changes[atom])
        for part, times_taken in terms.items():
            total[part] = total.get(part, 0) + times_taken
    return polynomial(total)


def _rewrite_atom(value: SymExpr, lookup: Callable[[Atom], Any], memo: dict[SymExpr, Any], mask: int) -> Any:
    atom = value.atom
    assert atom is not None
    found = lookup(atom)
    if found is MISSING:
        args = tuple([rewrite(arg, lookup, memo, mask) for arg in atom.args])
        if all(map(operator.is_, args, atom.args)):
            return value
        found = _rebuild(atom, args)
        again = lookup(found.atom) if type(found) is SymExpr and found.atom and found.op == atom.op else MISSING
        if again is MISSING or type(again) is _Final:
            return found
        found = again
    return found.value if type(found) is _Final else rewrite(found, lookup, memo, mask)


def _rebuild(atom: Atom, args: tuple[Any, ...]) -> Any:
    if atom.op in _REBUILD:
        numbers = all(isinstance(arg, int | SymExpr) for arg in args)
        return _REBUILD[atom.op](*args) if numbers else of(atom)
    if atom.op == "[]" and type(args[0]) is SymExpr:
        return item(*args)
    if atom.op == "is" and SymExpr not in map(type, args):
        return bool(args[0] == args[1])
    if atom.op in (".", "[]", "len", "is") and type(args[0]) is not SymExpr:
        return of(atom)
    return symbol(atom.op, *args, kind=atom.kind, may_be_traced=atom.may_be_traced)


def substitute(size: Size, values: Mapping[Any, Size]) -> Size:
    """The size with these atoms (usually `Axis` indices) replaced. A decided condition comes back as a bool."""
    mask = functools.reduce(operator.or_, (atom.bit for atom in values), 0)
    result: Size = rewrite(size, lambda atom: _Final(values[atom]) if atom in values else MISSING, None, mask)
    return result


def atoms(*values: object, mask: int = -1) -> set[Atom]:
    """Every atom in the values, at any depth. With a `mask`, those that lack its bits are not looked into."""
    found: set[Atom] = set()
    stack = list(values)
    while stack:
        value = stack.pop()
        if type(value) is SymExpr and value.mask & mask:
            for atom in (value.atom,) if value.atom else itertools.chain.from_iterable(value.terms):
                if atom not in found:
                    found.add(atom)
                    stack += atom.args
    return found


def axes(*values: object) -> list[Axis]:
    """The grid and loop indices that the values visibly depend on. Ask `is_exact` before claiming there are no more."""
    found = [atom for atom in atoms(*values, mask=AXIS_BIT) if type(atom) is Axis]
    return sorted(found, key=lambda axis: axis.args) if len(found) > 1 else found


def is_exact(*values: object) -> bool:
    """Whether the values are functions of their axes and of static sizes alone: nothing loaded, nothing lost."""
    return not [value for value in values if type(value) is SymExpr and value.may_be_traced]


def flat_index(over: Iterable[Axis]) -> Size:
    """How many steps come before the current one, when the last axis moves fastest."""
    index: Size = 0
    for axis in over:
        index = index * axis.count + of(axis)
    return index


def corners(over: Iterable[Axis]) -> Iterator[dict[Axis, Size]]:
    """The points at which each axis is at its first or its last step (at most 256)."""
    chosen = list(over)
    ends: list[tuple[Size, Size]] = [(0, axis.count - 1) for axis in chosen]
    return (dict(zip(chosen, point, strict=True)) for point in itertools.islice(itertools.product(*ends), 256))


def points(over: Iterable[Axis], limit: int = 1024) -> list[dict[Axis, Size]] | None:
    """Every point in the order of execution, or None if a count is unknown or there are more than `limit`."""
    chosen = list(over)
    counts = [axis.count for axis in chosen if isinstance(axis.count, int)]
    if len(counts) < len(chosen) or math.prod(counts) > limit or any(count > limit for count in counts):
        return None
    return [dict(zip(chosen, point, strict=True)) for point in itertools.product(*map(range, counts))]


def show(value: object, depth: int = 6) -> str:
    """A size, or a tuple of sizes, in the user's own names. What has no name is `?`."""
    if type(value) is tuple or type(value) is list:
        return f"({', '.join(show(part, depth) for part in value)}{',' * (len(value) == 1)})"
    if not isinstance(value, SymExpr):
        return str(value) if isinstance(value, int | float | str | None) else "?"
    if not depth:
        return "?"
    parts = []
    for monomial, factor in sorted(value.terms.items(), key=lambda term: (not term[0], term[1] < 0)):
        alone = len(monomial) == 1 and abs(factor) == 1
        factors = [_show_atom(atom, depth - 1, alone) for atom in monomial]
        if abs(factor) != 1 or not monomial:
            factors.append(str(abs(factor)))
        parts.append(f"{'-' if factor < 0 else '+'} {' * '.join(factors)}")
    text = " ".join(parts)
    return text[2:] if text[0] == "+" else "-" + text[2:]


def _show_atom(atom: Atom, depth: int, alone: bool) -> str:
    if isinstance(atom, Axis):
        return atom.label
    if atom.op in ("==0", "<0", "not", "and", "truth"):
        return _show_condition(atom, depth, alone)
    if atom.op not in ("where", "name", ".", "[]", "len", "min", "max", "//", "%", "/"):
        return "?"
    shown = [show(arg, depth) for arg in atom.args]
    match atom.op:
        case "name":
            return shown[0]
        case ".":
            return "?" if shown[0] == "?" else ".".join(shown)
        case "[]":
            return "?" if "?" in shown else f"{shown[0]}[{shown[1]}]"
        case "len" | "min" | "max" | "where":
            return f"{atom.op}({', '.join(shown)})"
    text = f" {atom.op} ".join(f"({part})" if " " in part else part for part in shown)
    return text if alone else f"({text})"


def _show_condition(atom: Atom, depth: int, alone: bool) -> str:
    is_negated = atom.op == "not" and atom.args[0].op in ("==0", "<0")
    op, args = (atom.args[0].op, atom.args[0].atom.args) if is_negated else (atom.op, atom.args)
    if op in ("==0", "<0"):
        right = polynomial({monomial: -n for monomial, n in args[0].terms.items() if n < 0 or not monomial})
        sign = {"==0": ("==", "!="), "<0": ("<", ">=")}[op][is_negated]
        text = f"{show(args[0] + right, depth)} {sign} {show(right, depth)}"
    elif op == "not":
        text = f"not ({show(args[0], depth)})"
    else:
        text = " and ".join(show(arg, depth) for arg in args)
    return text if alone else f"({text})"
