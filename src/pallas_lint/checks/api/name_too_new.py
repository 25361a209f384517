"""A module, name or enum member that came after the project's JAX."""

from __future__ import annotations

from pallas_lint.checks.api import wording
from pallas_lint.checks.api.rewrites.names import experimental_twin, rename, renaming_to
from pallas_lint.checks.base import Rule
from pallas_lint.data import api
from pallas_lint.settings import show_version
from pallas_lint.syntax.editor import Editor
from pallas_lint.versions.events import ApiName


class NameTooNew(Rule):
    code = "PAL608"
    name = "name-too-new"

    def visit_ApiName(self, event: ApiName) -> None:
        if event.status.state is not api.Availability.TOO_NEW:
            return
        version, since = self.jax.number, show_version(event.status.since)
        twin = experimental_twin(event, version)
        older = api.predecessor(event.symbol, version)
        new = twin or (renaming_to(older, event, version) if older else None)

        def fix(edit: Editor) -> None:
            if new:
                rename(edit, event, new)
            if not twin:
                edit.unsafe()  # The older name fails once JAX is upgraded.

        advice = f"write `{new.shown}`, or require jax>={since}" if new else f"require jax>={since}, or do without it"
        if (
            new
            and older
            and not twin
            and (last := api.status(older, api.newest_release())).state is api.Availability.REMOVED
        ):
            advice = f"require jax>={since}, or write `{new.shown}`, which JAX {show_version(last.since)} removed"
        self.report(
            event.node,
            f"`{wording.written(event)}` needs JAX {since} and raises {wording.error(event)} in {self.jax}; {advice}",
            fix=fix,
        )
