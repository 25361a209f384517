"""From a dict of compiler options to the class that takes them."""

from __future__ import annotations

import keyword

import libcst as cst

from pallas_lint.data import api
from pallas_lint.data.api_usages import PARAMS_CLASSES
from pallas_lint.settings import Version
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code


def _entries(node: cst.CSTNode | None) -> dict[str, cst.BaseExpression] | None:
    """The entries of a dict that is written out in full."""
    found: dict[str, cst.BaseExpression] = {}
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Name) and node.func.value == "dict":
        found = {each.keyword.value: each.value for each in node.args if each.keyword}
        return found if len(found) == len(node.args) else None
    for each in node.elements if isinstance(node, cst.Dict) else ():
        if isinstance(each, cst.DictElement) and isinstance(each.key, cst.SimpleString):
            key = each.key.evaluated_value
            if isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key):
                found[key] = each.value
    return found if isinstance(node, cst.Dict) and len(found) == len(node.elements) else None


def params_class(literal: cst.CSTNode | None, version: Version) -> str | None:
    """The class for a dict that names one backend, or whose keys only one class takes."""
    keys = list(_entries(literal) or ())
    classes = {PARAMS_CLASSES[key] for key in keys if key in PARAMS_CLASSES}
    if keys and not classes:
        present = [c for c in PARAMS_CLASSES.values() if api.status(c, version).state is not api.Availability.REMOVED]
        classes = {c for c in present if all(api.keyword_status(c, k, version).works for k in keys)}
    if len(classes) != 1:
        return None
    symbol = classes.pop()
    return symbol if api.status(symbol, version).works else api.predecessor(symbol, version)


def use_params_class(edit: Editor, literal: cst.BaseExpression) -> None:
    symbol, outer = params_class(literal, edit.jax.number), _entries(literal)
    if symbol is None or outer is None:
        return
    options: cst.BaseExpression = literal
    if not outer.keys() & PARAMS_CLASSES.keys():
        edit.unsafe()  # The backend is a guess from the options.
    elif len(outer) == 1:
        (options,) = outer.values()
    else:
        return
    entries = _entries(options)
    edit.only_for_pallas(literal)
    if not all(api.keyword_status(symbol, key, edit.jax.number).works for key in entries or ()):
        edit.unsafe()  # An interpreter ignored the dict, but the class refuses the option.
    if isinstance(options, cst.Call) and code(options.func).endswith("CompilerParams"):
        text = edit.bare(options)
    elif isinstance(options, cst.Call) and entries is not None and edit.text(options).startswith("dict"):
        text = edit.name(symbol, literal) + edit.text(options).removeprefix("dict")
    elif entries is not None:
        text = f"{edit.name(symbol, literal)}({', '.join(f'{k}={edit.text(v)}' for k, v in entries.items())})"
    else:
        edit.unsafe()  # It may be no dict.
        text = f"{edit.name(symbol, literal)}(**{edit.operand(options)})"
    edit.replace(literal, text)
