"""Reading the arguments of array functions: as arrays, shapes, dtypes and symbolic scalars."""

from __future__ import annotations

from collections.abc import Iterable

import libcst as cst

from pallas_lint.data.array_functions import COMPUTES
from pallas_lint.interpreter.calls import unknown_call
from pallas_lint.interpreter.python.captures import captured
from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import dtypes, ops
from pallas_lint.ir.dtypes import BOOL, FLOAT32, INT32, SCALAR_TYPES, DType, ElementType
from pallas_lint.ir.traced import Array, Dims, Ref
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Lib, Native, Obj, Value
from pallas_lint.symbolic.symbols import Size, SymExpr, attribute, symbol

_PYTHON_TYPES = {"builtins.float": FLOAT32, "builtins.int": INT32, "builtins.bool": BOOL}


def consume(t: Tracer, arg: Arg, by: str) -> Value:
    """Note that a function computes with this argument, and whether JAX would take it."""
    value = arg.value
    if type(value) is SymExpr:
        value = captured(t, value, arg.node, or_numpy=True) or value
    if type(value) is Array:
        if value.trace is not t.trace or value.numpy:
            if (t.in_launch or t.trace.is_index_map) and not (value.numpy and not value.shape):
                t.emit(ops.Capture(arg.node, value))
        elif value.region is not None and value.region.closed:
            t.emit(ops.Leak(arg.node, value, value.region))
    elif type(value) is Ref or type(value) is Native:
        t.emit(ops.UsedAsArray(arg.node, value, by))
        t.escape(value)
    elif type(value) not in (int, float, bool, SymExpr):
        t.escape(value)
    return value


def parts_of(group: Arg, call: cst.CSTNode) -> list[Arg]:
    """The items of a list of operands. One without an expression of its own has the call's, not the list's."""
    return [Arg(part.value, call) if part.node is group.node else part for part in group.items()]


def dims_of(t: Tracer, value: Value) -> Dims:
    if type(value) is Array or type(value) is Ref:
        if type(value.dims) is not tuple:
            value.dims = t.constraints.expand(value.dims or attribute(t.fresh(), "shape"))
        dims: Dims = t.constraints.resolve(value.dims)
        return dims
    if type(value) is SymExpr:
        # What a kernel takes from outside is a number: an array would be a mistake of another kind.
        is_number = value.kind in ("int", "size") or t.in_launch
        return () if is_number and not value.may_be_traced else as_dims(t, attribute(value, "shape"))
    if type(value) is Obj and (shape := value.arg("shape")):
        return as_dims(t, shape.value)
    return () if type(value) in SCALAR_TYPES else None


def _is_python_float(value: SymExpr) -> bool:
    """Whether it is no float of NumPy's, which is not weak: it comes from `float()`, and from arithmetic on that."""
    args = value.atom.args if value.atom and value.kind == "float" and not value.may_be_traced else ()
    if not args or value.op == "float":
        return bool(args)
    parts = [each for each in args if type(each) is SymExpr and each.kind not in ("int", "size")]
    return (value.op == "/" or value.op.startswith("float")) and all(map(_is_python_float, parts))


def dtype_of(t: Tracer, value: Value) -> tuple[ElementType, bool]:
    """The element type, and whether it is weak."""
    if type(value) is Array:
        return t.constraints.resolve(value.dtype), value.weak
    if type(value) is Ref:
        return t.constraints.resolve(value.dtype), False
    if type(value) is SymExpr:
        if value.kind in ("int", "size") and not value.may_be_traced:
            return INT32, True
        if _is_python_float(value):
            return FLOAT32, True
        return (None if value.kind or t.in_launch else as_dtype(t, attribute(value, "dtype"))), False
    if type(value) is Obj:
        return as_dtype(t, value.get("dtype")), False
    return SCALAR_TYPES.get(type(value)), type(value) is not bool


def as_size(t: Tracer, value: Value) -> Size:
    if type(value) is int or type(value) is SymExpr:
        size: Size = t.constraints.resolve(value)
        if type(size) is SymExpr and size.kind is None:
            t.constraints.sizes.add(size)
        return size if isinstance(size, int | SymExpr) else t.fresh("int")
    return scalar_term(t, value) if type(value) is Array else t.fresh("int")


def as_dims(t: Tracer, value: Value) -> Dims:
    """A `shape` argument."""
    value = t.constraints.expand(value)
    if type(value) is tuple or type(value) is list:
        return None if UNKNOWN_ITEMS in value else tuple([as_size(t, size) for size in value])
    if type(value) is int or (type(value) is SymExpr and (value.kind or value.op in ("+", "//", "min", "max"))):
        return (value,)
    return value if type(value) is SymExpr else None


def as_dtype(t: Tracer, value: Value) -> ElementType:
    """A `dtype` argument."""
    value = t.constraints.resolve(value)
    if type(value) is DType or type(value) is SymExpr:
        return value
    if type(value) is Lib:
        return _PYTHON_TYPES.get(value.name)
    return dtypes.named(value) if type(value) is str else None


def scalar_term(t: Tracer, array: Array) -> Size:
    """The array's value as a symbol. One that was loaded, or computed in ways not followed, is murky."""
    if array.term is None:
        t.serial += 1
        array.term = symbol("traced", t.serial, kind="bool" if array.dtype == BOOL else "int", may_be_traced=True)
        array.trace.scalars[array.term] = array
    return array.term


def scalar(t: Tracer, term: Size | None, node: cst.CSTNode, *parents: Value) -> Array:
    """A traced int32 scalar."""
    result = t.array((), INT32, node, parents)
    result.term = term
    return result


def result_of(t: Tracer, call: ops.Call, dims: Dims, dtype: ElementType, operands: Iterable[Value]) -> Array:
    result = t.array(dims, dtype, call.node, operands)
    result.op = call
    return result


def any_function(t: Tracer, call: ops.Call) -> Array:
    """A function that gives an array, or a tuple of them, of a shape that the model does not follow."""
    operands: list[Value] = []
    for position, arg in enumerate(call.args):
        for part in parts_of(arg, call.node) if type(arg.value) in (tuple, list) else [arg]:
            if type(part.value) is Array and part.value.numpy and position:
                continue  # It may be static, as the indices of `jnp.split` are.
            is_operand = type(part.value) in (Ref, Native) and not position and call.name in COMPUTES
            if is_operand or type(part.value) is Array:
                operands.append(consume(t, part, call.name))
            elif t.escape(part.value):
                unknown_call(t, t.fresh(), call.args, known=True)
    return result_of(t, call, None, None, operands)
