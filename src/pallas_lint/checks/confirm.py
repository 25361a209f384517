"""Telling a mistake from an impossible path.

Two flags that the tracer takes as independent may be tied together by code that it cannot see, as when `has_bias` adds
a spec and `bias is not None` adds the operand. A path on which they disagree shows a mistake that no caller can meet.
The mark of such a claim is that reversing either flag alone makes the same place come out right, or that some path
comes out right there although no single reversal does.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from pallas_lint.checks.base import Claim
from pallas_lint.checks.dispatch import Dispatcher
from pallas_lint.model.events import Arity, Event
from pallas_lint.model.exploration.explorer import Explorer, Run
from pallas_lint.model.exploration.paths import Decision, flipped

STEPS_IF_CONTESTED = 60_000  # For a claim that some path has already shown to come out right.
STEPS_IF_UNCONTESTED = 5_000
MAX_MODELS = 2  # Paths that came out right, whose decisions in other files are tried.


def identity(claim: Claim) -> Hashable:
    return claim.rule.code, claim.node, claim.unless


def _place(event: Event) -> tuple[type, object]:
    """A kernel meets its arguments at the launch, whichever function a flag chose for it."""
    owner = event.owner if type(event) is Arity and event.caller == "kernel" and not event.unpacked else None
    return type(event), owner.node if owner else event.node


def _come_out_right(claims: list[Claim], run: Run, made: list[Claim]) -> set[Hashable]:
    """Those of the claims whose place this other path reached, without making them."""
    reached = set(map(_place, run.events))
    met = {identity(claim) for claim in claims if _place(claim.event) in reached}
    return met - set(map(identity, made))


def _other_plans(run: Run, right: list[Run]) -> Iterator[tuple[list[Decision], Decision | None]]:
    """Paths that differ in one decision or in all that are not the file's own; each with the own one that changed."""
    own = [decision for decision in run.decisions if decision.is_own]
    if len(run.decisions) - len(own) > 1:
        yield [each if each.is_own else each._replace(outcome=not each.outcome) for each in run.decisions], None
        for path in right[:MAX_MODELS]:
            yield [*(decision for decision in path.decisions if not decision.is_own), *own], None
    # The likeliest suspects are the decisions that a path where all came out right made the other way.
    other_ways = {(decision.site[0], not decision.outcome) for path in right for decision in path.decisions}
    suspects = [(decision.site[0], decision.outcome) in other_ways for decision in run.decisions]
    for position in sorted(range(len(suspects)), key=lambda i: (suspects[i], i), reverse=True):
        changed = run.decisions[position]
        yield flipped(run.decisions, position), changed if changed.is_own else None


def _survivors(
    claims: list[Claim], run: Run, explorer: Explorer, dispatcher: Dispatcher, right: list[tuple[Run, set[Hashable]]]
) -> list[Claim]:
    """The claims that need at most one of the path's decisions, and none that is not its own.

    `right` holds the paths on which some of them came out right, each with those claims.
    """
    mended = dict.fromkeys(map(identity, claims), 0)
    contested = {key for _, keys in right for key in keys}
    # In another file, a branch that this file's arguments may never enter is no concern of this file.
    elsewhere = {identity(claim) for claim in claims if explorer.program.source.chunk_of(claim.node) is None}
    by_wrapper, by_kernel = set[Hashable](), set[Hashable]()  # Mended outside a kernel, and avoided inside one.
    steps = STEPS_IF_CONTESTED if right else STEPS_IF_UNCONTESTED
    for plan, changed in _other_plans(run, [path for path, _ in right]):
        if steps <= 0 or min(mended.values()) > 1:
            break
        other = explorer.run(plan)
        steps -= other.steps
        made = dispatcher.claims(other.events, {claim.rule for claim in claims})
        good = _come_out_right(claims, other, made)
        gone = set() if other.raised else mended.keys() - set(map(identity, made))
        for key in good if changed else good | (gone & elsewhere):
            mended[key] += 1 if changed else 2
        if changed and changed.kernel:
            by_kernel |= gone - good
        elif changed:
            by_wrapper |= good
    # What is right elsewhere, and not for the sake of just one decision, needs several.
    tied = {key for key in contested if steps <= 0 or not mended[key]} | (by_wrapper & by_kernel)
    return [claim for claim in claims if mended[identity(claim)] < 2 and identity(claim) not in tied]


def confirmed(runs: list[Run], explorer: Explorer, dispatcher: Dispatcher, known: set[Hashable]) -> list[Claim]:
    """The claims of an entry point's paths that stand, but for those `known` already."""
    made = [dispatcher.claims(run.events) for run in runs]
    kept: dict[Hashable, Claim] = {}
    for run, claims in zip(runs, made, strict=True):
        fresh = [claim for claim in claims if identity(claim) not in known and identity(claim) not in kept]
        fresh = [c for c in fresh if c.unless is None or (explorer.is_exhaustive and not dispatcher.is_refuted(c))]
        may_be_impossible = len(run.decisions) > 1 or not all(decision.is_own for decision in run.decisions)
        if fresh and may_be_impossible and not run.failure:
            others = zip(runs, made, strict=True)
            right = [(other, keys) for other, theirs in others if (keys := _come_out_right(fresh, other, theirs))]
            fresh = _survivors(fresh, run, explorer, dispatcher, right)
        for claim in fresh:
            kept.setdefault(identity(claim), claim)
    return list(kept.values())
