"""Which matrix products go to the TPU's matrix unit."""

from __future__ import annotations

from pallas_lint.checks.operations.indices import stored_shapes
from pallas_lint.checks.operations.products import product_of
from pallas_lint.ir.contractions import contraction
from pallas_lint.ir.dtypes import FLOAT32
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg
from pallas_lint.symbolic.symbols import SymExpr


def matmul_operands(call: Call, strict: bool) -> list[Arg]:
    """The two operands of a product that a TensorCore kernel lowers to a matmul; empty if it may not."""
    if not call.trace.tensorcore or not call.trace.finished or not call.is_lowered(call.result):
        return []
    operands, summed = contraction(call)
    arrays = [arg.value for arg in operands if type(arg.value) is Array]
    if len(arrays) != 2 or product_of(call) is None:
        return []
    if all(array.dtype == FLOAT32 for array in arrays):
        return operands
    # With narrower operands, `a @ b.T` for a `b` of one row is lowered as a sum. `einsum` may swap the two.
    is_transposed = all(dims is None or dims in ([1], [-1]) for dims in summed)
    if is_transposed and all(array.shape is None or len(array.shape) == 2 for array in arrays):
        sides = arrays if call.name == "jnp.einsum" else arrays[1:]
        if any(_may_be_one_row(array, call, strict) for array in sides) and not _is_stored_as_matrix(call):
            return []
    return operands


def _may_be_one_row(array: Array, call: Call, strict: bool) -> bool:
    """A block size that the user has named is taken to be more than 1. An operand's own size may be anything."""
    rows = call.constraints.resolve(array.shape[0]) if array.shape else None
    is_open = rows is None or (isinstance(rows, SymExpr) and rows.kind == "size")
    return rows == 1 or (is_open and not strict)


def _is_stored_as_matrix(call: Call) -> bool:
    """Whether the result, cast or not, is stored to a place of several rows and columns, which shows its shape."""
    shape = stored_shapes(call.trace).get(call.result) if type(call.result) is Array else None
    return bool(shape and all(call.constraints.less(1, size) for size in shape))
