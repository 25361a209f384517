"""Points in a replay: which turn each loop is on, and the conditions under which a step runs."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from pallas_lint.analyses.sync.places import Place, place_of
from pallas_lint.ir.traced import Ref
from pallas_lint.symbolic.algebra import MISSING, is_exact, rewrite
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import AXIS_BIT, Atom, Axis, Size, SymExpr, symbol


class Turn:
    """One turn of a loop. What the kernel loads or carries may differ between turns, so each gets its own symbols for
    such values; the atoms in `outer`, those of the loop's bounds, stay as they are."""

    def __init__(self, parent: Turn | None, serial: int, values: dict[Atom, Size], outer: Collection[Atom]) -> None:
        self.parent, self.serial, self.values, self.outer = parent, serial, values, outer
        self._memo: dict[SymExpr, Any] = {}
        self._places: dict[Ref, Place] = {}

    def _lookup(self, atom: Atom) -> Any:
        if not atom.may_be_traced and type(atom) is not Axis:
            return MISSING
        varies = atom.may_be_traced and atom.op != "turn" and is_exact(*atom.args)
        turn = self
        while turn.parent is not None:
            if atom in turn.values:
                return turn.values[atom]
            if varies and atom not in turn.outer:
                return symbol("turn", atom.op, atom.args, turn.serial, kind=atom.kind, may_be_traced=True)
            turn = turn.parent
        return MISSING

    def value(self, size: Any) -> Any:
        if self.parent is None or type(size) is not SymExpr or not (size.may_be_traced or size.mask & AXIS_BIT):
            return size
        return rewrite(size, self._lookup, self._memo)

    def place(self, ref: Ref) -> Place:
        if ref not in self._places:
            self._places[ref] = place_of(ref, self.value)
        return self._places[ref]


class Guard:
    """Conditions that the facts leave open, all of which hold when a step runs.

    `is_choice` says that one of them is the kernel's own test, and not only that a loop gets this far.
    """

    def __init__(self, constraints: Constraints, conditions: tuple[SymExpr, ...] = (), is_choice: bool = False) -> None:
        self.constraints, self.conditions, self.is_choice = constraints, conditions, is_choice
        self._children: dict[tuple[Condition, bool], Guard | bool] = {}

    def given(self, condition: Condition, is_choice: bool = True) -> Guard | None:
        """This guard with one more condition, or None if that cannot hold."""
        if not isinstance(condition, SymExpr):
            return self if condition else None
        key = condition, is_choice
        if key not in self._children:
            holds = self.constraints.holds(condition)
            if holds is None:
                constraints = self.constraints.copy()
                constraints.assume(condition)
                self._children[key] = Guard(constraints, (*self.conditions, condition), self.is_choice or is_choice)
            else:
                self._children[key] = holds
        child = self._children[key]
        return self if child is True else child or None

    def implies(self, other: Guard) -> bool:
        return all(part in self.conditions or self.constraints.holds(part) for part in other.conditions)

    def excludes(self, other: Guard) -> bool:
        return other is not self and any(self.constraints.holds(part) is False for part in other.conditions)

    @property
    def is_exact(self) -> bool:
        return is_exact(*self.conditions)
