"""The steps of grids and loops: which of them run a statement, and how far a size over their indices can reach."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Op
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.conditions import Condition, as_condition, less
from pallas_lint.symbolic.constraints import Constraints, all_hold
from pallas_lint.symbolic.symbols import Atom, Axis, Size, SymExpr, of, polynomial

Step: TypeAlias = "dict[Axis, Size]"

MAX_STEPS = 256


class Excess(NamedTuple):
    """That a size is at least zero: always, or for the values at which `divisor` divides `dividend`."""

    dividend: Size | None = None
    divisor: Size | None = None


def launches_around(launch: Launch | None) -> list[Launch]:
    """A launch or pipeline and those that it runs in, innermost first."""
    return [] if launch is None else [launch, *launches_around(launch.parent)]


def grid_axes(operation: Op, launch: Launch | None = None) -> dict[Axis, tuple[Launch, int]]:
    """The axes of every grid around an operation, each with its launch and its place in that launch's grid."""
    launches = [*launches_around(launch), *(r.launch for r in operation.regions if r.launch), operation.trace.launch]
    return {axis: (each, place) for each in launches if each for place, axis in enumerate(each.axes)}


def guards(operation: Op) -> list[Condition] | None:
    """What must hold at a step for the operation to happen in it. None if that rests on data or on unknown code."""
    found: list[Condition] = []
    for region in operation.regions:
        if region.kind is RegionKind.UNKNOWN or (region.kind is RegionKind.LOOP and not region.axes):
            return None
        if region.kind is RegionKind.WHEN:
            if region.test is None:
                return None
            found.append(as_condition(region.test))
        found += [less(0, a.count) for a in region.axes if algebra.axes(a.count) or not algebra.is_exact(a.count)]
    return found if algebra.is_exact(*found) else None


def axes_behind(*values: object) -> list[Axis]:
    """The axes in the values, and those that their numbers of steps depend on, outermost first."""
    found = algebra.axes(*values)
    outer = algebra.axes(*(axis.count for axis in found))
    return algebra.axes(*map(of, found), *map(of, axes_behind(*map(of, outer)))) if outer else found


def is_linear(size: Size) -> bool:
    """Whether no index lies inside a quotient, a clamp or the like, so that the extremes are at the grid's corners."""
    if isinstance(size, int):
        return True
    inner = [arg for monomial in size.terms for atom in monomial for arg in atom.args]
    return not algebra.axes(*inner) and all(sum(isinstance(a, Axis) for a in m) <= 1 for m in size.terms)


def at(size: Size, step: Step, constraints: Constraints) -> Size:
    result: Size = constraints.resolve(algebra.substitute(size, step))
    return result


def holds_at(conditions: Iterable[Condition], step: Step, constraints: Constraints) -> bool | None:
    """Whether all the conditions hold at a step; None if that depends on sizes that are not known."""
    return all_hold(
        _holds(as_condition(at(condition, step, constraints)), step, constraints) for condition in conditions
    )


def _holds(condition: Condition, step: Step, constraints: Constraints) -> bool | None:
    verdict = constraints.holds(condition)
    if verdict is not None or isinstance(condition, bool) or condition.atom is None:
        return verdict
    op, parts = condition.op, condition.atom.args
    if op in ("not", "and"):
        verdict = all_hold(_holds(part, step, constraints) for part in parts)
        return verdict if op == "and" or verdict is None else not verdict
    if op not in ("<0", "==0"):
        return None
    spare = [0, *(constraints.resolve(axis.count) - 2 for axis in step if has_second_step(axis, constraints))]
    if any(is_negative(parts[0] + each, constraints) for each in spare):
        return op == "<0"
    least = int(op == "==0")
    return False if any(is_negative(least - 1 - parts[0] + each, constraints) for each in spare) else None


def has_second_step(axis: Axis, constraints: Constraints) -> bool:
    """A symbolic axis is taken to have more than one step, unless the source may say otherwise."""
    count = constraints.resolve(axis.count)
    if isinstance(count, int):
        return count > 1
    inside = algebra.atoms(count)
    if constraints.less(1, count):
        return True
    if axis in constraints.single_steps or any(atom.op == "fresh" for atom in inside):  # A lost size may well be 1.
        return False
    if count.may_be_traced or constraints.less(1, count) is False or any(atom.op == "min" for atom in _factors(count)):
        return False
    compared = [atom.args[0] for atom in constraints.values if atom.op == "<0" and inside & algebra.atoms(atom.args[0])]
    cores = [difference - difference.constant for difference in compared]
    return all(type(core) is SymExpr and core.atom and constraints.bounds(core)[1] == float("inf") for core in cores)


def proviso(axes: Iterable[Axis], constraints: Constraints) -> str:
    """For messages: the condition under which a claim holds, if it takes symbolic axes to have a second step."""
    assumed = [axis for axis in dict.fromkeys(axes) if not constraints.less(1, axis.count)]
    labels = [axis.label.replace("program_id(", "grid axis ").removesuffix(")") for axis in assumed]
    verb = "has" if len(labels) == 1 else "have"
    return f", if {' and '.join(labels)} {verb} more than one step" if labels else ""


def _factors(size: Size) -> list[Atom]:
    return [] if isinstance(size, int) else [atom for monomial in size.terms for atom in monomial]


