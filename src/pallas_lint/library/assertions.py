"""The assertions of `chex`, which say what shapes and dtypes the code after them has."""

from __future__ import annotations

from collections.abc import Iterator

from pallas_lint.interpreter.python.errors import fail
from pallas_lint.interpreter.python.truth import equal
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import Arg, Value, is_known_sequence
from pallas_lint.symbolic import conditions
from pallas_lint.symbolic.conditions import Condition
from pallas_lint.symbolic.symbols import SymExpr, mod


def _is_size(value: Value) -> bool:
    return type(value) is int or type(value) is SymExpr


def _of_one(t: Tracer, call: Call, array: Value, wanted: Value) -> Iterator[Condition]:
    def fact(name: str) -> Value:
        return t.attribute(array, name, call.node)

    if call.name == "chex.assert_rank" and type(wanted) is int:
        yield equal(t, fact("ndim"), wanted)
    elif call.name == "chex.assert_type" and type(wanted) is DType:
        yield equal(t, fact("dtype"), wanted)
    elif call.name == "chex.assert_equal_shape" or (call.name == "chex.assert_shape" and type(wanted) is SymExpr):
        yield equal(t, fact("shape"), wanted)
    elif call.name == "chex.assert_shape" and is_known_sequence(wanted) and ... not in wanted:
        yield equal(t, fact("ndim"), len(wanted))
        for axis, size in enumerate(wanted):
            if _is_size(size):
                yield equal(t, t.subscript(fact("shape"), Arg(axis, call.node), call.node), size)


def _conditions(t: Tracer, call: Call, first: Value, second: Value) -> Iterator[Condition]:
    if call.name == "chex.assert_equal":
        yield equal(t, first, second)
    elif call.name == "chex.assert_is_divisible":
        if isinstance(first, int | SymExpr) and isinstance(second, int | SymExpr):
            yield conditions.equal(mod(first, second), 0)
    else:
        arrays = list(first) if is_known_sequence(first) else [first]
        if call.name == "chex.assert_equal_shape" and arrays:
            second = t.attribute(arrays[0], "shape", call.node)
        is_each = (
            is_known_sequence(first)
            and type(second) is list
            and len(second) == len(arrays)
            and (call.name != "chex.assert_shape" or all(map(is_known_sequence, second)))
        )
        for position, array in enumerate(arrays):
            if type(array) in (Array, Ref, SymExpr):
                yield from _of_one(t, call, array, second[position] if is_each and type(second) is list else second)


@models(" ".join(f"chex.assert_{name}" for name in "shape rank type equal_shape equal is_divisible".split()))
def _assert(t: Tracer, call: Call) -> None:
    if call.args.has_known_length and not call.args.keywords:
        for condition in _conditions(t, call, call.args.get("", 0), t.expand(call.args.get("", 1))):
            if t.constraints.holds(condition) is False:
                advice = "mend the arrays that it checks, or the assertion"
                fail(t, call.node, "AssertionError", f"`{call.name}` does not hold", advice)
            t.constraints.assume(condition)
