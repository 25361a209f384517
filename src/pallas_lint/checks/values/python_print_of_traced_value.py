"""`print` or a format specification is given a traced value."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.traced_values import is_traced
from pallas_lint.ir.ops import Call, Formatted
from pallas_lint.ir.traced import Array
from pallas_lint.syntax.walk import quote

_ADVICE = 'use `pl.debug_print("{}", value)`'
_STRING_PARTS = (cst.FormattedStringExpression, cst.FormattedString, cst.ConcatenatedString, cst.Arg)


class PythonPrintOfTracedValue(Rule):
    code, name = "PAL238", "python-print-of-traced-value"
    calls = ("builtins.print",)

    def visit_Call(self, call: Call) -> None:
        for arg in call.args.positional if self.strict else ():
            if type(arg.value) is Array and arg.value.source is None and is_traced(arg.value, call):
                self._prints(call.node, arg.node)

    def visit_Formatted(self, op: Formatted) -> None:
        if not (op.has_format_spec or self.strict) or not is_traced(op.value, op):
            return
        user = self.context.source.parent(op.node)
        while isinstance(user, _STRING_PARTS):
            user = self.context.source.parent(user)
        if op.has_format_spec:
            self.report(
                op.node,
                f"{quote(op.node, 'This field')} is traced, so its format specification raises TypeError; {_ADVICE}",
                dedupe_key=user,
            )
        elif isinstance(user, cst.Call) and isinstance(user.func, cst.Name) and user.func.value == "print":
            self._prints(user, op.node)

    def _prints(self, call: cst.CSTNode, value: cst.CSTNode) -> None:
        self.report(
            call,
            f"`print` runs once, while the kernel is traced, and shows the type of {quote(value)} but no numbers; "
            + _ADVICE,
            dedupe_key=call,
        )
