"""Running a launch: making the Refs that its kernel gets, tracing the kernel, and giving the results."""

from __future__ import annotations

from collections.abc import Iterator

import libcst as cst

from pallas_lint.interpreter.environments import closure_of
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.tracer import Tracer
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import ClassKind, Role
from pallas_lint.ir.launches import (
    CORE_MAP,
    GPU_KERNEL,
    PALLAS_CALL,
    Launch,
    Trace,
    holds_a_bare_size,
)
from pallas_lint.ir.objects import BLOCK_SPECS
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Array, Buffer, Ref, is_obj
from pallas_lint.ir.values import (
    UNKNOWN_ITEMS,
    Arg,
    Args,
    Instance,
    Lib,
    Obj,
    Partial,
    Value,
    function_of,
    has_known_length,
    integers,
)
from pallas_lint.library.binding import OperandBinder
from pallas_lint.library.bodies import call_body, check_arity
from pallas_lint.library.gradients import note_differentiation
from pallas_lint.library.memory import allocate, name_refs
from pallas_lint.library.operands import dims_of, dtype_of
from pallas_lint.library.trees import is_surely_leaf, leaves, map_leaves
from pallas_lint.symbolic.conditions import as_condition
from pallas_lint.symbolic.symbols import SymExpr


def any_refs(t: Tracer, launch: Launch, count: int) -> list[Value]:
    """Arguments of which nothing is known but that each is a Ref, a tree of Refs or None."""
    refs = []
    for _ in range(count):
        ref = Ref.whole(Buffer(Role.UNKNOWN, launch.kernel, launch, is_leaf=False))
        ref.is_leaf, ref.source = False, t.fresh()
        refs.append(ref)
    return list(refs)


def _inputs(t: Tracer, launch: Launch, operands: Args | None) -> tuple[list[Value], list[Value]]:
    """The kernel's arguments for the scalar-prefetch operands and for the others."""
    given = operands.positional if operands else [Arg(UNKNOWN_ITEMS, launch.node)]
    specs, count = launch.arg("in_specs") if launch.kind == PALLAS_CALL else None, launch.prefetch
    if (
        count is None
        and specs
        and has_known_length(specs.value)
        and all(arg.value is not UNKNOWN_ITEMS for arg in given)
    ):
        count = len(given) - len(specs.value) if len(given) >= len(specs.value) else None
    scalars = OperandBinder(t, launch, Role.PREFETCH, [])
    if count is None:
        launch.all_buffers_known = False
        prefetched: list[Value] = [UNKNOWN_ITEMS]
        t.escape([arg.value for arg in given])
        given = [Arg(UNKNOWN_ITEMS, launch.node)]
    else:
        gap = next((i for i, arg in enumerate(given[:count]) if arg.value is UNKNOWN_ITEMS), None)
        if gap is not None:
            t.escape([arg.value for arg in given[gap:]])
            given = [*given[:gap], *(Arg(t.fresh(), launch.node) for _ in range(count - gap)), given[gap]]
        prefetched = [scalars.one(arg, Arg(Lib("pl.no_block_spec"), arg.node)) for arg in given[:count]]
        prefetched += any_refs(t, launch, count - len(prefetched))
        given = given[count:]
    binder = OperandBinder(t, launch, Role.INPUT, prefetched)
    binder.leaves = None if count is None else scalars.leaves
    if specs and is_obj(specs.value, *BLOCK_SPECS):
        binder.mismatch = (specs.value, [arg.value for arg in given])
    inputs = binder.wire(given, specs)
    launch.operand_leaves = binder.leaves
    if specs:
        binder.emit_trees(specs, [arg.value for arg in given])
    return prefetched, inputs


