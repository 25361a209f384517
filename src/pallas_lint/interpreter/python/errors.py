"""The errors that Python raises by itself, in words."""

from __future__ import annotations

from typing import NoReturn

import libcst as cst

from pallas_lint.interpreter.environments import Closure, Environment
from pallas_lint.interpreter.tracer import PathEnds, Tracer
from pallas_lint.ir.invalid import Failure
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.type_text import type_text
from pallas_lint.ir.values import Value, integers
from pallas_lint.symbolic.algebra import show
from pallas_lint.syntax.walk import last_name, quote, walk

_MAX_VALUES = 4


def fail(t: Tracer, node: cst.CSTNode, exception: str, reason: str, advice: str) -> NoReturn:
    """End the path. The rules hear of it only if nothing catches it, and no other path does better."""
    with t.using(muted=True):
        raise PathEnds(t.emit(Failure(node, exception, reason, advice)))


def _in_words(t: Tracer, value: Value) -> str | None:
    if isinstance(value, Array | Ref):
        return type_text(t.constraints.resolve(value.dtype), t.constraints.expand(value.dims)).lstrip("?")
    return show(value) if value is None or isinstance(value, int | float) or integers(value) else None


def fail_assertion(t: Tracer, test: cst.BaseExpression, scope: Environment) -> NoReturn:
    names = dict.fromkeys(node.value for node in walk(test) if type(node) is cst.Name)
    found = {name: arg for name in names if (arg := scope.find(name))}
    if not found:  # It is about constants or settings, as `assert False` is.
        raise PathEnds
    values = [f"`{name}` is {text}" for name, arg in found.items() if (text := _in_words(t, t.resolve(arg.value)))]
    because = f" ({', '.join(values[:_MAX_VALUES])})" if values else ""
    advice = "mend the sizes that it checks, or the assertion"
    fail(t, test, "AssertionError", f"{quote(test, 'This condition')} is false{because}", advice)


def fail_unpacking(t: Tracer, target: cst.CSTNode, value: Value, count: int) -> NoReturn:
    what = _in_words(t, value) or (f"{len(value)} values" if isinstance(value, tuple | list) else "this value")
    exception = "TypeError" if value is None else "ValueError"
    fail(t, target, exception, f"{count} names are to unpack {what}", "give one name for each item")


def fail_on_none(t: Tracer, node: cst.CSTNode) -> NoReturn:
    """An attribute or an item of None. Unseen code may have set a global or, but for a kernel's `self`, a field."""
    owner = node.value if isinstance(node, cst.Attribute | cst.Subscript) else None
    function = t.frame and t.frame.function
    is_own_field = type(owner) is cst.Attribute and last_name(owner.value) == "self" and t.trace.is_called
    root = owner.value if type(owner) is cst.Attribute and is_own_field else owner
    if owner is None or type(root) is not cst.Name or type(function) is not Closure:
        raise PathEnds
    if root.value in function.scope.module.globals.positions:
        raise PathEnds
    exception = "AttributeError" if type(node) is cst.Attribute else "TypeError"
    fail(t, node, exception, f"{quote(owner)} is None here", "pass a value for it, or test for None first")
