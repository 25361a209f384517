"""Telling tracers from arrays whose numbers Python can see, and naming them in messages."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from pallas_lint.ir.dtypes import BOOL
from pallas_lint.ir.kinds import IndexKind, Spelling
from pallas_lint.ir.ops import Call, Load, Op, ValueIndex
from pallas_lint.ir.traced import Array
from pallas_lint.syntax.walk import code, quote


def _adds_an_axis(array: Array) -> bool:
    return isinstance(array.op, ValueIndex) and any(pick.kind is IndexKind.NEW for pick in array.op.indexing.picks)


def _jit_arguments(array: Array) -> Iterator[Array]:
    """The arguments of jitted functions that the array was computed from."""
    # `x.astype(...)`, `x.reshape(...)` and `x[None]` make any unknown `x` an array, traced or not.
    guessed: set[Array] = set()
    for part in array.ancestors():
        if (isinstance(part.op, Call) and part.op.spelling is Spelling.METHOD) or _adds_an_axis(part):
            guessed.update(part.parents)
        is_root = part.op is None and not (part.parents or part.numpy or part.trace.is_kernel or part in guessed)
        if is_root and (part.source is not None or part.weak or (part.dtype == BOOL and part.dims == ())):
            yield part


def is_surely_jax(array: Array) -> bool:
    """Whether JAX made the array. The result of `unknown.astype(...)` may be NumPy's."""
    made = (part.op for part in array.ancestors())
    return any(isinstance(op, Call) and op.spelling is Spelling.CALL for op in made) or any(_jit_arguments(array))


def is_traced(array: Array, op: Op) -> bool:
    """Whether the operation is in a kernel, and the array is surely a tracer there."""
    if not op.in_kernel or array.numpy:
        return False
    if array.trace is not op.trace:
        return any(_jit_arguments(array))
    if any(call.name.endswith("ensure_compile_time_eval") for call in op.trace.of_type(Call)):
        return any(type(part.op) is Load or part.term is not None for part in array.ancestors())
    return True


def jit_argument(array: Array) -> str | None:
    """The name of a jitted function's parameter that alone makes the array traced."""
    if any(part.trace.is_kernel and not part.parents for part in array.ancestors()):
        return None
    roots = list(_jit_arguments(array))
    return roots[0].node.name.value if len(roots) == 1 and isinstance(roots[0].node, cst.Param) else None


def cause(array: Array) -> str:
    """Why the array is traced, as words that follow "is traced"."""
    if name := jit_argument(array):
        return f" (`{name}` is an argument of `jax.jit`)"
    for part in array.ancestors():
        if type(part.op) is Load and part.op.ref.buffer.parameter:
            return f" (it depends on what `{part.op.ref.name}` holds)"
        if not part.parents and part.term is not None and isinstance(part.node, cst.Call):
            name = code(part.node.func).rpartition(".")[2]
            if name in ("program_id", "num_programs", "axis_index"):
                return f" (it depends on {quote(part.node, name)})"
            if name.endswith("loop"):
                return " (it depends on the loop's index)"
    return ""
