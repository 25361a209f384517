"""The two operands of a matrix product, as `dot_general` gets them."""

from __future__ import annotations

import re
from typing import NamedTuple, TypeAlias

from pallas_lint.checks.operations.indices import shape_of
from pallas_lint.ir.ops import Call
from pallas_lint.symbolic.symbols import Size

_PLAIN = ("jnp.dot", "jnp.inner", "jnp.tensordot", "jnp.matmul", "lax.dot", "lax.dot_general", "pl.dot")
PRODUCTS = (*_PLAIN, "jnp.einsum")
_EINSUM = re.compile(r"([a-zA-Z]+),([a-zA-Z]+)(?:->([a-zA-Z]*))?")

Sizes: TypeAlias = "tuple[Size | None, ...]"


class Product(NamedTuple):
    """A side is None if its rank is unknown."""

    left: Sizes | None
    right: Sizes | None
    batched: bool = False


def product_of(call: Call) -> Product | None:
    """None if the call is no product that contracts two arrays, or if that is unknown."""
    values = call.args.values
    if call.name == "jnp.einsum" and len(values) == 3 and isinstance(values[0], str):
        return _einsum(values[0], shape_of(values[1], call), shape_of(values[2], call))
    if call.name not in _PLAIN or len(values) < 2:
        return None
    left: Sizes | None
    right: Sizes | None
    left, right = shape_of(values[0], call), shape_of(values[1], call)
    if left == () or right == ():
        return None
    if call.name == "jnp.matmul" and (right is None or len(right) > 2):  # It squeezes batch dimensions of size 1.
        left, right = (None if _may_lose_batch(side, call) else side for side in (left, right))
    return Product(left, right, batched=call.name == "lax.dot_general" and _has_batch(call))


def _has_batch(call: Call) -> bool:
    match call.args.get("dimension_numbers", 2):
        case [_, [[int(), *_], _]]:
            return True
    return False


def _may_lose_batch(shape: Sizes | None, call: Call) -> bool:
    batch = (shape or ())[:-2]
    return bool(batch) and all(size is None or call.constraints.equal(size, 1) is not False for size in batch)


def _einsum(subscripts: str, left: Sizes | None, right: Sizes | None) -> Product | None:
    match = _EINSUM.fullmatch(subscripts.replace(" ", ""))
    if not match:
        return None
    a, b, out = match.groups()
    shared = set(a) & set(b)
    kept = set(a) ^ set(b) if out is None else set(out)
    sides = []
    for labels, shape in ((a, left), (b, right)):
        if len(set(labels)) != len(labels) or (shape is not None and len(shape) != len(labels)):
            return None
        sides.append(dict(zip(labels, shape or (None,) * len(labels), strict=True)))
    broadcasts = any((sides[0][label] == 1) != (sides[1][label] == 1) for label in shared)
    if broadcasts or not shared - kept:
        return None
    left, right = (tuple(size for label, size in side.items() if label in shared | kept) for side in sides)
    return Product(left, right, batched=bool(shared & kept))
