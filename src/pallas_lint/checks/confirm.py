"""Telling a mistake from an impossible path.

Two flags that the tracer takes as independent may be tied together by code that it cannot see, as when `has_bias` adds
a spec and `bias is not None` adds the operand. A path on which they disagree shows a mistake that no caller can meet.
The mark of such a claim is that reversing either flag alone makes the same place come out right.
"""

from __future__ import annotations

from pallas_lint.checks.base import Claim
from pallas_lint.checks.dispatch import Dispatcher
from pallas_lint.model.explorer import Explorer, Run
from pallas_lint.model.paths import flipped

MAX_REVERSALS = 48


def confirmed(claims: list[Claim], run: Run, explorer: Explorer, dispatcher: Dispatcher) -> list[Claim]:
    """The claims that at most one of the path's decisions is needed for."""
    if not claims or len(run.decisions) < 2:
        return claims
    mended = dict.fromkeys(map(identity, claims), 0)
    # The last decisions are the nearest to the claims; those in code without Pallas come after them.
    order = sorted(range(len(run.decisions)), key=lambda i: (not run.decisions[i].matters, -i))
    for position in order[:MAX_REVERSALS]:
        other = explorer.run(flipped(run.decisions, position))
        reached = {(type(event), event.node) for event in other.events}
        repeated = set(map(identity, dispatcher.claims(other.events)))
        for key in {identity(claim) for claim in claims if (type(claim.event), claim.event.node) in reached} - repeated:
            mended[key] += 1
        if min(mended.values()) > 1:
            break
    return [claim for claim in claims if mended[identity(claim)] < 2]


def identity(claim: Claim) -> tuple[str, object]:
    return claim.rule.code, claim.node
