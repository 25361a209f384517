"""Telling a mistake from an impossible path.

Two flags that the tracer takes as independent may be tied together by code that it cannot see, as when `has_bias` adds
a spec and `bias is not None` adds the operand. A path on which they disagree shows a mistake that no caller can meet.
The mark of such a candidate is that reversing either flag alone makes the same place come out right, or that some path
comes out right there although no single reversal does.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import libcst as cst

from pallas_lint.checks.base import Candidate
from pallas_lint.engine.dispatch import Dispatcher
from pallas_lint.engine.poison import has_real_sizes, identity, launches_of
from pallas_lint.interpreter.callers.tests import is_test
from pallas_lint.interpreter.exploration.budget import STEPS_FOR_REPEATS, WHOLE
from pallas_lint.interpreter.exploration.explorer import Explorer, PathResult
from pallas_lint.interpreter.exploration.paths import Basis, Decision, flipped
from pallas_lint.ir.invalid import Invalid
from pallas_lint.ir.ops import Arity, Launched, Op, ProgramId, Return, Scan, SpecTrees
from pallas_lint.syntax.collector import collect_young

STEPS_FOR_SUSPECTS = 60_000  # If some path came out right there, or a decision has fixed a size or a dtype.
STEPS_FOR_OTHERS = 5_000
MAX_TRIES = 2  # For a large entry point, a candidate that so many paths could not uphold is given up.
_STRUCTURAL = (Arity, ProgramId, Return, Scan, SpecTrees)
MAX_DOUBTFUL = 12  # Decisions that are each reversed before an error of Python's is called certain.
MAX_MODELS = 2  # Paths that came out right, whose decisions in other files are tried.


def _place(op: Op) -> tuple[type, object]:
    """A kernel meets its arguments at the launch, whichever function a flag chose for it."""
    owner = op.owner if type(op) is Arity and op.caller == "kernel" and not op.unpacked else None
    return type(op), owner.node if owner else op.node


def _is_interpreted(op: Op) -> bool:
    return op.trace.interpreted and not isinstance(op, Arity | ProgramId | Return | SpecTrees)


def _was_typed(op: Op, run: PathResult) -> bool:
    """A shape rule that accepts its operands leaves no operation behind."""
    if type(op) is not Invalid:
        return False
    node = op.node.value if isinstance(op.node, cst.Subscript | cst.AugAssign | cst.Assign) else op.node
    return id(node) in run.evaluated_ids


def _come_out_right(candidates: list[Candidate], run: PathResult, made: list[Candidate]) -> set[Hashable]:
    """Those of the candidates whose place this other path reached, without making them."""
    ops = (op for op in run.ops if not (type(op) is Launched and op.body.was_skipped))
    reached = {(_place(op), _is_interpreted(op)): op for op in ops}
    met = set()
    for candidate in candidates:
        # That an interpreter accepts it says nothing of the device.
        place = _place(candidate.op)
        op = reached.get((place, False)) or reached.get((place, _is_interpreted(candidate.op)))
        if _was_typed(candidate.op, run) or (op and candidate.rule.has_judged(op)):
            met.add(identity(candidate))
    return met - set(map(identity, made))


def _other_plans(
    decisions: list[Decision], right: list[PathResult]
) -> Iterator[tuple[list[Decision], Decision | None]]:
    """Paths that differ in all guesses, in all that is not the file's own, or in one decision; each with its change."""
    own = [decision for decision in decisions if decision.is_own]
    guesses = [decision for decision in decisions if decision.basis is Basis.GUESS]
    if guesses:
        yield [each.reversed() if each in guesses else each for each in decisions], guesses[0]
    if len(decisions) - len(own) > max(len(guesses), 1):
        yield [each if each.is_own else each.reversed() for each in decisions], None
        for path in right[:MAX_MODELS]:
            yield [*(decision for decision in path.decisions if not decision.is_own), *own], None
    # The likeliest suspects are the decisions that a path where all came out right made the other way, and
    # then those that turned an unknown size or dtype into a known one.
    other_ways = {(decision.site[0], not decision.outcome) for path in right for decision in path.decisions}
    suspects = [((each.site[0], each.outcome) in other_ways, each.fixes_a_value, each.basis) for each in decisions]
    tried: set[Decision] = set()
    for position in sorted(range(len(suspects)), key=lambda i: (suspects[i], i), reverse=True):
        changed = decisions[position]
        if changed.is_own:
            yield flipped(decisions, position), changed
        elif changed not in tried:  # Another file's test may lead to the mistake each time that it is met.
            alike = {each for each in decisions if (each.site[0], each.outcome) == (changed.site[0], changed.outcome)}
            tried |= alike
            yield [each.reversed() if each in alike else each for each in decisions], changed


