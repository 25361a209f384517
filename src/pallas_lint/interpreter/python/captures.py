"""Telling which of the unknown values that a kernel takes from outside are arrays. Most are numbers."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.traced import Array
from pallas_lint.symbolic.symbols import SymExpr, attribute

_REDUCTIONS = ("sum", "max", "min", "mean", "std", "var")


def _taken_from(value: SymExpr) -> SymExpr:
    """The `x` of `x[0]` or `x.max()`, else the value itself."""
    inner = value.atom.args[0] if value.atom and value.op in ("[]", "call") else None
    if type(inner) is SymExpr and value.op == "call":
        is_reduction = inner.op == "." and inner.atom is not None and inner.atom.args[1] in _REDUCTIONS
        inner = inner.atom.args[0] if inner.atom and is_reduction else None
    return inner if type(inner) is SymExpr else value


def captured(t: Tracer, value: SymExpr, node: cst.CSTNode, or_numpy: bool = False) -> Array | None:
    """The value as an array made outside the kernel, if it is surely one of JAX's or, with `or_numpy`, has axes."""
    launch, constraints = t.trace.launch, t.constraints
    if launch is None or launch.kind != PALLAS_CALL or value.may_be_traced:
        return None
    whole = value if value in constraints.arrays else _taken_from(value)
    if whole not in constraints.arrays:
        return None
    is_operand = any(buffer.origin.value is whole for buffer in launch.with_role(Role.INPUT))
    shape = attribute(value, "shape")
    if not (
        is_operand
        or whole in constraints.declared
        or (or_numpy and (shape in constraints.indexed or constraints.rank(shape)))
    ):
        return None
    result = t.stand_in(value, node)
    result.trace, result.region = t.outside, None
    return result
