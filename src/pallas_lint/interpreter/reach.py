"""The buffers that code or values could get at, for code that is not followed."""

from __future__ import annotations

from collections.abc import Iterable

import libcst as cst

from pallas_lint.interpreter.environments import Closure, Environment
from pallas_lint.ir import ops
from pallas_lint.ir.traced import Array, At, Buffer, Ref
from pallas_lint.ir.values import Instance, Native, Obj, Partial, Value
from pallas_lint.syntax.walk import names_in


def contents(value: Value) -> Iterable[Value]:
    """The values that one holds directly."""
    if isinstance(value, tuple | list):
        return list(value)
    if type(value) is dict:
        return list(value.values())
    if type(value) is Instance:
        return list(value.attributes.values())
    if type(value) is Partial:
        return [value.function, *(arg.value for arg in value.args)]
    if type(value) is Native:
        return list(value.holds)
    if type(value) is Obj:
        return [arg.value for arg in value.args if type(arg.value) is not Closure]
    if type(value) is slice:
        return [value.start, value.stop]
    return [value.target] if type(value) is At else list(getattr(value, "holds", ()))


def named_in(nodes: Iterable[cst.CSTNode], scope: Environment) -> list[Value]:
    """The values of the local variables that the code mentions."""
    names = dict.fromkeys(name for node in nodes for name in names_in(node))
    return [found.value for name in names if (found := scope.find(name))]


def buffers_behind(values: Iterable[Value]) -> list[Buffer]:
    """The buffers in the values, and those that the functions among them mention."""
    found: dict[Buffer, None] = {}
    stack, seen = list(values), set()
    while stack:
        value = stack.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if type(value) is Ref:
            found[value.buffer] = None
        elif type(value) is Array:
            if not value.is_leaf and type(value.op) is ops.Load:
                found[value.op.ref.buffer] = None
        elif type(value) is Closure:
            stack += [*named_in([value.node], value.scope), *(arg.value for arg in value.defaults.values())]
        else:
            stack += contents(value)
    return list(found)


def buffers_touched(operations: Iterable[ops.Op]) -> list[Buffer]:
    accesses = (each for each in operations if isinstance(each, ops.Load | ops.Store | ops.Effect))
    return list(dict.fromkeys(access.ref.buffer for access in accesses))
