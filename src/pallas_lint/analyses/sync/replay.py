"""Running an outline turn by turn.

A loop is traced once, with a symbolic index. Here its first turns and its last are played with the index put in. For
the turns between, only what may end a copy is applied.
"""

from __future__ import annotations

from pallas_lint.analyses.sync.flights import Flights, Hazard, Moment
from pallas_lint.analyses.sync.moments import Guard, Turn
from pallas_lint.analyses.sync.outline import Block, outline
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Op, remembered
from pallas_lint.symbolic.algebra import atoms, axes, is_exact
from pallas_lint.symbolic.conditions import as_condition, less
from pallas_lint.symbolic.symbols import Axis, Size

FIRST_TURNS = 4  # Enough for three slots to wrap around.
MAX_STEPS = 200  # Past this, only the last turn of each loop is played.


class _Replay:
    def __init__(self, trace: Trace) -> None:
        self.flights = Flights(trace)
        self.steps = self.serial = self.lap = 0

    def play(self, block: Block, turn: Turn, guard: Guard) -> None:
        for step in block.steps:
            self.steps += 1
            if not isinstance(step, Block):
                self.flights.apply(Moment(step, turn, guard, self.lap))
            elif step.axis is not None:
                self._loop(step, step.axis, turn, guard)
            elif inner := guard.given(as_condition(turn.value(step.test))):
                self.play(step, turn, inner)

    def _loop(self, block: Block, axis: Axis, outer: Turn, guard: Guard) -> None:
        count = guard.constraints.resolve(outer.value(axis.count))
        bounds = atoms(axis.count)
        is_static = is_exact(axis.count) and not axes(axis.count)
        is_choice = not is_static and outer.parent is not None  # It may be empty on just some turns of the outer loop.

        def turn(values: dict[Axis, Size]) -> Turn:
            self.serial += 1
            return Turn(outer, self.serial, dict(values.items()), bounds)

        def run(index: Size, earlier: int) -> bool:
            """Play one turn, which follows at least so many others. False if the loop does not get that far."""
            is_entered = not earlier and is_static and not isinstance(count, int)
            inner = guard if is_entered else guard.given(less(earlier, count), is_choice)
            if inner is not None:
                self.lap += earlier > 0
                self.flights.renew(block.renews)
                if block.is_pipeline:
                    self.flights.settle()
                self.play(block, turn({axis: index}), inner)
            return inner is not None

        played = 0
        while played < (FIRST_TURNS if block.syncs else 2) and (self.steps < MAX_STEPS or count == 1):
            if not run(played, played):
                return
            played += 1
        if count != played and count != played + 1:
            self.flights.skip(block.syncs, turn({}), guard)
        if block.syncs:
            run(count - 1, played)


@remembered  # Every rule asks about one trace, then about the next.
def _hazards(trace: Trace) -> dict[Op, list[Hazard]]:
    if not trace.finished or trace.backend is None:
        return {}
    replay = _Replay(trace)
    replay.play(outline(trace), Turn(None, 0, {}, ()), Guard(trace.constraints))
    found: dict[Op, list[Hazard]] = {}
    for hazard in replay.flights.finish():
        found.setdefault(hazard.start, []).append(hazard)
    return found


def hazards(start: Op, kind: str) -> list[Hazard]:
    """What surely goes wrong with a started copy, of one of the kinds that `Hazard` lists."""
    return [hazard for hazard in _hazards(start.trace).get(start, ()) if hazard.kind == kind]