def _outputs(t: Tracer, launch: Launch, prefetched: list[Value]) -> list[Value]:
    shape = launch.arg("out_shape") if launch.kind != CORE_MAP else None
    specs = launch.arg("out_specs") if launch.kind == PALLAS_CALL else None
    binder = OperandBinder(t, launch, Role.OUTPUT, prefetched)
    value = () if shape is None else t.resolve(shape.value)
    node = shape.node if shape else launch.node
    if holds_a_bare_size(value) or (shape is None and launch.kind == PALLAS_CALL):
        value, shape = t.fresh(), None
    spec_list = specs is not None and isinstance(specs.value, (tuple, list))
    if shape and specs and is_obj(specs.value, *BLOCK_SPECS) and not isinstance(value, (tuple, list)):
        outputs = [binder.one(shape, specs)]
    elif shape and type(value) is Instance and value.cls.kind is ClassKind.NAMEDTUPLE:
        outputs = items(t, binder.one(shape, specs or Arg(Lib("pl.no_block_spec"), node)), node)
    elif (
        shape
        and not isinstance(value, (tuple, list))
        and (type(value) not in (SymExpr, Array) or is_surely_leaf(t, value))
    ):
        outputs = [binder.one(shape, specs or Arg(Lib("pl.no_block_spec"), node))]
    else:
        given = (
            shape.items() if shape and isinstance(value, (tuple, list)) else [Arg(UNKNOWN_ITEMS, node)] * (value != ())
        )
        if specs and not spec_list and type(specs.value) is not SymExpr and specs.value != Lib("pl.no_block_spec"):
            binder.mismatch = (specs.value, value) if isinstance(value, (tuple, list)) else None
            binder.trace_unmatched(specs)
        outputs = binder.wire(given, specs)
    launch.output_leaves = binder.leaves
    if specs and shape:
        binder.emit_trees(specs, value)
    aliases = launch.get("input_output_aliases", {}) if launch.kind == PALLAS_CALL else {}
    aliased = integers(list(aliases.values())) if type(aliases) is dict else None
    for buffer in launch.with_role(Role.OUTPUT):
        buffer.aliased = aliased is None or (bool(aliased) and buffer.position in (None, *aliased))
    return outputs


def _scratch(t: Tracer, launch: Launch) -> tuple[list[Value], dict[str, Arg], bool]:
    """The positional arguments, the keyword arguments, and whether there may be more keywords."""
    declared = launch.arg("scratch_shapes")
    if declared is None or (launch.kind == GPU_KERNEL and type(declared.value) in (Obj, Lib)):
        return [], {}, False
    refs = (
        allocate(t, declared, Role.SCRATCH, launch, launch.buffers)
        if type(declared.value) not in (SymExpr, Obj, Lib)
        else UNKNOWN_ITEMS
    )
    if type(refs) is dict:
        keywords = {key: Arg(ref, declared.node) for key, ref in refs.items() if type(key) is str}
        return [], keywords, UNKNOWN_ITEMS in refs
    values: list[Value] = (
        [UNKNOWN_ITEMS] if refs is UNKNOWN_ITEMS else [] if refs is None else items(t, refs, declared.node)
    )
    launch.all_buffers_known = launch.all_buffers_known and UNKNOWN_ITEMS not in values
    return values, {}, refs is UNKNOWN_ITEMS and launch.grid_spec is None and type(declared.value) is SymExpr


def _filled(t: Tracer, launch: Launch, args: Args) -> Args:
    """Where the number of arguments is unknown, each parameter that must be filled still gets a Ref."""
    parameters, values = parameters_of(launch.kernel.value), args.values
    if parameters is None or not parameters.is_exact or UNKNOWN_ITEMS not in values:
        return args
    head, tail = values[: values.index(UNKNOWN_ITEMS)], values[len(values) - values[::-1].index(UNKNOWN_ITEMS) :]
    required = [p for p in parameters.positional if not p.default and p.name.value not in args.keywords]
    is_fixed = not parameters.has_varargs and len(required) == len(parameters.positional) and not args.open
    tail = tail if is_fixed else []
    t.escape(values[len(head) : len(values) - len(tail)])
    middle = any_refs(t, launch, max(len(required) - len(head) - len(tail), 0))
    filled = Args.of(args.node, *head, *middle, *tail, *[UNKNOWN_ITEMS] * (not is_fixed))
    return Args(args.node, filled.positional, args.keywords, args.open)


def run_kernel(t: Tracer, launch: Launch, operands: Args | None) -> Value:
    node = operands.node if operands else launch.node
    launch.operands = operands
    if operands:
        launch.shard_maps, launch.in_named_axes = t.shard_maps, launch.in_named_axes or t.binds_axis_names
        note_differentiation(t, launch, operands)
    trace = Trace(t.constraints, launch, is_kernel=True, interpreted=t.forces_interpreter, is_called=t.is_sized)
    prefetched, inputs = _inputs(t, launch, operands)
    outputs = _outputs(t, launch, prefetched)
    t.kernel_began = t.steps
    try:
        with t.using(pending=[], starred=None, explores_branches=not t.is_sized), t.tracing(trace):
            for buffer in launch.buffers:
                t.allocate(buffer)
            scratch, keywords, is_open = _scratch(t, launch)
            for role, values in (
                (Role.PREFETCH, prefetched),
                (Role.INPUT, inputs),
                (Role.OUTPUT, outputs),
                (Role.SCRATCH, scratch),
            ):
                launch.counts[role] = None if UNKNOWN_ITEMS in values else len(values)
            args = Args(node, Args.of(node, *prefetched, *inputs, *outputs, *scratch).positional, keywords, is_open)
            _enter(t, launch, args)
            t.finish()
    finally:
        t.kernel_began = t.steps
        t.kernel_ends.append(len(t.evaluated))
        t.emit(ops.Launched(launch.node, launch, trace))
    return _results(t, launch, operands, node)


