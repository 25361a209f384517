"""Python's built-in functions on numbers and containers."""

from __future__ import annotations

import builtins
import contextlib
import functools
import math

from pallas_lint.interpreter.calls import call_library
from pallas_lint.interpreter.context import Repetition
from pallas_lint.interpreter.environments import Closure
from pallas_lint.interpreter.python import containers
from pallas_lint.interpreter.python.errors import fail
from pallas_lint.interpreter.python.operators import binary
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.python.starred import note_unpacking
from pallas_lint.interpreter.python.truth import truth
from pallas_lint.interpreter.tracer import PathEnds, Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import ClassKind, Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import (
    UNKNOWN_ITEMS,
    Arg,
    Count,
    Cursor,
    Instance,
    Value,
    all_sizes,
    has_known_length,
)
from pallas_lint.symbolic import conditions, symbols
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import SymExpr, symbol

MAX_KEYED = 64  # Items on which `min` and `max` call their `key`.
MAX_FILTERED = 64


def first_argument(t: Tracer, call: Call) -> Value:
    values = call.args.values
    return t.expand(values[0]) if values and values[0] is not UNKNOWN_ITEMS else t.fresh()


def _items(t: Tracer, call: Call) -> list[Value]:
    return items(t, first_argument(t, call), call.node) if call.args.positional else []


def coerce(t: Tracer, call: Call, by: str) -> bool:
    """Note each array among the arguments of a function that needs plain numbers. Returns whether there was one."""
    arrays = [arg.value for arg in call.args if type(arg.value) is Array]
    for array in arrays:
        t.emit(ops.Coercion(call.node, array, by))
        array.mark_used()
    return bool(arrays)


@models("builtins.len")
def _len(t: Tracer, call: Call) -> Value:
    value = first_argument(t, call)
    if has_known_length(value) or type(value) is str or (type(value) is range and not value[2**32 :]):
        return len(value)
    if type(value) is SymExpr:
        return t.resolve(symbols.length(value))
    if isinstance(value, (Array, Ref)) and value.shape:
        return value.shape[0]
    if type(value) is Instance and value.cls.kind is ClassKind.NAMEDTUPLE:
        return len(value.cls.all_fields)
    return value.length if type(value) is Count else t.fresh("int")


@models("builtins.range")
def _range(t: Tracer, call: Call) -> Value:
    values = all_sizes(call.args.values)
    coerce(t, call, "range")
    if not values or len(values) > 3:
        return Count(t.fresh("int"), t.fresh("int"))
    start, stop, step = (0, values[0], 1) if len(values) == 1 else (*values, 1)[:3]
    if type(start) is type(stop) is type(step) is int and step:
        return range(start, stop, step)
    is_backward = type(step) is int and step < 0
    return Count(symbols.cdiv(start - stop, -step) if is_backward else symbols.cdiv(stop - start, step), start, step)


@models("builtins.int builtins.float builtins.round builtins.abs")
def _number(t: Tracer, call: Call) -> Value:
    name, value = call.name.removeprefix("builtins."), first_argument(t, call)
    if name in ("abs", "round") and type(value) in (Array, Ref):
        return call_library(t, f"jnp.{name}", call.args, Spelling.OPERATOR)
    if coerce(t, call, name) or len(call.args.positional) != 1:
        return t.fresh("int" if name == "int" else None)
    if type(value) in (int, float, bool) or (type(value) is str and len(value) < 40):
        try:
            result: float = getattr(builtins, name)(value)
        except (TypeError, ValueError, OverflowError):
            return t.fresh()
        return result if type(result) is float or abs(result) < symbols.MAX_INTEGER else t.fresh("int")
    if type(value) is not SymExpr:
        return t.unknown(value)
    if name != "abs" and (number := numpy_number(value)) is not None:
        return float(number) if name == "float" else int(number) if name == "int" else round(number)
    if name == "int" and value.kind != "float":
        return value
    if name == "int" and value.atom and value.op in ("/", "ceil", "floor"):
        return round_quotient(
            "ceil" if value.op == "ceil" else "floor", value if value.op == "/" else value.atom.args[0]
        )
    return symbol(name, value, kind=value.kind if name == "abs" else "float" if name == "float" else "int")


