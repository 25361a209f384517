"""A Ref's `.at` is used like an array's, to update it."""

from __future__ import annotations

from functools import partial

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import ItemAssignment, UsedAsArray
from pallas_lint.ir.traced import At, Indexing, Ref
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code, last_name

_OPERATORS = {"add": "+=", "subtract": "-=", "multiply": "*=", "mul": "*=", "divide": "/=", "power": "**="}
_FUNCTIONS = {"max": "jnp.maximum", "min": "jnp.minimum"}


def _at(node: cst.CSTNode) -> cst.Attribute | None:
    """The `ref.at` of `ref.at[index]`."""
    owner = node.value if isinstance(node, cst.Subscript) else None
    return owner if isinstance(owner, cst.Attribute) and last_name(owner) == "at" else None


def _update(place: str, method: str, value: str, function: str) -> str:
    return (
        f"{place} {_OPERATORS[method]} {value}" if method in _OPERATORS else f"{place} = {function}({place}, {value})"
    )


class RefAtUpdateUnsupported(Rule):
    code, name = "PAL229", "ref-at-update-unsupported"
    spoils = Spoils.WRITES

    def visit_UsedAsArray(self, op: UsedAsArray) -> None:
        node, method = op.node, op.by[1:]
        if type(op.value) is not Ref or not isinstance(node, cst.Attribute) or not op.in_kernel:
            return
        view, at, call = node.value, _at(node.value), self.context.source.parent(node)
        if not isinstance(call, cst.Call) or not call.args or (method not in _OPERATORS and method not in _FUNCTIONS):
            return
        statement, value = self.context.source.parent(call), call.args[0]
        is_reduction = value.keyword or isinstance(value.value, cst.Integer | cst.UnaryOperation) or at is None
        if method in _FUNCTIONS and is_reduction and not isinstance(statement, cst.Expr):
            return
        place = code(at.value) + code(view).removeprefix(code(at)) if at else f"{code(view)}[...]"

        def rewrite(edit: Editor) -> None:
            if not isinstance(statement, cst.Expr) or len(call.args) != 1 or value.star:
                return
            steps = op.value.steps if type(op.value) is Ref else ()
            picks = [pick for step in steps if isinstance(step, Indexing) for pick in step.picks]
            if any(pick.kind in (IndexKind.ARRAY, IndexKind.UNKNOWN) for pick in picks):
                edit.unsafe()  # An index that an array repeats would be updated only once.
            if edit.has_effects(value.value):
                edit.unsafe()  # It may write to the Ref, which is now read before it runs.
            edit.assume_traced(view)
            target = f"{edit.operand(view)}[...]"
            if at and isinstance(view, cst.Subscript):
                target = edit.text(at.value) + edit.brackets(view)
            function = edit.name(_FUNCTIONS[method]) if method in _FUNCTIONS else ""
            edit.replace(statement, _update(target, method, edit.bare(value.value), function))

        self.report(
            node,
            f"`{code(view)}` is a Ref, which has no `.{method}` update, so this raises AttributeError; "
            f"write `{_update(place, method, 'value', _FUNCTIONS.get(method, ''))}`",
            fix=rewrite,
        )

    def visit_ItemAssignment(self, op: ItemAssignment) -> None:
        if type(op.target) is not At or type(op.target.target) is not Ref or not (at := _at(op.node)):
            return
        self.report(
            op.node,
            f"`{code(at)}[...]` gives a view of the Ref and cannot be assigned to, so this raises TypeError; "
            f"write `{code(at.value)}{code(op.node).removeprefix(code(at))} = value`",
            fix=partial(_drop_at, at),
        )


def _drop_at(at: cst.Attribute, edit: Editor) -> None:
    edit.assume_traced(at.value)
    edit.replace(at, edit.text(at.value))
