"""Elementwise functions and reductions, and the symbolic values of traced scalars."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from pallas_lint.data.array_functions import (
    COMPUTES,
    ELEMENTWISE,
    FLATTENS,
    FLOATS_ONLY,
    KEEPS_BOOL,
    OPTIONS,
    REDUCTIONS,
)
from pallas_lint.interpreter.calls import unknown_call
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import dtypes
from pallas_lint.ir.dtypes import BOOL, FLOAT32, INT32, DType, ElementType
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Ref, axis_list
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Native, Value
from pallas_lint.library.operands import as_dtype, broadcast, consume, dims_of, dtype_of, parts_of, scalar_term
from pallas_lint.symbolic import conditions, symbols
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.symbols import SymExpr, symbol


def _logical(combine: Callable[..., Any]) -> Callable[..., Any]:
    def term(*parts: Any) -> Any:
        is_logical = all(type(part) is bool or getattr(part, "kind", "") == "bool" for part in parts)
        return combine(parts) if is_logical else None

    return term


_TERMS_BY_NAMES: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract sub": operator.sub,
    "multiply mul": operator.mul,
    "negative neg": operator.neg,
    "floor_divide div": symbols.floordiv,
    "mod remainder rem": symbols.mod,
    "minimum min": partial(symbols.extreme, "min"),
    "maximum max": partial(symbols.extreme, "max"),
    "clip": lambda x, low, high: symbols.extreme("min", symbols.extreme("max", x, low), high),
    "clamp": lambda low, x, high: symbols.extreme("min", symbols.extreme("max", x, low), high),
    "where select": lambda c, a, b: symbol("where", as_condition(c), a, b, kind="int"),
    "equal eq": partial(conditions.compare, "=="),
    "not_equal ne": partial(conditions.compare, "!="),
    "less lt": partial(conditions.compare, "<"),
    "less_equal le": partial(conditions.compare, "<="),
    "greater gt": partial(conditions.compare, ">"),
    "greater_equal ge": partial(conditions.compare, ">="),
    "bitwise_and logical_and": _logical(conditions.all_of),
    "bitwise_or logical_or": _logical(conditions.any_of),
    "invert logical_not": _logical(lambda parts: conditions.negate(parts[0])),
}
_TERMS = {name: function for names, function in _TERMS_BY_NAMES.items() for name in names.split()}


def result_of(t: Tracer, call: Call, dims: Dims, dtype: ElementType, operands: list[Value]) -> Array:
    result = t.array(dims, dtype, call.node, operands)
    result.op = call
    return result


def _term(t: Tracer, name: str, operands: list[Value]) -> Any:
    function = _TERMS.get(name.rpartition(".")[2])
    if function is None or any(type(x) not in (int, bool, SymExpr, Array) for x in operands):
        return None
    return function(*[scalar_term(t, x) if type(x) is Array else x for x in operands])


def promoted(t: Tracer, operands: list[Value]) -> tuple[ElementType, bool]:
    dtype, weak = dtype_of(t, operands[0])
    for operand in operands[1:]:
        other, other_weak = dtype_of(t, operand)
        if type(dtype) is SymExpr and other_weak and other == INT32:
            continue  # An integer literal changes no numeric type.
        dtype, weak = dtypes.promote(dtype, weak, other, other_weak)
    return dtype, weak


def _floating(dtype: ElementType) -> ElementType:
    if not isinstance(dtype, DType):
        return None
    return dtype if dtype.kind == "float" else FLOAT32 if dtype.bits <= 32 and dtype.kind != "complex" else None


def _stays_numpy(call: Call, operands: list[Value]) -> bool:
    arrays = [x for x in operands if type(x) is Array]
    return call.spelling is not Spelling.CALL and bool(arrays) and all(array.numpy for array in arrays)


def numpy_result(t: Tracer, call: Call, dims: Dims, operands: list[Value]) -> Value:
    """NumPy's own arithmetic, which nothing traces."""
    if not dims or any(type(x) is SymExpr and x.may_be_traced for x in operands):
        return t.fresh(may_be_traced=False) if dims == () else t.unknown(operands)
    result = result_of(t, call, dims, None, operands)
    result.numpy = True
    return result


def operands_first(call: Call) -> list[Arg]:
    """The arguments in order, with keywords such as `axis=` last."""
    keywords = call.args.keywords
    return [*call.args.positional, *(keywords[name] for name in sorted(keywords, key=OPTIONS.__contains__))]


def _result_type(t: Tracer, call: Call, rule: str, operands: list[Value]) -> tuple[ElementType, bool]:
    if rule == "bool":
        return BOOL, False
    dtype, weak = promoted(t, operands[1:] if rule == "select" else operands)
    kind = dtype.kind if isinstance(dtype, DType) else None
    if call.name in ("jnp.cumsum", "jnp.cumprod"):
        given = call.args.get("dtype", 2)
        return (as_dtype(t, given) if given is not None else None if weak or kind == "bool" else dtype), False
    if kind == "complex" or "dtype" in call.args.keywords or (call.name in FLOATS_ONLY and (weak or kind != "float")):
        return None, False
    if call.name == "jnp.round" and call.spelling is Spelling.OPERATOR:  # Python's `round` gives integers.
        return None, False
    if call.name in ("jnp.power", "jnp.pow") and (weak or kind != "float") and type(operands[-1]) is not int:
        return None, False
    if rule == "float":
        return _floating(dtype), weak
    return (None if kind == "bool" and call.name not in KEEPS_BOOL else dtype), weak


