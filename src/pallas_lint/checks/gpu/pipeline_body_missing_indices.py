"""A GPU pipeline's body that has no parameter for the grid indices."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.launches import GPU_PIPELINE, WARP_PIPELINE
from pallas_lint.ir.ops import Arity
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.syntax.walk import walk

if TYPE_CHECKING:
    from pallas_lint.syntax.editor import Editor

# With such a first parameter the indices are taken, and it is a Ref or the carry that has none.
_INDICES = re.compile(r"_.*|[ijk]+|[a-z]?i|(.*_)?(idxs?|index(es)?|indices|ids?|steps?|coords?|pos|position|unused)")


def _calls(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and name in (getattr(node.func, "id", None), getattr(node.func, "attr", None))


class PipelineBodyMissingIndices(Rule):
    code, name = "PAL423", "pipeline-body-missing-indices"
    stage = Stage.DECLARING
    spoils = Spoils.WIRING

    def visit_Arity(self, call: Arity) -> None:
        if call.caller != "pipeline" or call.owner is None or call.owner.kind not in (GPU_PIPELINE, WARP_PIPELINE):
            return
        parameters = parameters_of(call.site.value)
        if call.unpacked or call.most != call.given - 1 or parameters is None or not parameters.positional:
            return
        first, function, launcher = parameters.positional[0], call.function.node, call.owner.node
        if _INDICES.fullmatch(first.name.value):
            return

        def fix(edit: Editor) -> None:
            if any(_calls(node, call.function.name) for node in ast.walk(edit.source.tree)):
                return  # The new parameter would break that call.
            is_free = not any(isinstance(node, cst.Name) and node.value == "_" for node in walk(function))
            index = [*function.params.posonly_params, *function.params.params].index(first)
            edit.add_parameter(function, "_" if is_free else edit.fresh_name("_indices"), index)
            edit.only_for(function, launcher)
            edit.assume_library(launcher)

        self.report(
            call.node,
            f"{call.owner.kind} passes the grid indices before the Refs, but `{call.function.name}` has no parameter "
            f"for them, so tracing raises TypeError; add `_` before `{first.name.value}`",
            fix=fix,
        )
