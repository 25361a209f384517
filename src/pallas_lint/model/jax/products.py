"""Matrix products."""

from __future__ import annotations

import re

from pallas_lint.model.dtypes import FLOAT32, INT32, DType
from pallas_lint.model.events import Call
from pallas_lint.model.jax.elementwise import any_function, promoted, result_of
from pallas_lint.model.jax.operands import axis_list, consume, dims_of, dtype_of
from pallas_lint.model.jax.shapes import dtype_argument
from pallas_lint.model.traced import Array, Dims, Shape
from pallas_lint.model.tracer import Tracer, models
from pallas_lint.model.values import SPREAD, Arg, Value, is_closed

_TRITON_DOTS = ("pl.dot", "pltriton.dot")
_FLIPS = ((2, "trans_a"), (3, "trans_b"))
PRODUCTS = ("jnp.dot", "jnp.matmul", "jnp.einsum", "lax.dot", "lax.dot_general", *_TRITON_DOTS)


def contraction(call: Call) -> tuple[list[Arg], list[list[int] | None]]:
    """The two operands of a product, and the dimensions of each that it sums over (negative where the rank is open)."""
    operands = [arg for arg in list(call.args)[call.name == "jnp.einsum" :][:2] if arg.value is not SPREAD]
    if len(operands) < 2:
        return [], []
    if call.name == "jnp.einsum":
        parts = _einsum_parts(call)
        return operands, [parts and [i for i, c in enumerate(parts[k]) if c not in parts[2]] for k in (0, 1)]  # type: ignore[misc]
    numbers = call.args.get("dimension_numbers", 2 if call.name == "lax.dot_general" else None)
    if numbers is not None:
        summed: Value = numbers[0] if is_closed(numbers) and len(numbers) == 2 else None
        if not (is_closed(summed) and len(summed) == 2 and all(is_closed(axes) for axes in summed)):
            return operands, [None, None]
        return operands, [list(axes) if all(type(a) is int for a in axes) else None for axes in summed]
    flips = [call.args.get(name, i, False) if call.name in _TRITON_DOTS else False for i, name in _FLIPS]
    if any(type(flip) is not bool for flip in flips):
        return operands, [None, None]
    right = getattr(operands[1].value, "dims", None)
    return operands, [[-2 if flips[0] else -1], [-1 if flips[1] or (type(right) is tuple and len(right) == 1) else -2]]


def _einsum_parts(call: Call) -> tuple[str, ...] | None:
    text = call.args.get("subscripts", 0)
    match = re.fullmatch(r"(\w+),(\w+)->(\w*)", text.replace(" ", "")) if type(text) is str else None
    return match.groups() if match and len(call.args.positional) == 3 else None


def _product_dims(t: Tracer, call: Call, a: Shape, b: Shape, summed: list[list[int] | None]) -> Dims:
    if call.name == "jnp.einsum":
        parts = _einsum_parts(call)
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
    if not left or not right or not is_closed(batch) or len(batch) != 2:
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
    if call.spelling != "call" and all(type(arg.value) is Array and arg.value.numpy for arg in args):
        return t.fresh()
    operands = [consume(t, arg, call.name if call.spelling == "call" else "operator") for arg in args]
    a, b = (dims_of(t, x) for x in operands)
    dims = _product_dims(t, call, a, b, summed) if type(a) is tuple and type(b) is tuple else None
    dtype, weak = promoted(t, operands)
    if call.name.startswith("lax.") and dtype_of(t, operands[0]) != dtype_of(t, operands[1]):
        dtype = None  # `lax` does not promote as `jnp` does.
    if call.name in _TRITON_DOTS:
        dtype = (INT32 if dtype.is_integer else FLOAT32) if isinstance(dtype, DType) else None
    position = {"lax.dot_general": 4, "lax.dot": 3}.get(call.name)
    dtype = dtype_argument(t, call, position, None if weak else dtype, "preferred_element_type")
    return result_of(t, call, dims, dtype, operands)
