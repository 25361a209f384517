"""Reverse-mode differentiation through a launch."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.model.events import Differentiated


class GradWithoutCustomVjp(Rule):
    code, name = "PAL233", "grad-without-custom-vjp"

    def visit_Differentiated(self, event: Differentiated) -> None:
        self.report(
            event.node,
            f"`{event.by}` has to differentiate through kernel `{event.owner.name}`, which JAX cannot do; wrap the "
            "launch in `jax.custom_vjp` and give it a backward rule",
        )
