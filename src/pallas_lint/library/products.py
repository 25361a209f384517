"""Matrix products."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.contractions import PRODUCTS, TRITON_DOTS, contraction, einsum_parts
from pallas_lint.ir.dtypes import FLOAT32, INT32, DType
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Shape, axis_list
from pallas_lint.ir.values import Value, has_known_length
from pallas_lint.library.elementwise import any_function, promoted, result_of
from pallas_lint.library.operands import consume, dims_of, dtype_of
from pallas_lint.library.shapes import dtype_argument


def _product_dims(t: Tracer, call: Call, a: Shape, b: Shape, summed: list[list[int] | None]) -> Dims:
    if call.name == "jnp.einsum":
        parts = einsum_parts(call)
        if not parts or (len(parts[0]), len(parts[1])) != (len(a), len(b)):
            return None
        sizes = {c: size for c, size in zip(parts[0] + parts[1], a + b, strict=True) if size != 1}
        return tuple(sizes.get(c, 1) for c in parts[2])
    left, right = axis_list(summed[0], len(a)), axis_list(summed[1], len(b))
    batch: Value = ((), ())
    numbers = call.args.get("dimension_numbers", 2 if call.name == "lax.dot_general" else None)
    if left and right and numbers is not None:
        batch = numbers[1]
    elif call.name == "jnp.matmul" and len(b) > 2:
        return (*a[:-1], b[-1]) if a[:-2] == b[:-2] else None
    if not left or not right or not has_known_length(batch) or len(batch) != 2:
        return None
    shared, others = axis_list(batch[0], len(a)), axis_list(batch[1], len(b))
    if shared is None or others is None:
        return None
    free = [size for i, size in enumerate(a) if i not in left + shared]
    return (*(a[i] for i in shared), *free, *(size for i, size in enumerate(b) if i not in right + others))


@models(" ".join(PRODUCTS))
def _product(t: Tracer, call: Call) -> Value:
    args, summed = contraction(call)
    if not args or (call.name == "jnp.einsum" and len(call.args.positional) != 3):
        result = any_function(t, call)
        result.dtype = dtype_argument(t, call, None, None, "preferred_element_type")
        return result
    if call.spelling is not Spelling.CALL and all(type(arg.value) is Array and arg.value.numpy for arg in args):
        return t.fresh()
    operands = [consume(t, arg, call.name if call.spelling is Spelling.CALL else "operator") for arg in args]
    a, b = (dims_of(t, x) for x in operands)
    dims = _product_dims(t, call, a, b, summed) if type(a) is tuple and type(b) is tuple else None
    dtype, weak = promoted(t, operands)
    if call.name.startswith("lax.") and dtype_of(t, operands[0]) != dtype_of(t, operands[1]):
        dtype = None  # `lax` does not promote as `jnp` does.
    if call.name in TRITON_DOTS:
        dtype = (INT32 if dtype.is_integer else FLOAT32) if isinstance(dtype, DType) else None
    position = {"lax.dot_general": 4, "lax.dot": 3}.get(call.name)
    dtype = dtype_argument(t, call, position, None if weak else dtype, "preferred_element_type")
    return result_of(t, call, dims, dtype, operands)