@dataclass(eq=False, repr=False)
class _Evidence:
    """What reversing a path's decisions has shown about one of its candidates."""

    is_contested: bool  # Some explored path came out right there.
    is_elsewhere: bool  # It lies in another file, in a branch that this file's arguments may never enter.
    rests_on_types: bool  # It is no mistake in a branch that values of this type never enter.
    rests_on_sizes: bool  # It is no mistake if it takes a size that a test elsewhere only allows for.
    mended: int = 0  # By so many of the file's own decisions, each reversed alone.
    is_foreign: bool = False  # It rests on decisions that are not the file's own.
    mended_by_wrapper: bool = False
    avoided_by_kernel: bool = False

    def note(self, changed: Decision | None, is_right: bool, is_gone: bool, raised: bool) -> None:
        if changed is None or not changed.is_own:
            is_guess = changed is not None and changed.basis is Basis.GUESS
            self.is_foreign |= is_right or (
                is_gone and not raised and ((is_guess and self.rests_on_types) or self.is_elsewhere)
            )
        elif is_right:
            self.mended += 1
            self.is_foreign |= self.rests_on_sizes and changed.fixes_a_value
            self.mended_by_wrapper |= not changed.kernel
        else:
            self.avoided_by_kernel |= is_gone and not raised and bool(changed.kernel)

    @property
    def is_refuted(self) -> bool:
        return self.is_foreign or self.mended > 1 or (self.mended_by_wrapper and self.avoided_by_kernel)

    def stands(self, tried_all: bool) -> bool:
        """If some path came out right there, it stands only if reversing exactly one decision mends it."""
        return not self.is_refuted and (not self.is_contested or (tried_all and self.mended == 1))


class _Trial(NamedTuple):
    """What became of some candidates on another path."""

    right: set[Hashable]
    repeated: set[Hashable]
    raised: bool
    steps: int


def _try(other: PathResult, candidates: list[Candidate], dispatcher: Dispatcher, is_sized: bool) -> _Trial:
    made = dispatcher.candidates(other.ops, is_sized, {candidate.rule for candidate in candidates})
    return _Trial(_come_out_right(candidates, other, made), set(map(identity, made)), other.raised, other.steps)


def _survivors(
    candidates: list[Candidate],
    run: PathResult,
    explorer: Explorer,
    dispatcher: Dispatcher,
    right: list[tuple[PathResult, set[Hashable]]],
) -> list[Candidate]:
    """The candidates that need at most one of the path's decisions, and none that is not its own.

    `right` holds the paths on which some of them came out right, each with those candidates.
    """
    contested, source = {key for _, keys in right for key in keys}, explorer.program.source
    evidence = {
        identity(c): _Evidence(
            identity(c) in contested,
            source.chunk_of(c.node) is None,
            not isinstance(c.op, _STRUCTURAL),
            c.rule.rests_on_sizes,
        )
        for c in candidates
    }
    steps, rest_on_types = 0, any(each.rests_on_types for each in evidence.values())
    kernels = {launch.key for candidate in candidates for launch in launches_of(candidate)}
    decisions = [decision for decision in run.decisions if decision.kernel is None or decision.kernel in kernels]
    has_guesses = any(trace.is_called for trace in run.traces) or explorer.entry.is_sized
    has_guesses |= any(each.rests_on_sizes for each in evidence.values())
    plans = _other_plans(decisions, [path for path, _ in right])
    for plan, changed in islice(plans, explorer.budget.most.trials):
        is_suspect = right or has_guesses or (rest_on_types and changed is not None and changed.fixes_a_value)
        is_spent = changed is not None and steps > (STEPS_FOR_SUSPECTS if is_suspect else STEPS_FOR_OTHERS)
        if is_spent or all(each.is_refuted for each in evidence.values()):
            break
        collect_young()
        trial = _try(explorer.run(plan, kernels), candidates, dispatcher, explorer.entry.is_sized)
        steps += trial.steps
        for key, each in evidence.items():
            each.note(changed, key in trial.right, key not in trial.repeated, trial.raised)
    tried_all = explorer.budget.most == WHOLE and steps <= STEPS_FOR_SUSPECTS
    return [candidate for candidate in candidates if evidence[identity(candidate)].stands(tried_all)]


