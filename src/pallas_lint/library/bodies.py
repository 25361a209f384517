"""Calling the functions that the user hands to JAX."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import ops
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Ref
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Instance, Value, function_of


def as_function(t: Tracer, body: Arg) -> Arg:
    """A callable object stands for its `__call__` method."""
    if type(body.value) is not Instance:
        return body
    method = t.attribute(body.value, "__call__", body.node)
    return Arg(method, body.node) if function_of(method) else body


def check_arity(t: Tracer, caller: str, site: Arg, args: Args, owner: Launch | None = None) -> bool:
    """Tell the rules how the arguments meet the function's parameters. False if they surely do not fit."""
    parameters = parameters_of(site.value)
    if parameters is None or not parameters.is_exact:
        return True
    function = parameters.function
    positional = [p for p in parameters.positional if p.name.value not in args.keywords]
    given = sum(arg.value is not UNKNOWN_ITEMS for arg in args.positional)
    most = None if parameters.has_varargs else len(positional)
    if not args.has_known_length and (most is None or given <= most):
        return True
    least = sum(parameter.default is None for parameter in positional)
    missing = tuple(p.name.value for p in parameters.keyword_only if not (p.default or p.name.value in args.keywords))
    node = function.node.name if isinstance(function.node, cst.FunctionDef) else function.node
    return t.emit(ops.Arity(node, caller, function, given, least, most, site, owner, False, missing)).fits


def call_body(
    t: Tracer,
    caller: str,
    site: Arg,
    args: Args,
    owner: Launch | None = None,
    carries: bool | None = False,
    checked: bool = False,
) -> Value:
    """Call a function as JAX would. If the arguments do not fit, it is traced with unknown ones."""
    if not checked and not check_arity(t, caller, site, args, owner):
        t.escape(args.values)
        args = Args.unknown(args.node)
    t.returned = None
    result = t.call(site.value, args)
    if function_of(site.value) is not None and (returned := t.returned) and returned.result.value is result:
        named = ((buffer, returned.scope.find(buffer.name)) for buffer in (owner.buffers if owner else ()))
        in_sight = tuple(b for b, found in named if found and type(found.value) is Ref and found.value.buffer is b)
        t.emit(ops.Return(returned.node, caller, returned.function, returned.result, owner, carries, in_sight))
    return result
