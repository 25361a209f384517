"""Python needs a traced value as a plain number: for `range`, a list index, `int` or `float`."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.traced_values import cause, is_traced, jit_argument
from pallas_lint.ir.ops import Call, Coercion
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import has_known_length
from pallas_lint.syntax.walk import quote

_CONVERSION = ("ConcretizationTypeError", "keep it an array, and convert it with `.astype(...)` if need be")
_OUTCOMES = {
    "range": ("TracerIntegerConversionError", "use `@pl.loop(start, stop)`, or `lax.fori_loop` to carry values"),
    "index": ("TracerIntegerConversionError", "keep the items in a Ref and index that, or use `lax.switch`"),
    **dict.fromkeys(("int", "float", "item", "tolist"), _CONVERSION),
}


class PythonRangeOverTracedValue(Rule):
    code, name = "PAL213", "python-range-over-traced-value"
    spoils = Spoils.WRITES

    def visit_Coercion(self, op: Coercion) -> None:
        value = op.value
        if op.by not in _OUTCOMES or type(op.target) is Array or not is_traced(value, op):
            return
        if not value.is_leaf and isinstance(value.op, Call):  # A library function that may give a plain number.
            return
        if op.by == "index" and not has_known_length(op.target):  # Regrouped `*refs`, which may be one Ref in fact.
            return
        error, advice = _OUTCOMES[op.by]
        if static := jit_argument(value):
            advice = f"add `{static}` to `static_argnames`"
        if op.by == "index":
            subject = f"The index {quote(op.node, 'here')} of a Python {type(op.target).__name__}"
        else:
            subject = quote(op.node, f"`{op.by}`")
        self.report(
            op.node,
            f"{subject} needs a Python number, but the value is traced{cause(value)}, so JAX raises {error}; {advice}",
        )
