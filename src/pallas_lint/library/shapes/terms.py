"""The values of traced scalars, as functions of grid and loop indices."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.dtypes import INT32, DType, is_wide
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Value, all_sizes
from pallas_lint.library.operands import result_of, scalar_term
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic import conditions, symbols
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.symbols import Size, SymExpr, symbol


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


def _terms(t: Tracer, values: Sequence[Value]) -> list[Size] | None:
    if not all(isinstance(x, int | SymExpr | Array) for x in values):
        return None
    return [scalar_term(t, x) if type(x) is Array else x for x in values if isinstance(x, int | SymExpr | Array)]


def term_of(t: Tracer, name: str, values: Sequence[Value]) -> Size | None:
    """What the elementwise function gives for these integer scalars."""
    function = _TERMS.get(name.rpartition(".")[2])
    terms = function and _terms(t, values)
    return function(*terms) if function and terms else None


@shape_rule("pl.cdiv pl.align_to")
def _cdiv(site: Site) -> Value:
    t, values = site.t, [arg.value for arg in site.call.args]
    if len(values) != 2 or not (terms := _terms(t, values)):
        return t.unknown(values)
    term: Size = t.constraints.resolve(symbols.cdiv(*terms) * (terms[1] if site.name == "pl.align_to" else 1))
    if Array not in map(type, values):
        return term
    a, b = (Operand.of(t, arg) for arg in site.call.args)
    dtype, weak = site.promoted([a, b])
    if isinstance(dtype, DType) and isinstance(b.dtype, DType) and dtype != b.dtype and not is_wide(b.dtype):
        site.refuse(Fault.DTYPE, f"but {site.written} needs one dtype", "convert the dividend to int32", a, b)
    result = result_of(t, site.call, site.broadcast([a.dims, b.dims]), dtype or INT32, values)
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


@models("pl.strides_from_shape")
def _strides(t: Tracer, call: Call) -> Value:
    shape = t.expand(call.args.get("shape", 0))
    sizes = all_sizes(shape) if isinstance(shape, tuple | list) else None
    return t.fresh() if sizes is None else tuple(symbols.product(sizes[at + 1 :]) for at in range(len(sizes)))