def _settings(t: Tracer, kernel: Value) -> set[tuple[object, object]]:
    """The flags and modes that are bound to a kernel or that it closes over, each with its name."""
    function, named = closure_of(kernel), list(_bound_arguments(kernel))
    if function and function.scope.parent:
        named += function.scope.names.items()
    settings: set[tuple[object, object]] = set()
    for name, arg in named:
        fields = arg.value.attributes.items() if type(arg.value) is Instance else [("", arg.value)]
        for field, value in fields:
            value = t.resolve(value)
            if type(value) is SymExpr and not value.kind:
                value = t.constraints.holds(as_condition(value))
            if (
                value is None
                or type(value) in (bool, str)
                or (type(value) is Instance and value.cls.kind is ClassKind.ENUM)
            ):
                settings.add(((name, field), value.attributes["name"] if type(value) is Instance else value))
    return settings


def _is_absent(t: Tracer, ref: Value) -> bool:
    return ref is None or (type(ref) is Ref and ref.source is not None and bool(t.constraints.is_none(ref.source)))


def _bound_arguments(callee: Value) -> Iterator[tuple[object, Arg]]:
    while type(callee) is Partial:
        yield from (*enumerate(callee.args.positional), *callee.args.keywords.items())
        callee = callee.function


def _captured(kernel: Value) -> list[Value]:
    """What is bound to a kernel, or what it closes over, with the fields of each object among that."""
    function = closure_of(kernel)
    args = [arg for _, arg in _bound_arguments(kernel)]
    args += function.scope.names.values() if function and function.scope.parent else ()
    args += [inner for arg in args for _, inner in _bound_arguments(arg.value)]  # A wrapper's own kernel.
    return [
        each for arg in args for each in (arg.value.attributes.values() if type(arg.value) is Instance else [arg.value])
    ]


def _adds_sizes(t: Tracer, launch: Launch) -> bool:
    """Whether tracing the kernel for this call may show the checked file something new."""
    routes, captured = t.program.routes, _captured(launch.kernel.value)
    functions = [each for value in (launch.kernel.value, *captured) if (each := function_of(value))]
    is_own = bool(launch.built_in) and routes.is_own(launch.built_in[0].source)
    if t.is_called_from_elsewhere and not (is_own or any(routes.leads_here(each.chunk) for each in functions)):
        return False
    if is_own and all(buffer.shape is None for buffer in launch.buffers):
        return False
    types = [part for buffer in launch.buffers for part in (*(buffer.shape or ()), buffer.dtype)]
    known = [each for each in (*(launch.grid or ()), *types, *captured) if isinstance(each, int | str | DType | None)]
    signature = (*known, frozenset(_settings(t, launch.kernel.value)), t.forces_interpreter)
    return routes.is_new((launch.key, *(each.node for each in functions)), signature)


def _enter(t: Tracer, launch: Launch, args: Args) -> None:
    kernel = launch.kernel
    if isinstance(kernel.value, (tuple, list)):  # One body for each of several meshes.
        t.escape(kernel.value, args.values)
        return
    if not check_arity(t, "kernel", kernel, args, launch):
        t.escape([arg.value for arg in args], node=kernel.node)
        args = Args.unknown(args.node)
    name_refs(kernel.value, args)
    before, settings = len(t.budget.branches), _settings(t, kernel.value)
    settings.update((position, _is_absent(t, value)) for position, value in enumerate(args.values))
    is_covered = not _adds_sizes(t, launch) if t.is_sized else t.budget.can_skip(launch.key, settings)
    if t.path.skips(launch, is_covered) or len(t.kernel_ends) >= t.budget.most.kernels:
        t.escape([arg.value for arg in args], reason=ops.Reason.SKIPPED, node=kernel.node)
        return
    t.starred = launch, args.values
    args = _filled(t, launch, args)
    name_refs(kernel.value, args)
    call_body(t, "kernel", kernel, args, launch, checked=True)
    t.budget.note_kernel(launch.key, settings, before)


def _results(t: Tracer, launch: Launch, operands: Args | None, node: cst.CSTNode) -> Value:
    parents = leaves(t, operands.values) if operands else []

    def result(declared: Value) -> Value:
        if type(declared) not in (Obj, Array) and not (type(declared) is SymExpr and declared in t.constraints.arrays):
            return t.fresh()
        made = t.array(dims_of(t, declared), dtype_of(t, declared)[0], node, parents)
        if owner := next(
            (b for b in launch.with_role(Role.OUTPUT) if not b.result and b.origin.value is declared), None
        ):
            owner.result = made
        return made

    return map_leaves(t, result, launch.get("out_shape", ()) if launch.kind != CORE_MAP else None)
