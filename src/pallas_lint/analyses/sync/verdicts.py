"""Whether a skeleton has a fault that no input avoids.

Unknown sizes and data may be tied together in ways that the source does not show. So the paths that fail are taken to
be those that no caller brings about, and a fault counts only if every path to some goal fails.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from pallas_lint.analyses.sync.contents import Contents
from pallas_lint.analyses.sync.events import Violation
from pallas_lint.analyses.sync.executor import Executor, GivesUp, Policy
from pallas_lint.analyses.sync.machine import Synchroniser
from pallas_lint.analyses.sync.plans import Plan
from pallas_lint.analyses.sync.skeleton import Skeleton, Warps, When, actions_in
from pallas_lint.analyses.sync.states import M, State
from pallas_lint.analyses.sync.threads import Log, OutOfStep, play

PROBE = Policy(is_probe=True, steps=12_000, paths=4)
WIDE_PROBE = Policy(is_probe=True, steps=40_000, paths=24)
SEARCH = Policy(is_probe=False, steps=40_000, paths=48)
CONFIRMATION = Policy(is_probe=False, steps=160_000, paths=128, slots=3, spare=2)


class Verdict(NamedTuple):
    fault: Violation | None = None
    is_exact: bool = True  # No length of a loop and no number of slots was left out.
    failure: str | None = None  # Why the skeleton could not be run.
    ran: frozenset[int] = frozenset()  # The sites that some path came to.
    lost: tuple[tuple[int, str], ...] = ()  # The counters that it lost sight of, with the reasons.


Runner: TypeAlias = Callable[[Plan, Policy], Verdict]


def _judged(executor: Executor[M], ended: list[State[M]]) -> Verdict:
    ledger, plan = executor.ledger, executor.plan
    clean = functools.reduce(int.__or__, (state.goals for state in ended), ledger.clean)
    for goals, mark in reversed(executor.stand_ins):
        clean |= goals if mark & clean else 0
    if any(
        type(s) is When and s.site not in executor.entered and plan.skeleton.terms[s.test].inputs
        for s in plan.statements
    ):
        for goals, _ in executor.stand_ins:  # A branch that only a longer loop reaches may set things right.
            clean |= goals
    marks = sum(bit for name, bit in ledger.goals.items() if type(name) is tuple and name[0] == "mark")
    doomed = functools.reduce(int.__or__, (failure.goals for failure in ledger.failures), 0) & ~clean & ~marks
    verdict = Verdict(
        None,
        not (executor.has_left_out or plan.has_unknown_slots),
        ran=frozenset(executor.entered),
        lost=tuple(executor.lost.items()),
    )
    if not doomed:
        return verdict
    # The path that got furthest made the fewest wrong guesses. Its fault is told as it first showed.
    failures = [failure for failure in ledger.failures if failure.goals & doomed & -doomed]
    best = max(reversed(failures), key=lambda failure: (failure.goals & ~marks).bit_count()).fault
    first = next(f for _, f, _ in failures if f.kind is best.kind and f.event.action is best.event.action)
    return verdict._replace(fault=first)


def _lone_machine(plan: Plan) -> Synchroniser:
    machine = Synchroniser(plan.setting())
    machine.lost = frozenset(counter for counter, arrivals in machine.setting.arrivals.items() if arrivals < 1)
    return machine


def run_alone(plan: Plan, policy: Policy) -> Verdict:
    """Each thread by itself."""
    verdict = Verdict()
    for thread in range(plan.skeleton.threads):
        executor: Executor[Synchroniser] = Executor(plan, policy)
        own = _judged(executor, executor.run([executor.start(_lone_machine(plan))], thread))
        verdict = own._replace(is_exact=own.is_exact and verdict.is_exact, ran=own.ran | verdict.ran)
        if verdict.fault:
            break
    return verdict


def run_together(plan: Plan, policy: Policy) -> Verdict:
    if plan.skeleton.threads == 1 and Warps not in map(type, plan.statements):
        return run_alone(plan, policy)
    try:
        return _run_logged(plan, policy)
    except OutOfStep:
        return _run_logged(plan, policy._replace(may_skip=False))


def _run_logged(plan: Plan, policy: Policy) -> Verdict:
    executor: Executor[Log] = Executor(plan, policy, is_logging=True)
    states, setting = [executor.start(Log([]))], plan.setting()
    for thread in range(plan.skeleton.threads):
        states = executor.run(states, thread)
    ended = []
    for state in states:
        if fault := play(state.machine, setting, plan.skeleton.threads, state):
            state.fail(fault)
        else:
            ended.append(state)
    return _judged(executor, ended)


def run_contents(plan: Plan, policy: Policy) -> Verdict:
    """With several threads, each is run once to see what it sets, and again with what the others set taken as set."""
    threads, memories = range(plan.skeleton.threads), plan.skeleton.memories

    def run(thread: int, machine: Contents) -> Verdict:
        executor: Executor[Contents] = Executor(plan, policy)
        return _judged(executor, executor.run([executor.start(machine)], thread))

    if len(threads) == 1:
        return run(0, Contents(memories))
    firsts = [Contents([memory._replace(is_private=False) for memory in memories]) for _ in threads]
    verdicts = list(map(run, threads, firsts))
    for thread in threads:
        others = [place for each in firsts if each is not firsts[thread] for place in each.written]
        verdicts.append(run(thread, Contents(memories, others)))
    worst = next((each for each in verdicts if each.fault), verdicts[0])
    return worst._replace(is_exact=all(each.is_exact for each in verdicts))


@functools.lru_cache(maxsize=256)
def probe(skeleton: Skeleton, run: Runner) -> Verdict:
    """This clears most skeletons. A fault that it finds needs `search`, unless the verdict is exact."""
    try:
        return run(Plan(skeleton, PROBE.slots), PROBE)
    except GivesUp as reason:
        return Verdict(failure=str(reason))


@functools.lru_cache(maxsize=64)
def search(skeleton: Skeleton, run: Runner) -> Verdict:
    """Look for a fault on all paths, and again with longer loops and more slots."""
    plan = Plan(skeleton, SEARCH.slots)
    try:
        for slots in (2, 3, 4) if plan.has_unknown_slots else (2,):
            if (other := run(Plan(skeleton, slots), WIDE_PROBE)).fault is None:
                return other
        found = run(plan, SEARCH)
        if found.fault is None or found.is_exact:
            return found
        again = run(Plan(skeleton, CONFIRMATION.slots), CONFIRMATION)
        return found if again.fault else again
    except GivesUp as reason:
        return Verdict(failure=str(reason))


@functools.lru_cache(maxsize=64)
def unreached(skeleton: Skeleton) -> frozenset[int]:
    """The sites of the actions that no path comes to."""
    try:
        ran = run_alone(Plan(skeleton, SEARCH.slots), SEARCH).ran
    except GivesUp:
        return frozenset()
    return frozenset(action.site for action in actions_in(skeleton.body)) - ran
