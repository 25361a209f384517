"""What the API rules that also watch the tracer have in common."""

from __future__ import annotations

from functools import cached_property

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.data import api
from pallas_lint.ir.ops import Build
from pallas_lint.versions import adapts_to_jax
from pallas_lint.versions.events import ApiArgument


class TracedApiRule(Rule):
    @cached_property
    def trusts_tracer(self) -> bool:
        """The tracer sees through wrappers, but it takes both branches of a test of JAX that it cannot evaluate."""
        return not adapts_to_jax(self.context.source, self.jax)


class ArgumentRule(TracedApiRule):
    """Reports the arguments whose status is `state`."""

    state: api.Availability

    def report_argument(self, event: ApiArgument) -> None:
        raise NotImplementedError

    def visit_ApiArgument(self, event: ApiArgument) -> None:
        if event.status.state is self.state:
            self.report_argument(event)

    def visit_Build(self, event: Build) -> None:
        """A keyword may reach a launcher through a wrapper's `**kwargs`."""
        launch, version = event.built, self.jax.number
        for keyword, given in launch.args.keywords.items() if api.covers(version) else ():
            status = api.keyword_status(launch.kind, keyword, version)
            if status.state is self.state and self.trusts_tracer:
                node = self.context.source.parent(given.node)
                if isinstance(node, cst.Arg) and node.keyword and node.keyword.value == keyword:
                    self.report_argument(ApiArgument(node, launch.kind, keyword, status, None, None))
