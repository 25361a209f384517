"""What a jaxtyping annotation, such as `Float32[Array, "batch 128"]`, says of an argument."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import dtypes
from pallas_lint.symbolic.conditions import equal, same
from pallas_lint.symbolic.symbols import SymExpr, attribute, item, length, symbol
from pallas_lint.syntax.walk import last_name


def _without_none(annotation: cst.BaseExpression) -> cst.BaseExpression:
    if type(annotation) is cst.BinaryOperation and last_name(annotation.right) == "None":
        return annotation.left
    if type(annotation) is cst.Subscript and last_name(annotation.value) == "Optional":
        inner = annotation.slice[0].slice
        return inner.value if type(inner) is cst.Index else annotation
    return annotation


def believe_jaxtyping(t: Tracer, value: SymExpr, annotation: cst.BaseExpression) -> bool:
    """Returns whether it is such an annotation, and one that rules out None."""
    typed = _without_none(annotation)
    parts = (
        [each.slice.value for each in typed.slice if type(each.slice) is cst.Index]
        if type(typed) is cst.Subscript
        else []
    )
    if (
        type(typed) is not cst.Subscript
        or len(parts) != 2
        or last_name(parts[0]) not in ("Array", "ndarray", "ArrayLike")
    ):
        return False
    if type(parts[1]) is not cst.SimpleString or last_name(typed.value) == "Annotated":
        return False
    if dtype := dtypes.named(last_name(typed.value).lower()):
        t.constraints.assume(same(attribute(value, "dtype"), dtype))
    axes, shape = parts[1].raw_value.split(), attribute(value, "shape")
    if not any("*" in axis[:2] or axis == "..." for axis in axes):
        t.constraints.assume(equal(length(shape), len(axes)))
        for position, size in enumerate(axis.rpartition("=")[2] for axis in axes):
            if size.isdecimal() and len(size) < 16:
                t.constraints.define(item(shape, position), int(size))
            elif size.isidentifier() and not size.startswith("_"):
                # No step is taken while the arguments of one call are made, so they share their names and no others do.
                t.constraints.define(item(shape, position), symbol("name", size, -t.steps, kind="size"))
    return typed is annotation and last_name(parts[0]) != "ArrayLike"
