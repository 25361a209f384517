"""The one place that decides whether a fix is safe.

A fix is safe only if every use of the edited code is known and is wrong in the same way, evaluation order and short
circuits stay, and the result is what JAX would have computed. The rule vouches for the last, and names the premises on
which that rests. The syntax must then show that they hold for every caller and path, since tracing sees only some.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pallas_lint.findings import Span
from pallas_lint.syntax.code_index import CodeIndex
from pallas_lint.syntax.proposal import Premises, Proposal


class Use(NamedTuple):
    """One time that tracing met the code at fault.

    `proposal` is the fix that was called for that time; None if there was no mistake, or no fix. `is_general` says that
    the function that holds the edit was given unknown arguments, and that each of its branches was taken.
    """

    proposal: Proposal | None
    is_mistake: bool
    is_general: bool


def is_safe(proposal: Proposal, uses: Sequence[Use] | None, code: CodeIndex, rests_on_a_guess: bool) -> bool:
    """`uses` is None for a mistake that the text shows without tracing, and that every use therefore makes."""
    if rests_on_a_guess or not _holds(proposal, code):
        return False
    written = "\n".join(edit.text for edit in proposal.changes)
    if not (proposal.premises.call_only_raises or code.evaluation.is_kept(proposal.before, proposal.after, written)):
        return False
    return uses is None or (proposal.premises != Premises() and _all_agree(proposal, uses, code))


def _all_agree(proposal: Proposal, uses: Sequence[Use], code: CodeIndex) -> bool:
    if proposal.premises.any_arguments:
        uses = [use for use in uses if use.is_general]  # They stand for all the others.
    if proposal.premises.is_harmless:
        uses = [use for use in uses if use.is_mistake]
    others = [use.proposal for use in uses]
    return bool(others) and all(
        other is not None and other.edits == proposal.edits and (other == proposal or _holds(other, code))
        for other in others
    )


def _holds(proposal: Proposal, code: CodeIndex) -> bool:
    premises, edited = proposal.premises, [edit.span for edit in proposal.changes]
    if premises.is_doubtful or (premises.any_arguments and any(_has_inner_callers(span, code) for span in edited)):
        return False
    # What one caller writes, as in keywords that a wrapper forwards, says nothing of the others.
    places = [*edited, *(user for _, users in premises.users for user in users or ())]
    homes = {code.top_level_line(span) for span in places}
    return all(
        code.top_level_line(span) in homes and code.kinds.of(code.tree.at(span)) >= kind
        for span, kind in premises.kinds
    ) and all(_goes_only_to(users, value, code) for value, users in premises.users)


def _has_inner_callers(span: Span, code: CodeIndex) -> bool:
    """Whether the place is in a nested function whose arguments need not follow from the outer function's."""
    return not all(map(code.flow.handovers, code.tree.functions_around(code.tree.at(span))[:-1]))


def _goes_only_to(users: frozenset[Span] | None, value: Span, code: CodeIndex) -> bool:
    """A value that reaches one user twice, as the grid and as an argument of the kernel, has a second use."""
    is_user = code.flow.is_jax if users is None else set(map(code.tree.at, users)).__contains__
    reached = [arrival.user for arrival in code.flow.arrivals(code.tree.at(value), is_user) or ()]
    return len(reached) == 1 or (users is not None and len(reached) == len(set(reached)) > 0)
