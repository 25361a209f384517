"""Rewrites of the functions that took a Ref and an index apart."""

from __future__ import annotations

import libcst as cst

from pallas_lint.data import api
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.kinds import Certainty
from pallas_lint.syntax.walk import code

_NEVER_NONE = (cst.BinaryOperation, cst.UnaryOperation, cst.Integer, cst.Ellipsis)


def positional(call: cst.Call) -> list[cst.BaseExpression] | None:
    """None if `*` or `**` hides some of the arguments."""
    return None if any(each.star for each in call.args) else [each.value for each in call.args if not each.keyword]


def keywords(call: cst.Call) -> dict[str, cst.Arg]:
    return {each.keyword.value: each for each in call.args if each.keyword}


def is_none(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Name) and node.value == "None"


def subscript(edit: Editor, index: cst.BaseExpression) -> str:
    """The index as it is written between brackets."""
    if is_none(index):
        return "..."
    if not isinstance(index, cst.Tuple):
        is_plain = isinstance(index, _NEVER_NONE) or (isinstance(index, cst.Call) and code(index.func) == "slice")
        if not is_plain:
            edit.assume(
                index, kind=Certainty.CONTAINER
            )  # None stood for the whole Ref, and between brackets adds an axis.
        return _dimension(edit, index)
    if not index.elements or any(type(each) is cst.StarredElement for each in index.elements):
        return edit.text(index)
    parts = [_dimension(edit, each.value) for each in index.elements]
    if len(parts) > 1 and len(index.lpar) == 1 and "\n" in edit.text(index):
        return edit.bare_with(index, {each.value: part for each, part in zip(index.elements, parts, strict=True)})
    # Alone, None would mean the whole Ref.
    return ", ".join(parts) + ("," if parts == ["None"] else "")


def _dimension(edit: Editor, node: cst.BaseExpression) -> str:
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Name) and node.func.value == "slice":
        bounds = positional(node) or []
        if 1 <= len(bounds) <= 3 and not any(isinstance(bound, cst.Lambda) for bound in bounds):
            texts = ["" if is_none(bound) else edit.bare(bound) for bound in bounds]
            return ":".join([""] * (len(texts) == 1) + texts)
    return edit.bare(node)


def index_the_ref(edit: Editor, ref: cst.BaseExpression, index: cst.Arg) -> None:
    """`f(ref, index)` becomes `f(ref.at[index])`."""
    is_empty = isinstance(index.value, cst.Tuple) and not index.value.elements
    if is_empty or is_none(index.value) or isinstance(index.value, cst.Ellipsis):
        edit.remove(index)
    elif edit.operand(ref) == edit.text(ref):
        edit.replace_between(ref, index.value, ".at[")
        edit.replace_with_parentheses(index.value, subscript(edit, index.value))
        edit.suffix(index.value, "]")


def load_or_store(edit: Editor, call: cst.Call, function: str, modules: frozenset[str]) -> None:
    """Plain indexing where that is enough. The backends' functions bind the very primitive that these did."""
    values, options = positional(call), keywords(call)
    if values and len(values) == 1 and options.get("idx") in call.args[1:2]:
        values.append(options.pop("idx").value)
    if values is None or len(values) < 2:
        return
    stored = values[2:] or ([options.pop("val").value] if "val" in options else [])
    if len(stored) != (function == "store"):
        return
    statement = edit.source.parent(call)
    if all(is_none(each.value) for each in options.values()) and (not stored or isinstance(statement, cst.Expr)):
        target = f"{edit.operand(values[0])}[{subscript(edit, values[1])}]"
        if stored and statement:
            edit.replace(statement, f"{target} = {edit.bare(stored[0])}")
        else:
            edit.replace(call, target)
        return
    module = "pltpu" if "pltpu" in modules and "pltriton" not in modules and set(options) <= {"mask"} else "pltriton"
    if api.status(f"{module}.{function}", edit.jax.number).works and edit.operand(values[0]) == edit.text(values[0]):
        edit.replace(call.func, edit.name(f"{module}.{function}", call))
        index_the_ref(edit, values[0], call.args[1])
