"""An argument that the project's JAX has removed, or has deprecated."""

from __future__ import annotations

from functools import partial

from pallas_lint.checks.api import wording
from pallas_lint.checks.api.base import ArgumentRule
from pallas_lint.checks.api.rewrites.arguments import mend_argument, new_keyword
from pallas_lint.data.api import Availability
from pallas_lint.settings import show_version
from pallas_lint.versions.events import ApiArgument


class _OutdatedArgument(ArgumentRule):
    outcome: str

    def report_argument(self, event: ApiArgument) -> None:
        new = new_keyword(event.callee, event.keyword, self.jax.number)
        subject = f"{event.callee}({event.keyword}=)"
        advice = f"write `{new}=`" if new else wording.advice(subject, self.jax.number, "leave it out")
        outcome = self.outcome.format(since=show_version(event.status.since), jax=self.jax)
        message = f"The `{event.keyword}` argument of `{event.callee}` {outcome}; {advice}"
        self.report(event.node, message, fix=partial(mend_argument, event=event))


class RemovedArgument(_OutdatedArgument):
    code = "PAL602"
    name = "removed-argument"
    state = Availability.REMOVED
    outcome = "was removed in JAX {since}, so the call fails in {jax}"


class DeprecatedArgument(_OutdatedArgument):
    code = "PAL607"
    name = "deprecated-argument"
    state = Availability.DEPRECATED
    outcome = "is deprecated since JAX {since}: {jax} warns, and a later release will remove it"
