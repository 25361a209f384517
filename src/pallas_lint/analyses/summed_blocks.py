"""Which block of its array each operand of a product is, along the dimension that the product sums over."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.ir.kinds import BlockKind, IndexKind, Role
from pallas_lint.ir.ops import Call, Load
from pallas_lint.ir.traced import Array, Buffer, Indexing, Ref
from pallas_lint.ir.values import Value

_SAME_LAYOUT = ("jnp.astype", "lax.convert_element_type", "jnp.asarray", "plgpu.layout_cast")
_TRANSPOSES = ("jnp.transpose", "jnp.matrix_transpose", "jnp.swapaxes", "lax.transpose")


class BlockDimension(NamedTuple):
    buffer: Buffer
    place: int  # Among the entries of its block shape and of its index map.


def _swaps(call: Call) -> bool:
    """Whether it exchanges the two dimensions of a matrix."""
    operand, rest = call.args.get("a", 0), call.args.values[1:]
    is_matrix = type(operand) is Array and len(operand.shape or ()) == 2
    orders = (
        ([], [(1, 0)], [[1, 0]], [0, 1], [1, 0], [-1, -2], [-2, -1])
        if call.name == "jnp.swapaxes"
        else ([], [(1, 0)], [[1, 0]])
    )
    return call.name in _TRANSPOSES and is_matrix and not call.args.keywords and rest in orders


def block_dimension(operand: Value, dim: int) -> BlockDimension | None:
    """The input's block that an operand is, but for casts and transposes, and its dimension there."""
    if not isinstance(operand, Array | Ref) or not operand.shape or not -len(operand.shape) <= dim < len(operand.shape):
        return None
    dim = dim % len(operand.shape) - len(operand.shape)
    if isinstance(operand, Array):
        op = operand.op
        if type(op) is Call and (op.name in _SAME_LAYOUT or _swaps(op)):
            return block_dimension(op.args.get("a", 0), dim if op.name in _SAME_LAYOUT else -3 - dim)
        return block_dimension(op.view, dim) if type(op) is Load else None
    for step in operand.steps:
        if not isinstance(step, Indexing) or not step.aligned:
            return None
        last = step.picks[dim:]
        if not last[0].is_whole or any(pick.kind not in (IndexKind.SLICE, IndexKind.DS) for pick in last):
            return None
    buffer, window = operand.buffer, operand.buffer.window
    if (
        buffer.role is not Role.INPUT
        or window is None
        or window.block is None
        or len(window.indices or ()) != len(window.block)
    ):
        return None
    places = [place for place, entry in enumerate(window.block) if entry.kind is not BlockKind.SQUEEZED]
    return (
        BlockDimension(buffer, places[dim])
        if len(places) >= -dim and window.block[places[dim]].kind is BlockKind.BLOCKED
        else None
    )
