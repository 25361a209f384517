"""Sets. Their members are kept once each and in order, so that equal sets are equal lists."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.calls import forget_contents
from pallas_lint.interpreter.python.containers import is_key
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.tracer import ATTRIBUTES, Tracer, handles, models
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import UNKNOWN_ITEMS, Instance, Members, Value

_LEAVE_IT = ("copy", "difference", "intersection", "union", "isdisjoint", "issubset", "issuperset")


def _order(member: Value) -> tuple[float, str]:
    if isinstance(member, int | float):
        return member, ""
    return 0, repr(member.attributes["name"] if type(member) is Instance else member)


def set_of(t: Tracer, values: list[Value]) -> Members:
    """An unknown value may equal another member, so it counts among the unknown ones."""
    resolved = list(map(t.resolve, values))
    others = [value for value in resolved if not is_key(value)]
    t.escape(others)
    known = sorted(dict.fromkeys(filter(is_key, resolved)), key=_order)
    return Members([*known, UNKNOWN_ITEMS] if others else known)


@models("builtins.set builtins.frozenset")
def _set(t: Tracer, call: Call) -> Value:
    return set_of(t, [part for value in call.args.values for part in items(t, value, call.node)])


@handles(ATTRIBUTES, Members)
def _method(t: Tracer, owner: Members, name: str, node: cst.CSTNode) -> Value:
    if name not in _LEAVE_IT:
        forget_contents(t, owner)
    return t.fresh()
