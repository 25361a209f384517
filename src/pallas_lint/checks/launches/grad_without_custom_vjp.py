"""Reverse-mode differentiation through a launch."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.ir.ops import Differentiated


class GradWithoutCustomVjp(Rule):
    code, name = "PAL233", "grad-without-custom-vjp"

    def visit_Differentiated(self, op: Differentiated) -> None:
        self.report(
            op.node,
            f"`{op.by}` has to differentiate through kernel `{op.owner.name}`, which JAX cannot do; wrap the "
            "launch in `jax.custom_vjp` and give it a backward rule",
        )
