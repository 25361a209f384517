"""An index map with a floating-point result."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call, IndexMap
from pallas_lint.ir.traced import Array, is_float
from pallas_lint.ir.values import Value, function_of
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code


def _is_fractional(value: Value) -> bool:
    made_by = value.op if type(value) is Array else None
    return is_float(value) or (isinstance(made_by, Call) and made_by.name == "jnp.divide")


class IndexMapReturnsFloat(Rule):
    code, name = "PAL237", "index-map-returns-float"
    stage = Stage.BINDING

    def visit_IndexMap(self, op: IndexMap) -> None:
        for entry in op.window.results:
            if _is_fractional(entry.value):
                self.report(
                    entry.node,
                    f"The block index `{code(entry.node)}` is a float, which JAX refuses; divide with `//`, "
                    "here and in what it is made from",
                    fix=lambda edit, entry=entry: _floor(edit, entry.node, entry.value, op),  # type: ignore[misc]
                )


def _floor(edit: Editor, node: cst.CSTNode, value: Value, op: IndexMap) -> None:
    made_by = value.op if type(value) is Array else None
    if not (isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Divide)):
        return
    if isinstance(made_by, Call) and not any(map(_is_fractional, made_by.args.values)):
        edit.replace_between(node.left, node.right, " // ")
        edit.assume_traced(node)
        index_map = function_of(op.window.spec and op.window.spec.get("index_map"))
        if index_map is None or _returned_by(node, edit) is not index_map.node:
            edit.unsafe()  # Other code may use the fraction.


def _returned_by(node: cst.CSTNode, edit: Editor) -> cst.CSTNode | None:
    """The function whose result the expression is, or is an item of."""
    user = edit.source.parent(node)
    while isinstance(user, cst.Element | cst.Tuple | cst.List):
        user = edit.source.parent(user)
    if isinstance(user, cst.Return):
        while user is not None and not isinstance(user, cst.FunctionDef):
            user = edit.source.parent(user)
    return user
