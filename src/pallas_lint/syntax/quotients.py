"""Recognising how a number of steps is spelt."""

from __future__ import annotations

import libcst as cst


def floor_quotient(node: cst.CSTNode) -> cst.BinaryOperation | None:
    return node if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.FloorDivide) else None


def quotient_plus_one(node: cst.CSTNode) -> cst.BinaryOperation | None:
    """The `n // b` of `n // b + 1` or `1 + n // b`."""
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add):
        for one, other in ((node.right, node.left), (node.left, node.right)):
            if isinstance(one, cst.Integer) and one.value == "1":
                return floor_quotient(other)
    return None
