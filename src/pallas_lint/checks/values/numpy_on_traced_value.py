"""NumPy or `math` is given a traced value."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.traced_values import cause, is_traced
from pallas_lint.ir.ops import Coercion
from pallas_lint.ir.traced import Array
from pallas_lint.syntax.editor import Editor

# With one argument, these mean the same in `math` and in `jnp`.
_MATH_IN_JNP = ("sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tanh", "fabs", "isnan")
_NUMPY_ONLY_KEYWORDS = ("out", "where", "order", "casting", "subok", "like", "kind")


class NumpyOnTracedValue(Rule):
    code, name = "PAL232", "numpy-on-traced-value"

    def visit_Coercion(self, op: Coercion) -> None:
        node, value = op.node, op.value
        module, _, name = op.by.partition(".")
        indexes_numpy = op.by == "index" and type(op.target) is Array
        if not (indexes_numpy or module in ("np", "math")) or not is_traced(value, op):
            return
        if indexes_numpy:
            self.report(
                node,
                f"The index of a NumPy array is traced{cause(value)}, so JAX raises "
                "TracerArrayConversionError; pass the table as an operand and index its Ref",
            )
            return
        has_twin = name != "arange" if module == "np" else name in _MATH_IN_JNP

        def use_jnp(edit: Editor) -> None:
            if not has_twin or not isinstance(node, cst.Call) or (module == "math" and len(node.args) != 1):
                return
            if not any(arg.keyword and arg.keyword.value in _NUMPY_ONLY_KEYWORDS for arg in node.args):
                edit.replace(node.func, edit.name(f"jnp.{name}"))
                edit.assume_traced(node)

        error = "TracerArrayConversionError" if module == "np" else "ConcretizationTypeError"
        self.report(
            node,
            f"`{op.by}` needs real numbers, but its argument is traced{cause(value)}, so JAX raises {error}; "
            + (f"use `jnp.{name}`" if has_twin else "compute it with `jnp`, from arrays of static shapes"),
            fix=use_jnp,
        )