def numpy_number(value: Value) -> float | None:
    """What `np.log2(8)` and the like amount to. They stay symbols, since NumPy's floats promote unlike Python's."""
    if type(value) is not SymExpr:
        return value if type(value) is int or (type(value) is float and math.isfinite(value)) else None
    args = value.atom.args if value.atom and value.op in ("log2", "sqrt", "ceil", "floor") else ()
    inner = numpy_number(args[0]) if len(args) == 1 else None
    return float(getattr(math, value.op)(inner)) if inner is not None and inner > 0 else None


def round_quotient(direction: str, value: SymExpr) -> Value:
    """The "ceil" or "floor" of an unknown number as an integer, exactly if it is a quotient of integers."""
    args = value.atom.args if value.atom and value.op == "/" else ()
    if args and all(type(x) is int or (type(x) is SymExpr and x.kind != "float") for x in args):
        return (symbols.cdiv if direction == "ceil" else symbols.floordiv)(*args)
    return symbol("int" + direction, value, kind="int")


@models("builtins.bool")
def _bool(t: Tracer, call: Call) -> Value:
    return truth(t, first_argument(t, call), call.node) if call.args.positional else False


@models("builtins.min builtins.max")
def _extreme(t: Tracer, call: Call) -> Value:
    name = call.name[-3:]
    values = call.args.values if len(call.args.positional) > 1 else _items(t, call)
    if len(values) > 1 and (array := next((value for value in values if type(value) is Array), None)):
        truth(t, array, call.node)
    if values and not call.args.keywords:
        numbers = [value for value in values if type(value) is int or type(value) is float]
        if len(numbers) == len(values):
            return min(numbers) if name == "min" else max(numbers)
        if sizes := all_sizes(values):
            return functools.reduce(functools.partial(symbols.extreme, name), sizes)
    key = call.args.get("key")
    if key is not None and values and UNKNOWN_ITEMS not in values and len(values) <= MAX_KEYED:
        keys = [t.resolve(t.apply(key, call.node, value)) for value in values]
        numbers = [each for each in keys if type(each) is int or type(each) is float]
        if len(numbers) == len(values):
            return values[numbers.index(min(numbers) if name == "min" else max(numbers))]
    return t.unknown(values, key)


@models("builtins.sum")
def _sum(t: Tracer, call: Call) -> Value:
    values = _items(t, call)
    if UNKNOWN_ITEMS in values:
        return t.unknown(values)
    total = call.args.get("start", 1, 0)
    for value in values:
        total = binary(t, "+", Arg(total, call.node), Arg(value, call.node), call.node)
    return total


@models("builtins.pow")
def _power(t: Tracer, call: Call) -> Value:
    if len(call.args.positional) != 2 or not call.args.has_known_length or call.args.keywords:
        return t.unknown(call.args.values)
    return binary(t, "**", call.args.positional[0], call.args.positional[1], call.node)


@models("builtins.divmod")
def _divmod(t: Tracer, call: Call) -> Value:
    if len(call.args.positional) != 2:
        return t.unknown(call.args.values)
    left, right = call.args.positional
    return tuple(binary(t, sign, left, right, call.node) for sign in ("//", "%"))


@models("builtins.all builtins.any")
def _all_or_any(t: Tracer, call: Call) -> Value:
    parts = [t.fresh("bool") if value is UNKNOWN_ITEMS else truth(t, value, call.node) for value in _items(t, call)]
    return conditions.all_of(parts) if call.name.endswith("all") else conditions.any_of(parts)


@models("builtins.tuple builtins.list builtins.reversed builtins.iter")
def _collect(t: Tracer, call: Call) -> Value:
    name = call.name.removeprefix("builtins.")
    if name == "tuple" and type(value := first_argument(t, call)) is SymExpr and call.args.positional:
        return value
    values = _items(t, call)
    if name == "iter":
        return t.made(Cursor(values, tuple(values)))
    result = tuple(values) if name == "tuple" else t.made(values[::-1] if name == "reversed" else values)
    return t.keep_lost(result, *call.args.values)


