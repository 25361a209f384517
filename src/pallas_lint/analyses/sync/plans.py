"""What is worked out of a skeleton before it runs: its numbers of slots, and how many turns show each loop whole."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from pallas_lint.analyses.sync.assumptions import Assumptions, unknown
from pallas_lint.analyses.sync.evaluation import Evaluator
from pallas_lint.analyses.sync.machine import Setting
from pallas_lint.analyses.sync.skeleton import (
    THREAD,
    Assign,
    Instruction,
    Loop,
    Operator,
    Recall,
    Skeleton,
    Verb,
    Warps,
    When,
    actions_in,
    statements_in,
)
from pallas_lint.analyses.sync.states import Cell
from pallas_lint.symbolic.symbols import Size

MAX_SLOTS = 8
MAX_MODULUS = 12


class Plan:
    def __init__(self, skeleton: Skeleton, slots: int) -> None:
        self.skeleton = skeleton
        self.evaluator = Evaluator(skeleton.terms)
        self.registers: list[Size] = [unknown(("register", number)) for number in range(skeleton.registers)]
        self.cells: dict[Cell, Size] = {
            (buffer, index): value for buffer, memory in enumerate(skeleton.memories) for index, value in memory.cells
        }
        self.statements = list(statements_in(skeleton.body))
        self._actions = [each for each in self.statements if type(each) is Instruction]
        loops = [each.counter for each in self.statements if type(each) is Loop]
        self.counters = frozenset([THREAD, *loops, *(each.register for each in self.statements if type(each) is Warps)])
        self.steering = [register for register in range(skeleton.registers) if register not in self.counters]
        self.assumptions = Assumptions()
        for term, low, high in skeleton.limits:
            self.assumptions = (
                self.assumptions.narrowed(self.evaluator.value(term, self.registers), low, high) or self.assumptions
            )
        self.has_unknown_slots = False
        self._pin(slots)
        counts = self._numbers(term for action in self._actions for term in self._slot_counts(action))
        self.modulus = modulus if (modulus := math.lcm(2, *counts)) <= MAX_MODULUS else max(counts)
        self.with_actions: set[int] = set()
        self.only_accesses: set[int] = set()
        for when in (each for each in self.statements if type(each) is When):
            inner = [each for each in statements_in(when.body) if not isinstance(each, When | Loop)]
            self.with_actions.update([when.site] * (Instruction in map(type, inner)))
            self.only_accesses.update(
                [when.site] * all(type(s) is Instruction and s.verb is Verb.ACCESS for s in inner)
            )
        self._turns: dict[int, int] = {}
        self._locals: dict[int, list[int]] = {}

    def _indices(self, action: Instruction) -> Iterator[tuple[int, int | None]]:
        """The terms that choose a slot, each with that of the number of semaphores or barriers."""
        memories = self.skeleton.memories
        if action.slot:
            extents = memories[action.slot.counter].extents
            yield from (
                (term, extents[at] if at < len(extents) else None) for at, term in enumerate(action.slot.indices)
            )
        for view in (*action.reads, *action.writes):
            if not memories[view.buffer].is_off_chip:
                yield from ((span[0], None) for span in view.spans[:2] if span and span[0] is not None)

    def _slot_counts(self, action: Instruction, moving: set[int] | None = None) -> Iterator[int]:
        """The terms for the numbers of slots that an action goes round, or that `moving` registers take it round."""
        terms = self.skeleton.terms
        for index, extent in self._indices(action):
            inputs = terms[index].inputs
            if inputs and (moving is None or not moving.isdisjoint(inputs)):
                inner = (terms[term] for term in self.evaluator.inside(index))
                counts = [term.operands[1] for term in inner if term.operator is Operator.REMAINDER and term.inputs]
                yield from (term for term in (*counts, extent) if term is not None and not terms[term].inputs)

    def _numbers(self, terms: Iterable[int]) -> list[int]:
        values = (self.evaluator.value(term, self.registers) for term in set(terms))
        return [value for value in values if isinstance(value, int) and 1 < value <= MAX_SLOTS]

    def _pin(self, slots: int) -> None:
        """Take a number of slots that is not known to be this one, or the nearest that the source allows."""
        terms, evaluator = self.skeleton.terms, self.evaluator
        stack = sorted({term for action in self._actions for term in self._slot_counts(action)}, reverse=True)
        while stack:
            term = stack.pop()
            value = evaluator.value(term, self.registers)
            if terms[term].operator in (Operator.LINEAR, Operator.PRODUCT):
                stack += terms[term].operands
            elif not isinstance(value, int) and not terms[term].is_traced:
                low, high = self.assumptions.bounds(value)
                chosen = int(max(low, min(slots, high)))
                self.assumptions = self.assumptions.narrowed(value, chosen, chosen) or self.assumptions
                self.has_unknown_slots = True
                evaluator.pin(term, chosen)

    def number(self, term: int | None) -> int | None:
        value = None if term is None else self.assumptions.resolve(self.evaluator.value(term, self.registers))
        return value if isinstance(value, int) else None

    def extent(self, counter: int, dimension: int) -> float:
        extents = self.skeleton.memories[counter].extents
        return (self.number(extents[dimension]) if dimension < len(extents) else None) or math.inf

    def turns(self, loop: Loop) -> int:
        """Enough for each slot to be used again."""
        if loop.site not in self._turns:
            inner = [each for each in statements_in(loop.body) if type(each) is Loop]
            loaded = {each.register for each in statements_in(loop.body) if type(each) is Recall}
            loaded -= {each.register for other in inner for each in statements_in(other.body) if type(each) is Recall}
            moving = {loop.counter, *(carry.register for carry in loop.carries), *loaded}
            counts = self._numbers(
                term for action in actions_in(loop.body) for term in self._slot_counts(action, moving)
            )
            self._turns[loop.site] = 1 if loop.may_be_short else max(counts, default=1) + 1
        return self._turns[loop.site]

    def locals(self, loop: Loop) -> list[int]:
        """The registers whose values end with a turn."""
        if loop.site not in self._locals:
            found: set[int] = set()
            for each in statements_in((*loop.head, *loop.body)):
                if isinstance(each, Assign | Recall | Warps):
                    found.add(each.register)
                elif type(each) is Loop:
                    found.update([each.counter], (carry.register for carry in each.carries))
            self._locals[loop.site] = sorted(found)
        return self._locals[loop.site]

    def setting(self) -> Setting:
        """A barrier whose number of arrivals is not known gets 0."""
        memories = self.skeleton.memories
        declared = ((at, memory.arrivals) for at, memory in enumerate(memories) if memory.arrivals is not None)
        drains = [action.amount for action in self._actions if action.verb is Verb.DRAIN and action.amount is not None]
        depth = max(
            (MAX_SLOTS if self.skeleton.terms[each].inputs else self.number(each) or 0 for each in drains), default=0
        )
        arrivals = {at: self.number(term) or 0 for at, term in declared}
        return Setting(memories, arrivals, max(depth, 1), is_blind=self.skeleton.is_blind)
