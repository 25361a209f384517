"""Rewrites of the functions that took a Ref and an index apart."""

from __future__ import annotations

import libcst as cst

from pallas_lint.data import api
from pallas_lint.syntax.editor import Editor


def positional(call: cst.Call) -> list[cst.BaseExpression] | None:
    """None if `*` or `**` hides some of the arguments."""
    return None if any(each.star for each in call.args) else [each.value for each in call.args if not each.keyword]


def keywords(call: cst.Call) -> dict[str, cst.Arg]:
    return {each.keyword.value: each for each in call.args if each.keyword}


def is_none(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Name) and node.value == "None"


def replace_keeping_comments(edit: Editor, node: cst.CSTNode, text: str) -> None:
    """No fix is better than one that loses a comment."""
    if text.count("#") >= edit.bare(node).count("#"):
        edit.replace(node, text)
    else:
        edit.abandon()


def subscript(edit: Editor, index: cst.BaseExpression) -> str:
    """The index as it is written between brackets."""
    if is_none(index):
        return "..."
    if not isinstance(index, cst.Tuple):
        return _dimension(edit, index)
    if not index.elements or "\n" in edit.text(index) or any(type(e) is cst.StarredElement for e in index.elements):
        return edit.text(index)
    parts = [_dimension(edit, each.value) for each in index.elements]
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
    if is_none(index.value) or edit.text(index.value) in ("()", "..."):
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
            replace_keeping_comments(edit, statement, f"{target} = {edit.bare(stored[0])}")
        else:
            replace_keeping_comments(edit, call, target)
        return
    module = "pltpu" if "pltpu" in modules and "pltriton" not in modules and set(options) <= {"mask"} else "pltriton"
    if api.status(f"{module}.{function}", edit.jax.number).works and edit.operand(values[0]) == edit.text(values[0]):
        edit.replace(call.func, edit.name(f"{module}.{function}", call))
        index_the_ref(edit, values[0], call.args[1])
