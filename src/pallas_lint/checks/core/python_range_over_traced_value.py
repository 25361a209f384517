"""Python needs a traced value as a plain number: for `range`, a list index, `int` or `float`."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.traced_values import cause, is_traced, jit_argument, quote
from pallas_lint.model.events import Call, Coercion
from pallas_lint.model.traced import Array
from pallas_lint.model.values import is_closed

_CONVERSION = ("ConcretizationTypeError", "keep it an array, and convert it with `.astype(...)` if need be")
_OUTCOMES = {
    "range": ("TracerIntegerConversionError", "use `@pl.loop(start, stop)`, or `lax.fori_loop` to carry values"),
    "index": ("TracerIntegerConversionError", "keep the items in a Ref and index that, or use `lax.switch`"),
    **dict.fromkeys(("int", "float", "item", "tolist"), _CONVERSION),
}


class PythonRangeOverTracedValue(Rule):
    code, name = "PAL213", "python-range-over-traced-value"
    spoils = Spoils.WRITES

    def visit_Coercion(self, event: Coercion) -> None:
        value = event.value
        if event.by not in _OUTCOMES or type(event.target) is Array or not is_traced(value, event):
            return
        if not value.sure and isinstance(value.event, Call):  # A library function that may give a plain number.
            return
        if event.by == "index" and not is_closed(event.target):  # Regrouped `*refs`, which may be one Ref in fact.
            return
        error, advice = _OUTCOMES[event.by]
        if static := jit_argument(value):
            advice = f"add `{static}` to `static_argnames`"
        if event.by == "index":
            subject = f"The index {quote(event.node, 'here')} of a Python {type(event.target).__name__}"
        else:
            subject = quote(event.node, f"`{event.by}`")
        self.report(
            event.node,
            f"{subject} needs a Python number, but the value is traced{cause(value)}, so JAX raises {error}; {advice}",
        )
