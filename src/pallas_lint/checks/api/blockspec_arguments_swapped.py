"""A BlockSpec with its index map before its block shape."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.api.base import TracedApiRule
from pallas_lint.checks.api.rewrites.indexing import keywords, positional
from pallas_lint.data.api_usages import SHAPE_FIRST
from pallas_lint.ir.ops import Construct
from pallas_lint.ir.values import function_of
from pallas_lint.settings import show_version
from pallas_lint.syntax.editor import Editor
from pallas_lint.versions.events import ApiSwappedBlockSpec


class BlockSpecArgumentsSwapped(TracedApiRule):
    code = "PAL605"
    name = "blockspec-arguments-swapped"

    def visit_ApiSwappedBlockSpec(self, event: ApiSwappedBlockSpec) -> None:
        self._report(event.node)

    def visit_Construct(self, event: Construct) -> None:
        """The index map may come through a parameter or from a call."""
        first = event.obj.args.positional[:1] if event.obj.kind.endswith("BlockSpec") else ()
        if first and function_of(first[0].value) and self.jax.number >= SHAPE_FIRST.deprecated and self.trusts_tracer:
            self._report(first[0].node, is_traced=True)

    def _report(self, node: cst.CSTNode, is_traced: bool = False) -> None:
        outcome = "raises TypeError" if self.jax.number >= SHAPE_FIRST.removed else "warns"
        self.report(
            node,
            f"BlockSpec takes the block shape first since JAX {show_version(SHAPE_FIRST.deprecated)}, so an index map "
            f"in that place {outcome} in {self.jax}; write `BlockSpec(block_shape, index_map)`",
            fix=lambda edit: _swap(edit, node, is_traced),
        )


def _swap(edit: Editor, node: cst.CSTNode, is_traced: bool) -> None:
    if is_traced:
        edit.unsafe()  # Another caller may pass them in the right order.
    argument = edit.source.parent(node)
    call = argument and edit.source.parent(argument)
    values = positional(call) if isinstance(call, cst.Call) else None
    if not (isinstance(call, cst.Call) and isinstance(node, cst.BaseExpression) and values and node in values):
        return
    after = values[values.index(node) + 1 :]
    if "index_map" in keywords(call):
        return
    if not after:
        edit.prefix(node, "index_map=")
    elif not isinstance(after[0], cst.Lambda):
        edit.replace_with_parentheses(node, edit.text(after[0]))
        edit.replace_with_parentheses(after[0], edit.text(node))