@models(" ".join(ELEMENTWISE))
def _elementwise(t: Tracer, call: Call) -> Value:
    count, rule = ELEMENTWISE[call.name]
    args = operands_first(call)
    if not args or (rule == "select" and len(args) < 3) or any(arg.value is UNKNOWN_ITEMS for arg in args):
        return any_function(t, call)
    if call.name == "lax.stop_gradient" and type(args[0].value) is Ref:  # It takes any tree.
        return args[0].value
    if _stays_numpy(call, values := [arg.value for arg in args[:count]]):
        return numpy_result(t, call, broadcast(t, [dims_of(t, x) for x in values]), values)
    by = call.name if call.spelling is Spelling.CALL else "operator"
    operands = [consume(t, arg, by) for arg in args[:count] if arg.value is not None]
    if not operands:
        return t.fresh()
    dims = broadcast(t, [dims_of(t, x) for x in operands])
    if call.name in FLATTENS and (type(axis := call.args.get("axis", 1, FLATTENS[call.name])) is not int or dims == ()):
        dims = (symbols.product(dims),) if axis is None and type(dims) is tuple else None
    dtype, weak = _result_type(t, call, rule, operands)
    result = result_of(t, call, dims, dtype, [*operands, *(arg.value for arg in args[count:])])
    result.weak = weak
    is_integer = not isinstance(dtype, DType) or dtype.kind != "float"
    terms = [x.term for x in operands if type(x) is Array]
    is_scalar = dims == () or (type(dims) is not tuple and bool(terms) and all(terms))
    if is_integer and is_scalar and len(operands) == count:
        result.term = _term(t, call.name, operands)
    return result


@models(" ".join(REDUCTIONS))
def _reduction(t: Tracer, call: Call) -> Value:
    source = call.args.arg("a", 0)
    if source is None or _stays_numpy(call, [source.value]):
        return t.unknown(call.args.values)
    x = consume(t, source, call.name)
    axis, keep = call.args.get("axis", 1), call.args.get("keepdims", None, False)
    shape = dims_of(t, x)
    dims: Dims = None
    if len(call.args.positional) <= 2 and type(keep) is bool:
        if axis is None and not keep:
            dims = ()
        elif type(shape) is tuple and (
            axes := list(range(len(shape))) if axis is None else axis_list(axis, len(shape))
        ):
            dims = tuple(1 if i in axes else size for i, size in enumerate(shape) if keep or i not in axes)
    dtype, weak = dtype_of(t, x)
    rule = REDUCTIONS[call.name]
    if call.args.get("dtype") is not None or len(call.args.positional) > 2:
        dtype = as_dtype(t, call.args.get("dtype"))
        dtype = dtype if rule != "float" or _floating(dtype) == dtype else None
    elif rule in ("bool", "index"):
        dtype = BOOL if rule == "bool" else INT32
    elif weak or (rule == "sum" and not (isinstance(dtype, DType) and (dtype.kind == "float" or dtype.bits == 32))):
        dtype = INT32 if dtype == BOOL else None
    elif rule == "float":
        dtype = _floating(dtype)
    return result_of(t, call, dims, dtype, [arg.value for arg in call.args])


@models("pl.cdiv pl.align_to")
def _cdiv(t: Tracer, call: Call) -> Value:
    operands = [arg.value for arg in call.args]
    if len(operands) != 2 or any(type(x) not in (int, SymExpr, Array) for x in operands):
        return t.unknown(operands)
    a, b = (scalar_term(t, x) if type(x) is Array else x for x in operands)
    term = t.constraints.resolve(symbols.cdiv(a, b) * (b if call.name == "pl.align_to" else 1))
    if Array not in map(type, operands):
        return term
    dtype, weak = promoted(t, operands)
    result = result_of(t, call, broadcast(t, [dims_of(t, x) for x in operands]), dtype or INT32, operands)
    result.term, result.weak = term, weak
    return result


@models("pl.multiple_of")
def _multiple_of(t: Tracer, call: Call) -> Value:
    x = call.args.get("x", 0)
    if type(x) is not Array:
        return x if type(x) is int else t.unknown(x)
    result = result_of(t, call, x.dims, x.dtype, [x])
    result.term, result.weak = scalar_term(t, x), x.weak
    return result


@models("pl.next_power_of_2")
def _next_power_of_2(t: Tracer, call: Call) -> Value:
    x = call.args.get("x", 0)
    if type(x) is int:
        return 1 << max(x - 1, 0).bit_length()
    return symbol("next_power_of_2", x, kind="int") if type(x) is SymExpr else t.unknown(x)


def any_function(t: Tracer, call: Call) -> Value:
    """A function that gives an array, or a tuple of them, of a shape that the model does not follow."""
    operands: list[Value] = []
    for position, arg in enumerate(operands_first(call)):
        for part in parts_of(arg, call.node) if type(arg.value) in (tuple, list) else [arg]:
            if type(part.value) is Array and part.value.numpy and position:
                continue  # It may be static, as the indices of `jnp.split` are.
            is_operand = type(part.value) in (Ref, Native) and not position and call.name in COMPUTES
            if is_operand or type(part.value) is Array:
                operands.append(consume(t, part, call.name))
            elif t.escape(part.value):
                unknown_call(t, t.fresh(), call.args, known=True)
    return result_of(t, call, None, None, operands)
