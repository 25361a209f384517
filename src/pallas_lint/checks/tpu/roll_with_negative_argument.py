"""`pltpu.roll` gets a negative shift or axis, which only `jnp.roll` takes."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import Arg
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.editor import Editor

_PARAMETERS = {"shift": 1, "axis": 2, "stride": None, "stride_axis": None}


class RollWithNegativeArgument(Rule):
    code = "PAL325"
    name = "roll-with-negative-argument"
    calls = ("pltpu.roll",)

    def visit_Call(self, call: Call) -> None:
        given = {name: arg for name, position in _PARAMETERS.items() if (arg := call.args.arg(name, position))}
        negative = {name: arg for name, arg in given.items() if _is_negative(arg, call)}
        if not negative:
            return
        name, arg = next(iter(negative.items()))
        array = _array_name(call)
        advice = "count the axis from the front" if "axis" in name else f"take it modulo `{array or 'x'}.shape[axis]`"
        self.report(
            arg.node,
            f"`pltpu.roll` raises a ValueError for a negative `{name}`, here {show(arg.value)}; {advice}",
            fix=functools.partial(_wrap, call, array, negative, given["axis"]) if array and "axis" in given else None,
        )


def _is_negative(arg: Arg, call: Call) -> bool:
    if type(arg.value) is SymExpr:
        return not arg.value.may_be_traced and call.constraints.less(arg.value, 0) is True
    return type(arg.value) is int and arg.value < 0


def _array_name(call: Call) -> str | None:
    """A name that has the shape of the rolled array: its own, or that of the Ref that it is all of."""
    operand = call.args.arg("x", 0)
    match operand.node if operand else None:
        case cst.Name(name) | cst.Subscript(cst.Name(name), [cst.SubscriptElement(cst.Index(cst.Ellipsis()))]):
            return name
    return None


def _wrap(call: Call, array: str, negative: dict[str, Arg], axis: Arg, edit: Editor) -> None:
    written = [arg.value for arg in call.node.args if not arg.star] if isinstance(call.node, cst.Call) else []
    if any(arg.node not in written for arg in call.args):
        return
    if not isinstance(axis.node, cst.Name | cst.Integer | cst.UnaryOperation):
        return
    edit.harmless()
    edit.assume_library(call.node)
    edit.assume(*(arg.node for name, arg in negative.items() if name.startswith("stride")))  # These may be None.
    for name, arg in negative.items():
        match arg.node:
            case cst.UnaryOperation(cst.Minus(), cst.Integer(number)) if "axis" in name:
                edit.replace(arg.node, f"{array}.ndim - {number}")
            case node:
                size = f"{array}.ndim" if "axis" in name else f"{array}.shape[{edit.bare(axis.node)}]"
                value = edit.bare(node) if isinstance(node, cst.UnaryOperation) else edit.operand(node)
                edit.replace(node, f"{value} % {size}")
