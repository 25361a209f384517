"""The body of `pl.when` or of a loop does not take the arguments that it is given."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.model.events import Arity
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

    def visit_Arity(self, event: Arity) -> None:
        if event.caller not in _CALLERS or event.fits or not event.in_kernel or event.given >= len(_GIVEN):
            return
        function, count = event.function, event.least if event.least > event.given else event.most
        if event.missing_keywords:
            takes, advice = f"needs the keyword `{event.missing_keywords[0]}`", "give that parameter a default"
        else:
            takes, advice = f"takes {count} argument{'s' * (count != 1)}", _ADVICE[event.given]
        if event.caller == "pl.loop" and (event.given, count) == (1, 2):
            advice = "pass `init_carry=` if the second is a carry, or else remove it"

        def add_index(edit: Editor) -> None:
            is_only_use = event.site.node is event.node and event.site.value is function
            if is_only_use and (event.given, event.most) == (1, 0) and not event.missing_keywords:
                edit.add_parameter(function.node, edit.fresh_name("_i"))
                if (user := _receiver(function.node, edit)) and edit.library(user).startswith(event.caller):
                    edit.only_for(function.node, user)

        self.report(
            event.node,
            f"`{function.name}` {takes} but `{event.caller}` calls it with {_GIVEN[event.given]}, "
            f"which raises TypeError; {advice}",
            fix=add_index,
        )
