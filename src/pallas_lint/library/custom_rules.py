"""Functions with derivatives of their own, and the two passes of a `custom_vjp`."""

from __future__ import annotations

import ast
from collections.abc import Container
from dataclasses import dataclass

from pallas_lint.interpreter.environments import Closure, closure_of
from pallas_lint.interpreter.python.functions import unknown_argument
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.invalid import BackwardResult
from pallas_lint.ir.ops import Call
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.values import Arg, Args, Native, Value, function_of, is_known_sequence
from pallas_lint.library.gradients import needs_gradient, tangents_like
from pallas_lint.library.transforms import listed_as, wrapper_of


@dataclass
class _Passes:
    forward: Value = None
    backward: Value = None


def _static_positions(options: Args, function: Value) -> list[int] | None:
    numbers = listed_as(options.get("nondiff_argnums", 1), int)
    names, parameters = listed_as(options.get("nondiff_argnames", 2), str), parameters_of(function)
    if numbers is None or names is None or parameters is None:
        return None
    return [i for i, parameter in enumerate(parameters.positional) if i in numbers or parameter.name.value in names]


def _by_position(function: Value, args: Args) -> list[Arg] | None:
    """The arguments as both passes get them: all by position, with the function's defaults filled in."""
    parameters = parameters_of(function)
    if not parameters or not args.has_known_length or parameters.has_varargs or parameters.keyword_only:
        return None
    defaults = parameters.function.defaults if type(parameters.function) is Closure else {}
    names = [parameter.name.value for parameter in parameters.positional]
    found = [arg for i, name in enumerate(names) if (arg := args.arg(name, i) or defaults.get(name))]
    return found if len(found) == len(names) >= len(list(args)) else None


def _run_both(
    t: Tracer, call: Call, passes: _Passes, args: Args, static: list[Value], moving: list[Arg] | None
) -> Value:
    """A backward pass gets what its forward pass saved, and runs only if that pass's checks held."""
    result = t.call(passes.forward, args)
    if not is_known_sequence(result) or len(result) != 2:
        t.escape(passes.backward)
        return t.unknown(result)
    t.escape(result[0])
    if function := function_of(passes.backward):
        t.program.backward_passes.add(function.node)
    t.returned = None
    cotangents = t.apply(passes.backward, args.node, *static, result[1], tangents_like(t, call, result[0]))
    if moving is not None and (returned := t.returned) and returned.result.value is cotangents:
        t.emit(BackwardResult(returned.node, returned.result, moving))
    t.escape(cotangents)
    return result[0]


def _run_split(t: Tracer, call: Call, passes: _Passes, args: Args, positions: Container[int]) -> Value:
    static = [arg.value for i, arg in enumerate(args.positional) if i in positions]
    return _run_both(t, call, passes, args, static, [a for i, a in enumerate(args.positional) if i not in positions])


def _register(t: Tracer, call: Call, passes: _Passes, args: Args, primal: Value) -> None:
    """Keep the passes for a gradient to come, and trace them with any arguments once the entry point has returned."""
    forward, backward = args.get("fwd", 0), args.get("bwd", 1)
    first, second, own = parameters_of(forward), parameters_of(backward), parameters_of(primal)
    first = own if first and first.has_varargs else first  # It gets the function's own arguments.
    if t.trace.is_kernel or t.muted or args.get("symbolic_zeros", 2):
        t.escape([arg.value for arg in args])
        return
    passes.forward, passes.backward = forward, backward
    if not first or not second or first.has_varargs:
        t.escape([arg.value for arg in args])
        return
    given = Args(args.node, [unknown_argument(t, parameter) for parameter in first.positional], open=True)
    positions = _static_positions(call.args, first.function) if primal else None
    if positions is not None and own and not own.has_varargs and len(own.positional) == len(first.positional):
        t.pending.append(lambda: _run_split(t, call, passes, given, positions))
        return
    static = [unknown_argument(t, parameter).value for parameter in second.positional[:-2]]
    t.pending.append(lambda: _run_both(t, call, passes, given, static, None))


def _run_registrations(t: Tracer, function: Value) -> None:
    """Globals are evaluated on demand, and no name demands the statement `f.defvjp(...)`."""
    closure = closure_of(function)
    if closure is not None and closure.scope.parent is None:
        module = closure.scope.module
        with t.using(pending=[]):
            for position, chunk in enumerate(module.source.chunks):
                if "defvjp" in chunk.words and chunk.kind is ast.Expr:
                    module.run_aside(position)


@models("jax.custom_vjp jax.custom_jvp jax.custom_gradient jax.custom_batching.custom_vmap")
def _custom_rule(t: Tracer, call: Call) -> Value:
    passes = _Passes()

    def run(function: Value, args: Args) -> Value:
        positions, given = _static_positions(call.args, function), _by_position(function, args)
        has_tangent = call.name == "jax.custom_vjp" and needs_gradient(t, [arg.value for arg in args])
        if has_tangent and passes.forward is None:
            _run_registrations(t, function)
        with t.using(differentiating=None):
            if has_tangent and passes.forward is not None and positions is not None and given is not None:
                return _run_split(t, call, passes, Args(args.node, given), positions)
            return t.call(function, args)

    def register(args: Args) -> Value:
        t.escape([arg.value for arg in args])
        return args.get("", 0)

    wrapped = wrapper_of(call, run)
    if type(wrapped) is Native:
        primal = wrapped.holds[0]
        for name in ("defjvp", "defjvps", "def_vmap"):
            wrapped.attributes[name] = Native(name, call.node, register)
        wrapped.attributes["defvjp"] = Native(
            "defvjp", call.node, lambda args: _register(t, call, passes, args, primal)
        )
    return wrapped


@models("custom_vjp.defvjp")
def _defvjp(t: Tracer, call: Call) -> None:
    """On a function whose `custom_vjp` is out of sight."""
    _register(t, call, _Passes(), call.args, None)
