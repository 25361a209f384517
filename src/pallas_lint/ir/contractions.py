"""Which dimensions a matrix product sums over."""

from __future__ import annotations

import re

from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, integers, is_known_sequence

TRITON_DOTS = ("pl.dot", "pltriton.dot")


_FLIPS = ((2, "trans_a"), (3, "trans_b"))


PRODUCTS = ("jnp.dot", "jnp.matmul", "jnp.einsum", "lax.dot", "lax.dot_general", *TRITON_DOTS)


def contraction(call: Call) -> tuple[list[Arg], list[list[int] | None]]:
    """The two operands of a product, and the dimensions of each that it sums over (negative where the rank is open)."""
    operands = [arg for arg in list(call.args)[call.name == "jnp.einsum" :][:2] if arg.value is not UNKNOWN_ITEMS]
    if len(operands) < 2:
        return [], []
    if call.name == "jnp.einsum":
        parts = einsum_parts(call)
        if parts is None:
            return operands, [None, None]
        return operands, [[i for i, c in enumerate(part) if c not in parts[2]] for part in parts[:2]]
    numbers = call.args.get("dimension_numbers", 2 if call.name == "lax.dot_general" else None)
    if numbers is not None:
        summed = numbers[0] if is_known_sequence(numbers) and len(numbers) == 2 else None
        if not (is_known_sequence(summed) and len(summed) == 2 and all(map(is_known_sequence, summed))):
            return operands, [None, None]
        return operands, [integers(axes) for axes in summed]
    flips = [call.args.get(name, i, False) if call.name in TRITON_DOTS else False for i, name in _FLIPS]
    if any(type(flip) is not bool for flip in flips):
        return operands, [None, None]
    right = getattr(operands[1].value, "dims", None)
    return operands, [[-2 if flips[0] else -1], [-1 if flips[1] or (type(right) is tuple and len(right) == 1) else -2]]


def einsum_parts(call: Call) -> tuple[str, ...] | None:
    text = call.args.get("subscripts", 0)
    match = re.fullmatch(r"(\w+),(\w+)->(\w*)", text.replace(" ", "")) if type(text) is str else None
    return match.groups() if match and len(call.args.positional) == 3 else None
