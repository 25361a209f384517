"""The body of `pl.when` or of a loop does not take the arguments that it is given."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import Arity
from pallas_lint.syntax.editor import Editor

_CALLERS = ("pl.when", "pl.loop", "plsc.parallel_loop", "lax.fori_loop")
_GIVEN = ("no arguments", "the index", "the index and the carry")
_ADVICE = (
    "remove the parameters, and use the kernel's own variables in the body",
    "give it one parameter, the index, and use the kernel's own variables for the rest",
    "give it two parameters, with several carried values in one tuple",
)


def _receiver(function: cst.FunctionDef | cst.Lambda, edit: Editor) -> cst.CSTNode | None:
    """The decorator of a definition, or the call in which a lambda is written."""
    if isinstance(function, cst.FunctionDef):
        return function.decorators[-1].decorator if function.decorators else None
    argument = edit.source.parent(function)
    return edit.source.parent(argument) if isinstance(argument, cst.Arg) else None


class ControlFlowBodyArityMismatch(Rule):
    code, name = "PAL225", "control-flow-body-arity-mismatch"
    spoils = Spoils.EFFECTS

    def visit_Arity(self, op: Arity) -> None:
        if op.caller not in _CALLERS or op.fits or not op.in_kernel or op.given >= len(_GIVEN):
            return
        function, count = op.function, op.least if op.least > op.given else op.most
        if op.missing_keywords:
            takes, advice = f"needs the keyword `{op.missing_keywords[0]}`", "give that parameter a default"
        else:
            takes, advice = f"takes {count} argument{'s' * (count != 1)}", _ADVICE[op.given]
        if op.caller == "pl.loop" and (op.given, count) == (1, 2):
            advice = "pass `init_carry=` if the second is a carry, or else remove it"

        def add_index(edit: Editor) -> None:
            is_only_use = op.site.node is op.node and op.site.value is function
            if is_only_use and (op.given, op.most) == (1, 0) and not op.missing_keywords:
                edit.add_parameter(function.node, edit.fresh_name("_i"))
                if (user := _receiver(function.node, edit)) and edit.library(user).startswith(op.caller):
                    edit.only_for(function.node, user)

        self.report(
            op.node,
            f"`{function.name}` {takes} but `{op.caller}` calls it with {_GIVEN[op.given]}, "
            f"which raises TypeError; {advice}",
            fix=add_index,
        )
