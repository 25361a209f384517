"""A module, name or enum member that the project's JAX has removed, or has deprecated."""

from __future__ import annotations

from functools import partial

from pallas_lint.checks.api import wording
from pallas_lint.checks.api.rewrites.calls import rewrite_call
from pallas_lint.checks.api.rewrites.names import rename, successor_of
from pallas_lint.checks.base import Rule
from pallas_lint.data.api import Availability
from pallas_lint.data.limits import LAST_WITH_TRITON
from pallas_lint.settings import show_version
from pallas_lint.versions.events import ApiName
from pallas_lint.versions.paths import is_missing

_TRITON_IF_ASSUMED = (
    "was removed in JAX {since} and raises {error} from then on. No pin or setting gives the JAX version, so Triton "
    f"code is checked as for JAX {show_version(LAST_WITH_TRITON)} (assumed)"
)


class _OutdatedName(Rule):
    state: Availability
    outcome: str
    otherwise: str

    def visit_ApiName(self, event: ApiName) -> None:
        if event.status.state is not self.state:
            return
        if not event.is_import and is_missing(event.path.rpartition(".")[0], self.jax.number):
            return  # The import of its module fails first.
        since, outcome = show_version(event.status.since), self.outcome
        if event.symbol == "pltriton" and self.jax.assumed:
            outcome = _TRITON_IF_ASSUMED
        message = f"`{wording.written(event)}` {outcome.format(since=since, jax=self.jax, error=wording.error(event))}"
        if new := successor_of(event, self.jax.number):
            self.report(event.node, f"{message}; write `{new.shown}`", fix=partial(rename, event=event, new=new))
        else:
            advice = wording.advice(event.symbol, self.jax.number, self.otherwise.format(since=since))
            self.report(event.node, f"{message}; {advice}", fix=partial(rewrite_call, event=event))


class RemovedName(_OutdatedName):
    code = "PAL601"
    name = "removed-name"
    state = Availability.REMOVED
    outcome = "was removed in JAX {since} and raises {error} in {jax}"
    otherwise = "no replacement is known, so do without it or require jax<{since}"


class DeprecatedName(_OutdatedName):
    code = "PAL606"
    name = "deprecated-name"
    state = Availability.DEPRECATED
    outcome = "is deprecated since JAX {since}: {jax} warns, and a later release will remove it"
    otherwise = "no replacement is known, so plan to do without it"
