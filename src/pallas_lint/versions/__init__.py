"""Every use of Pallas in a file, called or not, compared with the API of one JAX version.

This pass does not trace. It resolves names on the standard library's tree, and asks for libcst nodes only where the
table marks a use as suspect.
"""

from __future__ import annotations

from collections.abc import Iterable

from pallas_lint.data import api
from pallas_lint.project.reexports import Reexports
from pallas_lint.settings import JaxVersion
from pallas_lint.syntax.source import Source
from pallas_lint.versions.calls import CallScan
from pallas_lint.versions.conditions import GuardOutcome
from pallas_lint.versions.guards import TYPE_ERRORS, Guards
from pallas_lint.versions.locate import Locator
from pallas_lint.versions.names import NameScan
from pallas_lint.versions.resolve import NameResolver


def api_events(source: Source, jax: JaxVersion, reexports: Reexports) -> Iterable[object]:
    """The events of `events.py`: the unguarded uses that fail or warn in this version."""
    if jax.number < api.releases()[0]:
        return []
    resolver = NameResolver(source.scopes, jax.number, reexports)
    guards, locator = Guards(resolver), Locator(source)
    calls = CallScan(resolver, guards, locator)
    events = list(calls.events())
    return [*NameScan(resolver, guards, locator, calls.covered).events(), *events]


def adapts_to_jax(source: Source, jax: JaxVersion) -> bool:
    """Whether a test of JAX's version or features, or a handler of its errors, excuses any code in the file."""
    guards, uses = Guards(NameResolver(source.scopes, jax.number, Reexports(source.path))), source.scopes.uses
    regions = {region for _, region in uses.calls} | {region for reads in uses.reads.values() for _, region in reads}
    return any(guards.excuses(region, TYPE_ERRORS) or guards.reach(region) is GuardOutcome.TRUE for region in regions)
