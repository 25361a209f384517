"""A function is called after `@pl.when` or `@pl.loop` has run it and replaced it by None."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import BadCall
from pallas_lint.ir.values import Ran
from pallas_lint.syntax.editor import Editor

_DECORATORS = ("pl.when", "pl.loop", "pl.core_map", "pltpu.run_on_first_core", "plsc.parallel_loop")


class ControlFlowBodyCalled(Rule):
    code, name = "PAL226", "control-flow-body-called"
    spoils = Spoils.EFFECTS

    def visit_BadCall(self, op: BadCall) -> None:
        ran, node = op.value, op.node
        if type(ran) is not Ran or ran.decorator not in _DECORATORS:
            return
        name = ran.definition.value
        is_direct = isinstance(node, cst.Call) and isinstance(node.func, cst.Name) and node.func.value == name

        def delete(edit: Editor) -> None:
            statement, definition = edit.source.parent(node), edit.source.parent(ran.definition)
            if is_direct and isinstance(statement, cst.Expr) and isinstance(definition, cst.FunctionDef):
                block = list(getattr(edit.source.parent(definition), "body", ()))
                line = edit.source.parent(statement)
                if line in block and block.index(line) == block.index(definition) + 1:
                    edit.remove_failing_call(statement)
                    edit.assume_library(*(each.decorator for each in definition.decorators))
                    if getattr(node, "args", ()):
                        edit.unsafe()  # It asks for a turn that the loop may not make.

        self.report(
            node,
            f"`@{ran.decorator}` has already run `{name}` and left None in its name, so calling it raises TypeError; "
            + ("delete the call" if is_direct else "remove the decorator, or this use of the function"),
            related=[(ran.definition, "runs here")],
            fix=delete,
        )