def known_steps(axes: list[Axis], constraints: Constraints, limit: int = MAX_STEPS) -> list[Step] | None:
    """Every step, or None if they are many or their number is not known."""
    counts = [constraints.resolve(axis.count) for axis in axes]
    total = 1
    for count in counts:
        if not isinstance(count, int) or (total := total * max(count, 1)) > limit:
            return None
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*map(range, counts))]


def telling_steps(axes: list[Axis], constraints: Constraints, grid: Iterable[Axis] = ()) -> Iterator[Step]:
    """The first and last steps of each axis in every combination, and the second of a symbolic axis of the `grid`.

    An axis whose length rests on data stays at its first step.
    """
    choices: list[list[Size]] = []
    for axis in axes:
        count = constraints.resolve(axis.count)
        if isinstance(count, int) and count < 1:
            return
        second = [1] if type(count) is SymExpr and axis in grid and has_second_step(axis, constraints) else []
        choices.append([0, count - 1, *second] if count != 1 and algebra.is_exact(count) else [0])
    for point in itertools.islice(itertools.product(*choices), MAX_STEPS):
        step: Step = {}
        for axis, index in zip(axes, point, strict=True):
            step[axis] = algebra.substitute(index, step)
        yield step


def _without_quotient(size: Size, quotient: Atom, remainder: Size) -> Size | None:
    """The size with `b * (a // b)` written as `a - remainder`. None unless it grows with the quotient in that way."""
    dividend, divisor = quotient.args
    terms = size.terms.items() if isinstance(size, SymExpr) else ()
    holding = {monomial: factor for monomial, factor in terms if quotient in monomial}
    if any(factor < 0 or monomial.count(quotient) > 1 for monomial, factor in holding.items()):
        return None
    part = polynomial(holding)
    slope = part // of(quotient)
    times = slope // divisor
    if times * divisor != slope or not is_natural(times - 1):
        return None
    result: Size = size - part + times * (dividend - remainder)
    return result


def is_natural(size: Size, positive: Iterable[Size] = ()) -> bool:
    """Whether a size is surely not negative, given that dimensions and the `positive` sizes are at least 1."""
    if isinstance(size, int):
        return size >= 0
    known = {atom for each in positive if type(each) is SymExpr and len(each.terms) == 1 for atom in _factors(each)}
    terms = {monomial: factor for monomial, factor in size.terms.items() if monomial}
    grows = all(factor > 0 and all(a.kind == "size" or a in known for a in m) for m, factor in terms.items())
    return grows and sum(size.terms.values()) >= 0


def quotients(size: Size) -> list[Atom]:
    return [atom for atom in dict.fromkeys(_factors(size)) if atom.op == "//"]


def excess(size: Size, constraints: Constraints, positive: Iterable[Size] = ()) -> Excess | None:
    """Whether a size is at least zero, always or for the most awkward value of a quotient in it."""
    if is_natural(size, positive):
        return Excess()
    if isinstance(size, int):
        return None
    for quotient in quotients(size):
        dividend, divisor = quotient.args
        sizes = [*positive, divisor]
        most = _without_quotient(size, quotient, 0)
        if most is None or not (
            is_natural(most, sizes) or (type(divisor) is SymExpr and is_natural(most - divisor + 2, sizes))
        ):
            continue
        if constraints.less(size, 0):
            return None
        divides = constraints.divides(divisor, dividend)
        least = _without_quotient(size, quotient, 0 if divides else divisor - 1)
        if least is not None and is_natural(least, sizes):
            return Excess()
        if divides is None and divisor not in constraints.vetted and constraints.equal(size, most) is not False:
            return Excess(dividend, divisor)
    return None


def is_negative(size: Size, constraints: Constraints, positive: Iterable[Size] = ()) -> bool:
    """Whether a size is below zero whatever its symbols are."""
    if is_natural(-size - 1, positive):
        return True
    bounds = ((_without_quotient(size, quotient, 0), quotient.args[1]) for quotient in quotients(size))
    return any(most is not None and is_natural(-most - 1, [*positive, divisor]) for most, divisor in bounds)


def _holders(size: Size) -> set[SymExpr]:
    """The objects, such as a config, whose fields the size comes from."""
    fields = (atom for atom in algebra.atoms(size) if atom.op == "." and atom.args[1] not in ("shape", "size"))
    return {atom.args[0] for atom in fields}


def may_be_ragged(extent: Size, block: Size, constraints: Constraints) -> bool:
    """Whether nothing on this path makes a symbolic block size divide the extent, or may be meant to."""
    extent, block = constraints.resolve(extent), constraints.resolve(block)
    if constraints.divides(block, extent) or block in constraints.vetted or not algebra.is_exact(extent, block):
        return False
    if not _holders(extent).isdisjoint(_holders(block)):  # The object's class may see to it that they fit.
        return False
    # A size that a search, a gcd or unknown code gave is likely to have been chosen so that it divides.
    computed = {atom.op for atom in algebra.atoms(extent, block) if atom.kind != "size"} & {"call", "fresh", "gcd"}
    checked = (a for a, value in constraints.values.items() if a.op == "%" and value == 0 and a.args[0] == extent)
    return not computed and not any(algebra.atoms(atom.args[1]) & algebra.atoms(block) for atom in checked)


def show_step(step: Step, constraints: Constraints) -> str:
    """For messages: "at step 3", "at the last step" or "at step (3, 0)"."""
    values = [constraints.resolve(value) for value in step.values()]
    if not values:
        return "at every step"
    if any(type(value) is SymExpr for value in values):
        return "at the last step"
    return f"at step {algebra.show(values[0] if len(values) == 1 else tuple(values))}"
