"""Defining and calling the user's functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn

import libcst as cst

from pallas_lint.interpreter.calls import unknown_call
from pallas_lint.interpreter.environments import Closure, Environment
from pallas_lint.interpreter.exploration.budget import STEPS_FOR_A_RESULT, STEPS_FOR_A_SIZE, STEPS_FOR_REPEATS
from pallas_lint.interpreter.python.annotations import believe_jaxtyping
from pallas_lint.interpreter.python.errors import fail
from pallas_lint.interpreter.python.starred import note_unpacking
from pallas_lint.interpreter.python.statements import Jump
from pallas_lint.interpreter.reach import buffers_behind, buffers_touched
from pallas_lint.interpreter.tracer import (
    CALLABLES,
    EXPRESSIONS,
    STATEMENTS,
    CallTooLong,
    PathEnds,
    Returned,
    Tracer,
    handles,
)
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Instance, Lib, Native, Obj, Partial, Ran, Value, function_of
from pallas_lint.symbolic.symbols import Kind, SymExpr, symbol
from pallas_lint.syntax.names import LAUNCHERS
from pallas_lint.syntax.walk import code, last_name, walk

MAX_CALL_DEPTH = 40
MAX_RECURSION = 4

_KINDS: dict[str, Kind] = {"int": "int", "bool": "bool"}

# Decorators, by their last name, that leave a function's arguments and result as they are.
TRANSPARENT = frozenset(
    "named_scope named_call wraps cache lru_cache jaxtyped beartype typechecked override abstractmethod final "
    "annotate_function no_type_check".split()
)


def make_function(t: Tracer, node: cst.FunctionDef | cst.Lambda, scope: Environment) -> Closure:
    spec = node.params
    every = (*spec.posonly_params, *spec.params, *spec.kwonly_params)
    return Closure(node, scope.chunk, scope, {p.name.value: t.arg(p.default, scope) for p in every if p.default})


@handles(EXPRESSIONS, cst.Lambda)
def _lambda(t: Tracer, node: cst.Lambda, scope: Environment) -> Value:
    return make_function(t, node, scope)


def decorate(t: Tracer, value: Value, decorators: Sequence[cst.Decorator], at: cst.Name, scope: Environment) -> Value:
    wrappers = [(d, t.eval(d.decorator, scope)) for d in decorators if last_name(d.decorator) not in TRANSPARENT]
    for decorator, wrapper in reversed(wrappers):
        value = t.call(wrapper, Args(decorator.decorator, [Arg(value, at)]))
        if value is None and type(wrapper) is Native:
            value = Ran(wrapper.name, at)
    return value


@handles(STATEMENTS, cst.FunctionDef)
def _define(t: Tracer, node: cst.FunctionDef, scope: Environment) -> None:
    t.tick()
    value = decorate(t, make_function(t, node, scope), node.decorators, node.name, scope)
    scope.names[node.name.value] = Arg(value, node, is_written=True)


def unknown_argument(t: Tracer, parameter: cst.Param) -> Arg:
    """Any value that a caller may pass. The annotations `int`, `bool` and `Array` are believed."""
    annotation = parameter.annotation and parameter.annotation.annotation
    kind = _KINDS.get(annotation.value) if type(annotation) is cst.Name else None
    may_be_none = type(parameter.default) is cst.Name and parameter.default.value == "None"
    value = t.named(parameter.name.value, None if may_be_none else kind)
    if annotation and believe_jaxtyping(t, value, annotation) and not may_be_none:
        t.constraints.present.add(value)
        t.constraints.arrays.add(value)
    elif annotation and not may_be_none and last_name(annotation) in ("Array", "ndarray"):
        t.constraints.present.add(value)
        t.constraints.arrays.add(value)
        if last_name(annotation) == "Array" or code(annotation).startswith("jnp."):
            t.constraints.declared.add(value)
    return Arg(value, parameter)


def required_arguments(
    t: Tracer, node: cst.CSTNode, positional: Sequence[cst.Param], keyword_only: Sequence[cst.Param]
) -> Args:
    """An unknown argument for each of the parameters that has no default."""
    by_position = [unknown_argument(t, parameter) for parameter in positional if not parameter.default]
    return Args(node, by_position, {p.name.value: unknown_argument(t, p) for p in keyword_only if not p.default})


def _bind_positional(
    t: Tracer, parameters: list[cst.Param], args: Args, names: dict[str, Arg], varargs: bool
) -> list[Arg]:
    """Fill the positional parameters, and return what is left over."""
    given = args.positional
    gap = 0
    while gap < len(given) and given[gap].value is not UNKNOWN_ITEMS:
        gap += 1
    for parameter, arg in zip(parameters, given[:gap], strict=False):
        names[parameter.name.value] = arg
    if gap == len(given) or gap >= len(parameters):
        return given[len(parameters) :]
    unfilled = [p for p in parameters[gap:] if p.name.value not in args.keywords]
    tail = given[gap + 1 :]
    is_fixed = not varargs and not any(parameter.default for parameter in unfilled)
    if is_fixed and len(tail) <= len(unfilled) and all(a.value is not UNKNOWN_ITEMS for a in tail):
        names.update({p.name.value: arg for p, arg in zip(reversed(unfilled), reversed(tail), strict=False)})
        tail = []
    t.escape([arg.value for arg in tail])
    for parameter in unfilled:
        names.setdefault(parameter.name.value, unknown_argument(t, parameter))
    return [given[gap]] if varargs else []


def _misfit(t: Tracer, function: Closure, args: Args, what: str) -> NoReturn:
    fail(t, args.node, "TypeError", f"`{function.name}` gets {what}", "make the call and the definition agree")


def _bind(t: Tracer, function: Closure, args: Args) -> Environment:
    """The scope of a call. The path ends if Python would raise TypeError."""
    outer = function.scope
    scope = Environment(outer, outer.module, outer.chunk)
    spec, names = function.node.params, scope.names
    positional = [*spec.posonly_params, *spec.params]
    varargs = spec.star_arg if type(spec.star_arg) is cst.Param else None
    extra = _bind_positional(t, positional, args, names, varargs is not None)
    if varargs:
        names[varargs.name.value] = Arg(tuple([arg.value for arg in extra]), varargs)
    elif any(arg.value is not UNKNOWN_ITEMS for arg in extra):
        _misfit(t, function, args, f"more than {len(positional)} positional arguments")
    keywords = dict(args.keywords)
    for parameter in (*positional, *spec.kwonly_params):
        name = parameter.name.value
        if name in names:
            continue
        if name in keywords:
            names[name] = keywords.pop(name)
        elif args.open:
            names[name] = unknown_argument(t, parameter)
        elif (default := function.defaults.get(name)) is not None:
            names[name] = default
        else:
            _misfit(t, function, args, f"no argument for `{name}`")
    if spec.star_kwarg:
        rest: dict[Value, Value] = {name: arg.value for name, arg in keywords.items()}
        if args.open:
            rest[UNKNOWN_ITEMS] = UNKNOWN_ITEMS
        forwarded = names[spec.star_kwarg.name.value] = Arg(t.made(rest), spec.star_kwarg, is_written=True)
        forwarded.parts = keywords
    elif keywords:
        name = next(iter(keywords))
        _misfit(t, function, args, f"`{name}` twice" if name in names else f"the unknown keyword `{name}`")
    for parameter in (*positional, *spec.kwonly_params):
        if parameter.annotation and type(value := names[parameter.name.value].value) is SymExpr and not value.kind:
            t.annotated.setdefault(value, (parameter.annotation.annotation, outer))
    scope.arguments = names.copy()
    if t.watch:
        for parameter in (*positional, *spec.kwonly_params):
            t.watch.note(parameter.name, names[parameter.name.value].value, t, is_binding=True)
    return scope


def _is_too_deep(t: Tracer, function: Closure) -> bool:
    if t.depth < MAX_RECURSION or t.frame is None:
        return t.depth > MAX_CALL_DEPTH
    repeats = [frame for frame in t.frame.chain() if frame.function.node is function.node]
    return t.depth > MAX_CALL_DEPTH or len(repeats) >= MAX_RECURSION


def _is_generator(function: Closure) -> bool:
    if "yield" not in function.chunk.words:
        return False
    return any(type(node) is cst.Yield for node in walk(function.node, skip=(cst.FunctionDef, cst.Lambda)))


@handles(CALLABLES, Closure)
def _call(t: Tracer, function: Closure, args: Args) -> Value:
    program = t.program
    if _is_too_deep(t, function):
        t.doubt(ops.Reason.TOO_DEEP, buffers_behind([function]), args.node)
        return unknown_call(t, t.fresh(), args)
    if t.trace.is_kernel or program.is_relevant(function.chunk):
        is_worth_paths = t.budget.steps < STEPS_FOR_REPEATS or not program.is_foreign(function)
        return enter(t, function, args, is_worth_paths)
    has_sizes = t.is_sized or _has_real_sizes(args)
    if has_sizes and function.chunk in program.routes.to_launches(function.chunk.source):
        with t.using(is_sized=t.is_sized or program.is_foreign(function)):
            return enter(t, function, args, t.explores_branches)
    if _carries_kernel_parts(t, args) or (function.name in LAUNCHERS and args.positional):
        return enter(t, function, args, t.explores_branches)
    # Other code is followed for its result alone: a size, a config, a padded array, a spec.
    is_for_a_kernel = t.is_sized and t.frame is not None and t.frame.caller is not None
    if function.node not in t.budget.too_long and (is_for_a_kernel or program.is_worth_entering(function)):
        try:
            steps = STEPS_FOR_A_SIZE if is_for_a_kernel else STEPS_FOR_A_RESULT
            with t.using(last_step=min(t.last_step, t.steps + steps)):
                return enter(t, function, args, False)
        except CallTooLong:
            if t.steps > t.last_step:
                raise
            t.budget.too_long.add(function.node)
    for arg in args:
        if type(arg.value) is Instance and function.name == "__init__":
            arg.value.unknown = t.fresh()
    return unknown_call(t, symbol("name", function.name, function.chunk.first_line), args)


def enter(
    t: Tracer, function: Closure, args: Args, explores_branches: bool, on_yield: Callable[[Value], None] | None = None
) -> Value:
    node, program = function.node, t.program
    try:
        scope = _bind(t, function, args)
    except PathEnds:
        if not _blame_the_index_map(t, function, args):
            _blame_the_launch(t, function, args)
            raise
        scope = _bind(t, function, Args.unknown(args.node))
    if t.trace.is_kernel and not program.is_foreign(function):  # It may be the kernel behind a `*refs` wrapper.
        for parameter, arg in zip(node.params.params, args.positional, strict=False):
            if type(arg.value) is Ref and scope.names[parameter.name.value] is arg and not arg.value.buffer.parameter:
                arg.value.buffer.name_as(parameter.name)
    if not t.in_harness:
        program.entered.add(node)
    if t.muted or (t.caught and not t.in_harness):
        program.wrong_on_purpose.add(node)
    frame = ops.Frame(args.node, function, t.frame, args.positional[0].value if args.positional else None)
    began = len(t.trace.ops)
    at: cst.CSTNode
    with t.using(frame=frame, explores_branches=explores_branches and not t.is_sized, depth=t.depth + 1):
        if type(node) is cst.Lambda:
            result, at = t.arg(node.body, scope), node.body
        else:
            assert isinstance(node, cst.FunctionDef)
            scope.on_yield = on_yield
            scope.yields = t.made([]) if not on_yield and _is_generator(function) else None
            signal = t.run(node.body.body, scope)
            at = signal.node if isinstance(signal, Jump) else node.name
            result = (signal and signal.value) or Arg(None, at)
    if not _passes_on(t, node, result):
        t.returned = Returned(function, at, result, scope)
    if scope.yields is None:
        return result.value
    if touched := buffers_touched(t.trace.ops[began:]):  # A generator's effects interleave with its caller's.
        t.doubt(ops.Reason.OUT_OF_ORDER, touched, args.node)
        t.trace.doubts[-1].position = began
    return scope.yields


def _blame_the_index_map(t: Tracer, function: Closure, args: Args) -> bool:
    """Whether an index map hands on the wrong number of indices, as one that wraps another may."""
    parameters, region = parameters_of(function), t.region
    if region is None or region.kind is not RegionKind.INDEX_MAP or args.keywords or not args.has_known_length:
        return False
    assert parameters is not None
    node = function.node.name if isinstance(function.node, cst.FunctionDef) else function.node
    most, site = None if parameters.has_varargs else len(parameters.positional), Arg(function, args.node)
    arity = ops.Arity(
        node, "index_map_helper", function, len(args.positional), parameters.least, most, site, region.launch
    )
    return not arity.fits and bool(t.emit(arity))


def _blame_the_launch(t: Tracer, function: Closure, args: Args) -> None:
    """The arguments do not fit. If a `*refs` wrapper passed them on, the function is the real kernel."""
    if t.starred is None or t.frame is None or not isinstance(t.frame.function.node.params.star_arg, cst.Param):
        return
    bound = max(len(args.positional) - len(t.starred[1]), 0)
    parameters = parameters_of(Partial(function, Args(args.node, args.positional[:bound], args.keywords)))
    if parameters is not None and args.has_known_length and len(args.positional) >= len(t.starred[1]):
        node = function.node.name if isinstance(function.node, cst.FunctionDef) else function.node
        most = None if parameters.has_varargs else len(parameters.positional)
        note_unpacking(t, node, args.values[bound:], parameters.least, most, function)


def _passes_on(t: Tracer, node: cst.CSTNode, result: Arg) -> bool:
    """Whether the function is a mere wrapper that returns what the function it called returned."""
    if type(result.node) is not cst.Call or t.returned is None or t.returned.result.value is not result.value:
        return False
    return result.value is not None and (isinstance(node, cst.Lambda) or any(arg.star for arg in result.node.args))


def _has_real_sizes(args: Args) -> bool:
    return any(type(arg.value) is Array and arg.value.shape and arg.value.size for arg in args)


def _carries_kernel_parts(t: Tracer, args: Args) -> bool:
    """Whether a call is handed a Ref, a spec, or a function of the file being checked."""
    values = [part for arg in args for part in (arg.value if isinstance(arg.value, (tuple, list)) else (arg.value,))]
    return any(
        type(value) is Ref
        or (type(value) is Obj and value.kind.endswith("Spec"))
        or ((function := function_of(value)) is not None and not t.program.is_foreign(function))
        for value in values
    )


@handles(CALLABLES, Partial)
def _call_partial(t: Tracer, callee: Partial, args: Args) -> Value:
    if type(callee.function) is Lib:
        t.program.built.add(callee.args.node)
    return t.call(callee.function, args.after(callee.args))


@handles(CALLABLES, Native)
def _call_native(t: Tracer, callee: Native, args: Args) -> Value:
    return callee.call(args)


@handles(CALLABLES, Ran, type(None))
def _call_none(t: Tracer, callee: Ran | None, args: Args) -> Value:
    if callee is None:
        raise PathEnds
    t.emit(ops.BadCall(args.node, callee))
    return None
