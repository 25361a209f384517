"""A Python slice has a traced bound."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.traced_values import cause, is_traced, jit_argument
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call, Coercion
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code, quote

_ERRORS = {Ref: "TracerBoolConversionError", Array: "IndexError"}


def _static_size(op: Coercion, lower: cst.CSTNode, upper: cst.CSTNode) -> cst.CSTNode | None:
    """The `n` of `s : s + n` or `i * n : (i + 1) * n`, if it is static."""
    stop = next((call for call in op.trace.of_type(Call) if call.node is upper), None)
    if (
        stop is None
        or stop.spelling is not Spelling.OPERATOR
        or type(stop.result) is not Array
        or len(stop.args.values) != 2
    ):
        return None
    start, end = op.value.term, stop.result.term
    for size, rest in (stop.args.positional, stop.args.positional[::-1]):
        if type(size.value) is int or (type(size.value) is SymExpr and not size.value.may_be_traced):
            if stop.name == "jnp.add" and code(rest.node) == code(lower):
                return size.node
            if start is not None and end is not None and op.constraints.equal(end - start, size.value):
                return size.node
    return None


class TracedSliceBounds(Rule):
    code, name = "PAL219", "traced-slice-bounds"
    spoils = Spoils.WRITES

    def visit_Coercion(self, op: Coercion) -> None:
        node, value = op.node, op.value
        if op.by != "slice" or not is_traced(value, op):
            return
        lower, size = None, None
        if isinstance(node, cst.Slice) and node.lower and node.upper and not node.step:
            lower, size = node.lower, _static_size(op, node.lower, node.upper)
        window = f"pl.ds({code(lower)}, {code(size)})" if lower and size else "pl.ds(start, size)"
        of_ref = type(op.target) is not Array
        if static := jit_argument(value):
            advice = f"add `{static}` to `static_argnames`"
        elif of_ref:
            advice = f"write `{window}`" + ("" if size else ", with a static size")
        else:
            advice = f"slice the Ref with `{window}` before loading it"

        def use_ds(edit: Editor) -> None:
            if type(op.target) is Ref and lower and size and not static:
                edit.assume_traced(lower)
                edit.replace(node, f"{edit.name('pl.ds')}({edit.bare(lower)}, {edit.bare(size)})")

        self.report(
            node,
            f"A bound of the slice {quote(node, 'here')} is traced{cause(value)}, so JAX raises "
            f"{_ERRORS.get(type(op.target), 'an error')}; {advice}",
            fix=use_ds,
        )
