"""Every time that tracing met the code of a claim, with or without the mistake."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pallas_lint.checks.base import Claim
from pallas_lint.model.events import Event


class TracedPath(NamedTuple):
    """What one path showed, and all that the rules claimed of it."""

    events: Sequence[Event]
    claims: Sequence[Claim]
    covers: int | None  # The first line of its entry point, if the paths from there took each branch.
    raised: bool


def meetings(claim: Claim, paths: Sequence[TracedPath]) -> Iterator[tuple[TracedPath, Claim | None]]:
    """Each claim of the same mistake, and None for each time that the same code ran without one."""
    event = claim.event
    for path in paths:
        alike = [other for other in path.claims if other.rule is claim.rule and other.node is claim.node]
        yield from ((path, other) for other in alike)
        wrong = {other.event for other in alike}
        traces = {each.trace for each in wrong}
        for other in path.events:
            # A correct use may be an event of another kind: a store, where the mistake was an item assignment.
            is_alike = type(other) is type(event) or not (other.trace in traces or path.raised)
            if other.node is event.node and other not in wrong and is_alike:
                yield path, None