@models("builtins.next")
def _next(t: Tracer, call: Call) -> Value:
    source = first_argument(t, call)
    left: list[Value] = source.holds if type(source) is Cursor else source if type(source) is list else [UNKNOWN_ITEMS]
    if left[:1] == [UNKNOWN_ITEMS] or t.changes_repeatedly(source):
        result = t.unknown(source, left)
        left[:] = [UNKNOWN_ITEMS]
        return result
    if type(source) is Cursor and source.drained:
        return t.unknown(source.whole)
    if type(source) is Cursor and not left and len(call.args.positional) == 1:
        note_unpacking(t, call.node, source.whole, len(source.whole) + 1, None)
        raise PathEnds
    return left.pop(0) if left else call.args.get("default", 1, t.fresh())


@models("builtins.dict.fromkeys")
def _from_keys(t: Tracer, call: Call) -> Value:
    pairs: list[Value] = [key if key is UNKNOWN_ITEMS else (key, call.args.get("", 1)) for key in _items(t, call)]
    return t.apply(t.builtin("dict"), call.node, pairs)


@models("builtins.dict")
def _dict(t: Tracer, call: Call) -> Value:
    result: dict[Value, Value] = t.made({})
    containers.update(t, result, call.args)
    return result


@models("builtins.enumerate")
def _enumerate(t: Tracer, call: Call) -> Value:
    values, start = _items(t, call), call.args.get("start", 1, 0)
    known = values.index(UNKNOWN_ITEMS) if UNKNOWN_ITEMS in values else len(values)
    t.escape(values[known:])
    pairs: list[Value] = [
        (start + i if type(start) is int else t.fresh("int"), value) for i, value in enumerate(values[:known])
    ]
    return t.made(pairs + [UNKNOWN_ITEMS] * (known < len(values)))


def _rows(t: Tracer, call: Call, sources: list[Value]) -> list[Value]:
    columns = [items(t, source, call.node) for source in sources]
    if lengths := [len(column) for column in columns if UNKNOWN_ITEMS not in column]:
        for place, source in enumerate(sources):  # A shape has a dimension for each block size that it is paired with.
            if (
                columns[place] == [UNKNOWN_ITEMS]
                and type(source) is SymExpr
                and source.op == "."
                and symbols.is_shape(source)
            ):
                columns[place] = [t.resolve(symbols.item(source, index)) for index in range(min(lengths))]
    if not any(UNKNOWN_ITEMS in column for column in columns):
        if call.args.get("strict") is True and len(set(lengths)) > 1:
            fail(t, call.node, "ValueError", f"`zip` gets {show(lengths)} items", "give it sequences of one length")
        return list(zip(*columns, strict=False))
    t.escape(*columns)
    return [UNKNOWN_ITEMS]


@models("builtins.zip")
def _zip(t: Tracer, call: Call) -> Value:
    return t.made(_rows(t, call, call.args.values))


@models("builtins.map")
def _map(t: Tracer, call: Call) -> Value:
    function = first_argument(t, call)
    rows = _rows(t, call, call.args.values[1:])
    if UNKNOWN_ITEMS not in rows:
        return t.made([t.apply(function, call.node, *row) for row in rows if type(row) is tuple])
    if type(function) is not Closure or t.trace.is_kernel:
        t.escape(function)
        return t.made([UNKNOWN_ITEMS])
    results: list[Value] = []
    with contextlib.suppress(PathEnds), t.using(repetitions=(*t.repetitions, Repetition(call.node, t.serial, {}))):
        results.append(t.apply(function, call.node, *(t.fresh() for _ in call.args.positional[1:])))
    t.escape(results)
    return t.keep_lost(t.made([UNKNOWN_ITEMS]), dropped=results)


@models("builtins.filter")
def _filter(t: Tracer, call: Call) -> Value:
    function, values = call.args.get("", 0), items(t, call.args.get("", 1), call.node)
    if UNKNOWN_ITEMS in values or len(values) > MAX_FILTERED:
        t.escape(function, values)
        return t.keep_lost(t.made([UNKNOWN_ITEMS]), call.args.get("", 1), dropped=values)
    tests = (truth(t, each if function is None else t.apply(function, call.node, each), call.node) for each in values)
    return t.made([value for value, holds in zip(values, tests, strict=True) if t.decide(holds, call.node)])


@models("builtins.slice")
def _slice(t: Tracer, call: Call) -> Value:
    return (
        slice(*call.args.values)
        if call.args.has_known_length and 0 < len(call.args.values) < 4
        else t.unknown(call.args.values)
    )
