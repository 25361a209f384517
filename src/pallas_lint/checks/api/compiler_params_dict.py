"""A dict where a launcher wants a backend's CompilerParams."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.api.base import TracedApiRule
from pallas_lint.checks.api.rewrites.params import params_class, use_params_class
from pallas_lint.data.api_usages import rejects_params_dict
from pallas_lint.ir.ops import Build
from pallas_lint.versions.events import ApiParamsDict


class CompilerParamsDict(TracedApiRule):
    code = "PAL604"
    name = "compiler-params-dict"

    def visit_ApiParamsDict(self, event: ApiParamsDict) -> None:
        self._report(event.node, event.literal)

    def visit_Build(self, event: Build) -> None:
        """The dict may come through a parameter or from a call."""
        params = event.built.arg("compiler_params")
        if params and type(params.value) is dict:
            is_nested = any(type(value) is dict for value in params.value.values())
            if rejects_params_dict(event.built.kind, self.jax.number, is_nested) and self.trusts_tracer:
                self._report(params.node, None)

    def _report(self, node: cst.CSTNode, literal: cst.BaseExpression | None) -> None:
        symbol = params_class(literal, self.jax.number)
        instead = f"`{symbol}(...)`" if symbol else "the backend's `CompilerParams(...)`"
        self.report(
            node,
            f"`compiler_params` is a dict, which fails when {self.jax} lowers the call; pass {instead}",
            fix=(lambda edit: use_params_class(edit, literal)) if literal else None,
        )
