"""Running a skeleton on all of its paths at once.

Where sizes are known and no data steers it, there is one path, in plain integers. At a test of an unknown value a path
forks, and paths whose machines have come to the same state are merged again, as in ESP (Das, Lerner and Seigle, 2002).
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Generic, NamedTuple

from pallas_lint.analyses.sync.evaluation import Margin
from pallas_lint.analyses.sync.events import BufferBox, Detail, Event, HazardKind, Iteration, ProgramPoint, Violation
from pallas_lint.analyses.sync.periods import History
from pallas_lint.analyses.sync.plans import MAX_SLOTS, Plan
from pallas_lint.analyses.sync.skeleton import (
    THREAD,
    WARPS,
    Assign,
    Block,
    BufferView,
    Instruction,
    Loop,
    Operator,
    Recall,
    Remember,
    Slot,
    Verb,
    Warps,
    When,
)
from pallas_lint.analyses.sync.states import Ledger, M, State
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.symbols import Size

MAX_UNKNOWN_TURNS = 40  # A loop of unknown length must have settled by then.
SYMBOL_COST = 2  # In steps, of a value that is no plain integer.
SHORT = 7  # A loop of up to so many turns is run whole.


class GivesUp(Exception):
    """The run cannot be finished. The message says why."""


class Policy(NamedTuple):
    """How to run a skeleton.

    A *probe* tries one length for each loop of unknown length, which is enough to show that a skeleton is right. Else
    all lengths are tried, until the loop has had `spare` turns more than its slots need and its states repeat.
    """

    is_probe: bool
    steps: int
    paths: int
    slots: int = 2  # For an unknown number of slots.
    spare: int = 0
    may_skip: bool = True  # The steady turns of a long loop.


class Executor(Generic[M]):
    def __init__(self, plan: Plan, policy: Policy, is_logging: bool = False) -> None:
        self.plan, self.policy, self.is_logging = plan, policy, is_logging
        self.value = plan.evaluator.value
        self.ledger = Ledger()
        self.point = ProgramPoint(0, ())
        self.has_guessed = False  # Some path has forked.
        self.has_left_out = False  # Some lengths of a loop were not tried.
        self.stand_ins: list[tuple[int, int]] = []  # The goals of a path that was cut, and the mark of one like it.
        self.entered: set[int] = set()  # The sites of the branches and actions that ran.
        self.lost: dict[int, str] = {}  # Counters that some path lost sight of.
        self._margins: list[Margin] | None = None  # While in a loop that may be shortened.
        self._loops: list[Loop] = []  # Those that are under way.
        self._failed_at_end: set[int] = set()  # The sites of those in whose last turns a path has failed.
        self._skips: list[int] = []

    def start(self, machine: M) -> State[M]:
        plan = self.plan
        return State(
            self.ledger, machine, plan.assumptions, plan.registers[:], dict(plan.cells), self.ledger.goal(None)
        )

    def run(self, states: list[State[M]], thread: int) -> list[State[M]]:
        """The paths that come to the end of one thread without a fault."""
        self.point = ProgramPoint(thread * (WARPS + 1) * self.is_logging, ())
        for state in states:
            state.registers[:] = self.plan.registers
            state.registers[THREAD] = thread
        return self._block(self.plan.skeleton.body, states)

    def _block(self, block: Block, states: list[State[M]]) -> list[State[M]]:
        for statement in block:
            if not states:
                break
            self.ledger.time += len(states)
            if type(statement) is Instruction:
                self.entered.add(statement.site)
                states = [after for state in states for after in self._act(statement, state)]
            elif type(statement) is When:
                states = self._when(statement, states)
            elif type(statement) is Loop:
                states = self._loop(statement, states)
            elif type(statement) is Warps:
                states = self._warps(statement, states)
            elif isinstance(statement, Assign | Recall | Remember):
                for state in states:
                    self._compute(statement, state)
        if self.ledger.time > self.policy.steps:
            raise GivesUp("it takes too many steps")
        return states

    def _get(self, term: int, state: State[M], is_fixed: bool = False) -> Size:
        """A term's value. If it `is_fixed`, only turns that give the same value are alike."""
        value = self.value(term, state.registers)
        if self._margins is not None and self.plan.skeleton.terms[term].inputs:
            self._margins += self.plan.evaluator.margins(term, state.registers)
            if is_fixed and isinstance(value, int):
                self._margins.append(Margin(value, value, value))
        if isinstance(value, int):
            return value
        self.ledger.time += SYMBOL_COST
        return state.assumptions.resolve(value)

    def _compute(self, statement: Assign | Recall | Remember, state: State[M]) -> None:
        if type(statement) is Assign:
            state.registers[statement.register] = self._get(statement.term, state)
        elif type(statement) is Recall:
            is_known = any(cell[0] == statement.buffer and isinstance(held, int) for cell, held in state.cells.items())
            cell = statement.buffer, tuple([self._get(term, state, is_known) for term in statement.indices])
            state.registers[statement.register] = state.recall(cell, (statement.site, *self.point.iterations))
        elif type(statement) is Remember:
            terms = statement.indices
            index = None if terms is None else tuple([self._get(term, state, True) for term in terms])
            state.remember(
                statement.buffer, index, None if statement.term is None else self._get(statement.term, state)
            )

    def _places(self, views: Sequence[BufferView], state: State[M]) -> tuple[BufferBox, ...]:
        for view in views if self._margins is not None else ():
            for span in () if self.plan.skeleton.memories[view.buffer].is_off_chip else view.spans:
                if span and span[0] is not None:
                    self._get(span[0], state, True)
        return tuple(
            [(view.buffer, self.plan.evaluator.box(view, state.registers, state.assumptions)) for view in views]
        )

    def _act(self, action: Instruction, state: State[M]) -> Iterator[State[M]]:
        for each, index in self._indices(action, action.slot, state) if action.slot else ((state, None),):
            event = Event(
                action,
                self.point,
                self._places(action.reads, each) if action.reads else (),
                self._places(action.writes, each) if action.writes else (),
                None if index is None or action.slot is None else (action.slot.counter, index),
                1 if action.amount is None else self._get(action.amount, each, True),
            )
            if fault := each.machine.apply(event, each):
                self._fail(each, fault)
            else:
                yield each

    def _fail(self, state: State[M], fault: Violation) -> None:
        """A path that has prefetched for a later turn fails on its way to that turn."""
        for loop in self._loops:
            least = 0 if loop.length is None else state.assumptions.bounds(self.value(loop.length, state.registers))[0]
            for turn in range(int(max(0, min(least, self.plan.turns(loop))))):
                state.goals |= self.ledger.goal(("turn", loop.site, turn))
            self._failed_at_end.update([loop.site] * self._is_near_end(loop, state))
        state.fail(fault)

    def _is_near_end(self, loop: Loop, state: State[M]) -> bool:
        if loop.length is None:
            return False
        turns_left = self.value(loop.length, state.registers) - state.registers[loop.counter]
        return state.assumptions.bounds(turns_left)[1] <= MAX_SLOTS

    def _indices(
        self, action: Instruction, slot: Slot, state: State[M], known: tuple[int, ...] = ()
    ) -> list[tuple[State[M], tuple[int, ...]]]:
        """Which semaphore or barrier it is. If that is not known, there is a path for each."""
        for term in slot.indices[len(known) :]:
            value, extent = self._get(term, state, True), self.plan.extent(slot.counter, len(known))
            if isinstance(value, int) and (0 <= value < extent or math.isinf(extent)):
                known = (*known, value)
                continue
            if isinstance(value, int):
                self._out_of_range(action, slot, term, state, (value, int(extent)))
                return []
            low, high = state.assumptions.bounds(value)
            low, high = max(low, 0), min(high, extent - 1)
            if high - low >= MAX_SLOTS:
                self.lost[slot.counter] = "it is not known which of them is meant"
                state.machine.apply(
                    Event(Instruction(Verb.LOSE, action.site, buffers=(slot.counter,)), self.point), state
                )
                break
            self.has_guessed = True
            ways = [(state.assumptions.narrowed(value, each, each), each) for each in range(int(low), int(high) + 1)]
            forks = [(state.fork(assumptions), (*known, each)) for assumptions, each in ways if assumptions]
            return [found for fork, index in forks for found in self._indices(action, slot, fork, index)]
        return [(state, known)]

    def _out_of_range(
        self, action: Instruction, slot: Slot, term: int, state: State[M], numbers: tuple[int, int]
    ) -> None:
        """An index that grows with a loop of unknown length shows only that the loop is shorter."""
        index = self.plan.skeleton.terms[term]
        if not (self.has_guessed or self.has_left_out) or index.operator is Operator.REMAINDER or not index.inputs:
            self._fail(
                state, Violation(HazardKind.OUT_OF_RANGE, Event(action, self.point), None, slot.counter, numbers)
            )
        else:
            self.ledger.clean |= state.goals

    def _split(self, test: int, states: list[State[M]]) -> tuple[list[State[M]], list[State[M]]]:
        """The paths on which a test holds, and the others."""
        taken: list[State[M]] = []
        others: list[State[M]] = []
        for state in states:
            value = self._get(test, state)
            if isinstance(value, int):
                (taken if value else others).append(state)
                continue
            ways = state.assumptions.outcomes(as_condition(value))
            self.has_guessed = self.has_guessed or len(ways) > 1
            for position, (assumptions, outcome) in enumerate(ways):
                each = state.fork(assumptions) if position < len(ways) - 1 else state
                each.assumptions = assumptions
                (taken if outcome else others).append(each)
        return taken, others

    def _merged(self, states: list[State[M]], may_widen: bool = True) -> list[State[M]]:
        if len(states) < 2:
            return states
        self.ledger.time += 2 * len(states)
        kept: dict[Hashable, State[M]] = {}
        for state in states:
            first = kept.setdefault(self._key(state, Detail.ALL), state)
            if first is not state:
                first.absorb(state, self.plan.modulus)
        if len(kept) <= self.policy.paths:
            return list(kept.values())
        if may_widen and not self.policy.is_probe:
            for state in kept.values():
                state.machine.widen()
            return self._merged(list(kept.values()), may_widen=False)
        if not self.policy.is_probe:
            raise GivesUp("too many of its tests rest on values that are not known")
        self.has_left_out = True
        return sorted(kept.values(), key=lambda state: -state.goals.bit_count())[: self.policy.paths]

    def _key(self, state: State[M], detail: Detail) -> Hashable:
        return state.key(detail, self.plan.modulus, self.plan.steering)

    def _when(self, when: When, states: list[State[M]]) -> list[State[M]]:
        unsure: list[State[M]] = []
        if self.is_logging and when.site in self.plan.only_accesses:  # Logs that differ would never merge again.
            unsure = [state for state in states if state.assumptions.holds(self._get(when.test, state)) is None]
        taken, others = self._split(when.test, [state for state in states if state not in unsure] if unsure else states)
        if not taken:
            return others + unsure
        self.entered.add(when.site)
        for state in taken if when.site in self.plan.with_actions else ():
            state.goals |= self.ledger.goal(("branch", when.site))
        return self._merged(self._block(when.body, taken) + others + unsure)

    def _warps(self, warps: Warps, states: list[State[M]]) -> list[State[M]]:
        outside = self.point
        for warp in range(WARPS):
            self.point = outside._replace(thread=outside.thread + (warp + 1) * self.is_logging)
            for state in states:
                state.registers[warps.register] = warp
            states = self._block(warps.body, states)
        self.point = outside
        return states

    def _loop(self, loop: Loop, states: list[State[M]]) -> list[State[M]]:
        wanted, outside, outer_margins = self.plan.turns(loop), self.point, self._margins
        self._loops.append(loop)
        self._failed_at_end.discard(loop.site)
        is_long = False
        for state in states:
            self._carry(loop, state, is_first=True)
            is_long |= self._enter(loop, state, wanted)
        history = History() if is_long and self.policy.may_skip else None
        if history and outer_margins is None:
            self._margins = []
        since = len(self._margins or ())
        ended: list[State[M]] = []
        seen: dict[Hashable, int] | None = None
        turn = guessed = 0
        while states:
            for state in states:
                state.registers[loop.counter] = turn
            if history and self._margins is not None:
                history.add(
                    tuple([self._key(state, Detail.ON_CHIP) for state in states]), states, self._margins[since:]
                )
                skipped = self._skip(history, states)
                self._margins = [] if outer_margins is None else outer_margins
                since = len(self._margins)
                if skipped:
                    turn, history = turn + skipped, None if self.is_logging else history
                    continue
            self.point = outside._replace(iterations=(*outside.iterations, Iteration(loop.site, turn)))
            states = self._block(loop.head, states)
            is_sure = all(isinstance(self.value(loop.test, state.registers), int) for state in states)
            going, leaving = self._split(loop.test, states)
            if not is_sure:
                history, self._margins = None, outer_margins
                going, leaving = self._probed(loop, going, leaving, turn < wanted)
                may_end = leaving or loop.site in self._failed_at_end
                if may_end and seen is None and turn >= wanted + self.policy.spare:
                    seen = {}
                going = going if seen is None else self._unseen(loop, going, seen)
                guessed += any(self._is_open(loop, state) for state in going)
                if guessed > MAX_UNKNOWN_TURNS:
                    raise GivesUp("a loop of unknown length does not settle")
            ended += leaving
            for state in going if turn < wanted else ():
                state.goals |= self.ledger.goal(("turn", loop.site, turn))
            states = self._block(loop.body, going)
            for state in states:
                self._carry(loop, state, is_first=False)
            states, turn = self._merged(states), turn + 1
        self._loops.pop()
        self.point, self._margins = outside, outer_margins
        return self._merged(ended)

    def _carry(self, loop: Loop, state: State[M], is_first: bool) -> None:
        values = [self._get(carry.initial if is_first else carry.following, state) for carry in loop.carries]
        for register in () if is_first else self.plan.locals(loop):
            state.registers[register] = self.plan.registers[register]
        for carry, value in zip(loop.carries, values, strict=True):
            state.registers[carry.register] = value

    def _enter(self, loop: Loop, state: State[M], wanted: int) -> bool:
        """Whether the loop may be long enough to be worth shortening."""
        length = None if loop.length is None else self._get(loop.length, state)
        if length is None or isinstance(length, int):
            return length is None or length > SHORT
        if self.policy.is_probe:
            low, high = state.assumptions.bounds(length)
            chosen = max(low, min(wanted, high))
            state.assumptions, self.has_left_out = (
                state.assumptions.narrowed(length, chosen, chosen) or state.assumptions,
                True,
            )
        return False

    def _is_open(self, loop: Loop, state: State[M]) -> bool:
        """Whether the path does not know how long the loop is."""
        return loop.length is None or not isinstance(
            state.assumptions.resolve(self.value(loop.length, state.registers)), int
        )

    def _probed(
        self, loop: Loop, going: list[State[M]], leaving: list[State[M]], goes_on: bool
    ) -> tuple[list[State[M]], list[State[M]]]:
        if not (self.policy.is_probe and loop.length is None and going and leaving):
            return going, leaving
        self.has_left_out = True
        return (going, []) if goes_on else ([], leaving)

    def _unseen(self, loop: Loop, states: list[State[M]], seen: dict[Hashable, int]) -> list[State[M]]:
        """Cut the paths that are where one was on an earlier turn, since they will fare as that one does."""
        kept: list[State[M]] = []
        new: dict[Hashable, int] = {}
        for state in states:
            key = self._key(state, Detail.OUTLINE)
            if key in seen and self._is_open(loop, state) and not self._is_near_end(loop, state):
                self.stand_ins.append((state.goals, seen[key]))
                self.has_left_out = True
            else:
                new[key] = seen.get(key) or self.ledger.goal(("mark", self.ledger.time, len(new)))
                state.goals |= new[key]
                kept.append(state)
        seen.update(new)
        return kept

    def _skip(self, history: History, states: list[State[M]]) -> int:
        """Skip the periods that are sure to repeat the last one, and give their turns."""
        period = history.period()
        if period is None or self._margins is None:
            return 0
        laps = self._in_step(period.length, period.laps) if self.is_logging else period.laps
        if laps > 0:
            for state, mark in zip(states, history.advance(states, period.length, laps), strict=True):
                state.machine.skip(mark, laps, self.point)
            self._margins += [each._replace(value=each.value + by * laps) for each, by in period.margins if by]
            self._margins.append(Margin(laps, laps, laps))
        return max(laps, 0) * period.length

    def _in_step(self, length: int, laps: int) -> int:
        """Threads must skip alike, though a producer's loop is often shorter than its consumer's by its prologue."""
        unit, slack = math.lcm(length, self.plan.modulus), 2 * self.plan.modulus
        most = length * laps
        same = [turns for turns in self._skips if turns % length == 0 and most - 2 * slack - unit <= turns <= most]
        turns = max(same, default=(most - slack) // unit * unit)
        if turns > 0 and not same:
            self._skips.append(turns)
        return turns // length