def _certain_failure(runs: list[PathResult], explorer: Explorer) -> PathResult | None:
    """A path on which Python itself raises on the way to a launch, if each of the others raises there or on purpose."""
    failing = [run for run in runs if run.cause]
    if not explorer.entry.proves_errors or explorer.not_explored or any(run.failure or not run.raised for run in runs):
        return None
    if len({run.cause.node for run in failing if run.cause}) != 1 or (cause := failing[0].cause) is None:
        return None
    routes, run = explorer.program.routes, failing[0]
    wrappers = (
        frame.function.chunk for frame in cause.frames[:-1] or cause.frames if not is_test(frame.function.chunk)
    )
    if not cause.in_kernel and not any(each in routes.to_launches(each.source) for each in wrappers):
        return None
    doubtful = [at for at, decision in enumerate(run.decisions) if not (decision.is_own and decision.is_explored)]
    if len(doubtful) > MAX_DOUBTFUL:
        return None
    kernels = {trace.launch.key for trace in run.traces if trace.launch and not trace.was_skipped}
    return run if all(explorer.run(flipped(run.decisions, at), kernels).raised for at in doubtful) else None


def feasible(
    runs: list[PathResult], explorer: Explorer, dispatcher: Dispatcher, known: set[Hashable]
) -> list[Candidate]:
    """The candidates of an entry point's paths that stand, but for those `known` already."""
    certain = _certain_failure(runs, explorer)
    every = ([*run.ops, run.cause] if run is certain else run.ops for run in runs)
    made = [dispatcher.candidates(ops, explorer.entry.is_sized) for ops in every]
    kept: dict[Hashable, Candidate] = {}
    tries: Counter[Hashable] = Counter()
    most = len(runs) if explorer.budget.steps < STEPS_FOR_REPEATS else MAX_TRIES
    covers = (
        None
        if explorer.not_explored or runs[-1].failure or explorer.entry.is_sized
        else explorer.entry.chunk.first_line
    )
    for run, candidates in zip(runs, made, strict=True):
        dispatcher.uses.note(run.ops, candidates, covers, run.raised)
        dispatcher.severities.note(run.ops, candidates)
        fresh = [c for c in candidates if (key := identity(c)) not in known and key not in kept and tries[key] < most]
        fresh = [c for c in fresh if not (c.is_poisoned or dispatcher.is_refuted(c))]
        kept.update((identity(c), c) for c in fresh if c.op is run.cause)
        fresh = [c for c in fresh if c.op is not run.cause]
        may_be_impossible = len(run.decisions) > 1 or not all(decision.is_own for decision in run.decisions)
        if may_be_impossible and run.failure:  # It cannot be run again, and sizes are too easily guessed wrong.
            fresh = [c for c in fresh if not (c.rule.rests_on_sizes or has_real_sizes(c))]
        elif fresh and may_be_impossible:
            tries.update(set(map(identity, fresh)))
            others = zip(runs, made, strict=True)
            right = [(other, keys) for other, theirs in others if (keys := _come_out_right(fresh, other, theirs))]
            fresh = _survivors(fresh, run, explorer, dispatcher, right)
        for candidate in fresh:
            kept.setdefault(identity(candidate), candidate)
    return list(kept.values())
