"""A keyword that came after the project's JAX."""

from __future__ import annotations

from pallas_lint.checks.api.base import ArgumentRule
from pallas_lint.checks.api.rewrites.arguments import rename_keyword
from pallas_lint.data import api
from pallas_lint.settings import show_version
from pallas_lint.versions.events import ApiArgument


class ArgumentTooNew(ArgumentRule):
    code = "PAL609"
    name = "argument-too-new"
    state = api.Availability.TOO_NEW

    def report_argument(self, event: ApiArgument) -> None:
        since = show_version(event.status.since)
        olds = [old for old, new in api.keyword_renames(event.callee).items() if new == event.keyword]
        old = next((name for name in olds if api.keyword_status(event.callee, name, self.jax.number).works), None)
        self.report(
            event.node,
            f"The `{event.keyword}` argument of `{event.callee}` needs JAX {since} and raises TypeError in {self.jax}; "
            + (f"write `{old}=`, or require jax>={since}" if old else f"require jax>={since}, or do without it"),
            fix=(lambda edit: rename_keyword(edit, event, old)) if old else None,
        )
