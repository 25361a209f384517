"""A dict where `pallas_call` wants a backend's CompilerParams."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.api.rewrites.params import params_class, use_params_class
from pallas_lint.checks.base import Rule
from pallas_lint.model.api.events import ApiParamsDict


class CompilerParamsDict(Rule):
    code = "PAL604"
    name = "compiler-params-dict"

    def visit_ApiParamsDict(self, event: ApiParamsDict) -> None:
        self._report(event.node, event.literal)

    def _report(self, node: cst.CSTNode, literal: cst.BaseExpression | None) -> None:
        symbol = params_class(literal, self.jax.number)
        instead = f"`{symbol}(...)`" if symbol else "the backend's `CompilerParams(...)`"
        self.report(
            node,
            f"`compiler_params` is a dict, which fails when {self.jax} lowers the call; pass {instead}",
            fix=(lambda edit: use_params_class(edit, literal)) if literal else None,
        )
