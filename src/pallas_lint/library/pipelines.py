"""The three `emit_pipeline`s: launches inside a kernel."""

from __future__ import annotations

import contextlib
import dataclasses

from pallas_lint.data.backends import gpu_pipeline_always_waits, gpu_pipeline_gives_indices
from pallas_lint.interpreter.calls import call_library
from pallas_lint.interpreter.python.sequences import items
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.copies import GroupCommit, GroupWait, Queue, SmemCommit
from pallas_lint.ir.kinds import Action, RegionKind, Role, Space
from pallas_lint.ir.launches import GPU_PIPELINE, PIPELINES, TPU_PIPELINE, WARP_PIPELINE, Launch, Region
from pallas_lint.ir.objects import BLOCK_SPECS
from pallas_lint.ir.ops import Call
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Buffer, Ref, is_obj
from pallas_lint.ir.values import (
    UNKNOWN_ITEMS,
    Arg,
    Args,
    Lib,
    Native,
    Obj,
    Partial,
    Value,
    has_known_length,
    is_known_sequence,
)
from pallas_lint.library.binding import OperandBinder
from pallas_lint.library.bodies import call_body
from pallas_lint.library.buffered_refs import block_of
from pallas_lint.library.control_flow import body_of, carry_through
from pallas_lint.library.grids import read_grid
from pallas_lint.library.memory import name_refs
from pallas_lint.library.operands import as_size, scalar
from pallas_lint.library.records import record
from pallas_lint.library.refs import act_on
from pallas_lint.library.trees import leaves
from pallas_lint.library.unknown_grids import settle_arity
from pallas_lint.symbolic.algebra import flat_index
from pallas_lint.symbolic.conditions import less
from pallas_lint.symbolic.symbols import SymExpr, of
from pallas_lint.versions.config_flags import pipeline_gets_step


@models(" ".join(PIPELINES))
def _emit_pipeline(t: Tracer, call: Call) -> Value:
    if call.args.arg("body", 0) is None:
        return Partial(Lib(call.name), call.args)
    launch = Launch(call.name, call.args, body_of(t, call.args, "body"), t.trace.launch)
    read_grid(t, launch, launch.arg("grid"))
    settle_arity(t, launch)
    t.build(launch)
    calls: list[Args] = []

    def run(operands: Args) -> Value:
        calls.append(operands)
        return _run(t, call, dataclasses.replace(launch, buffers=[], counts={}, produced={}, consumed={}), operands)

    def run_unseen() -> None:
        if not calls:
            with t.doubting(ops.Reason.CALLBACK, call.node):
                _run(t, call, launch, Args.unknown(call.node))

    def get_allocations(operands: Args) -> Value:
        """The pipeline's own buffers and barriers, which the kernel only hands back to it."""
        calls.append(operands)
        return {}

    if not t.muted:
        t.pending.insert(0, run_unseen)
    pipeline = Native(call.name, call.node, run)
    if call.name == WARP_PIPELINE:
        pipeline.attributes["get_allocations"] = Native("method", call.node, get_allocations)
    return pipeline


@models("pltpu.emit_pipeline_with_allocations")
def _with_allocations(t: Tracer, call: Call) -> Value:
    return call_library(t, TPU_PIPELINE, call.args), t.fresh()


def _specs(t: Tracer, launch: Launch, name: str) -> Arg:
    given = launch.arg(name) or Arg((), launch.node)
    if isinstance(given.value, (tuple, list)):
        return given
    is_single = is_obj(given.value, *BLOCK_SPECS) or type(given.value) is not SymExpr
    return Arg((given.value,) if is_single else t.fresh(), given.node)


def _specs_of_allocations(t: Tracer, *trees: Value) -> list[Obj]:
    """For specs that come back out of `BufferedRef`s: the kernel's unused ones, if there are just as many."""
    made = (op.obj for op in t.trace.of_type(ops.Construct))
    unused = [spec for spec in made if spec.kind in BLOCK_SPECS and spec not in t.mapped]
    unknown = {id(leaf) for leaf in leaves(t, trees) if type(leaf) is SymExpr}
    return unused if len(unused) == len(unknown) else []


def _refs(t: Tracer, launch: Launch, operands: Args) -> list[Value]:
    """The body's argument for each of the pipeline's operands."""
    given = operands.positional
    inputs, outputs = _specs(t, launch, "in_specs"), _specs(t, launch, "out_specs")
    count = len(inputs.value) if has_known_length(inputs.value) else None
    anything = [Arg(UNKNOWN_ITEMS, operands.node)]
    if operands.get("allocations") not in (None, {}):
        for specs in (inputs, outputs):  # The allocations are made from the same specs, as a rule.
            OperandBinder(t, launch, Role.UNKNOWN, []).trace_unmatched(specs)
        for spec in _specs_of_allocations(t, inputs.value, outputs.value):
            OperandBinder(t, launch, Role.UNKNOWN, []).trace_unmatched(Arg(spec, spec.node))
        inputs, outputs, count = Arg(t.fresh(), inputs.node), Arg(t.fresh(), outputs.node), None
    if count is not None and UNKNOWN_ITEMS not in operands.values[:count]:
        groups = given[:count], given[count:]
    else:
        t.escape(operands.values)
        groups = anything, anything
    refs: list[Value] = []
    for role, group, specs in ((Role.INPUT, groups[0], inputs), (Role.OUTPUT, groups[1], outputs)):
        binder = OperandBinder(t, launch, role, [])
        made = binder.wire(group, specs)
        binder.emit_trees(specs, [arg.value for arg in group])
        launch.counts[role] = None if UNKNOWN_ITEMS in made else len(made)
        refs += made
        if UNKNOWN_ITEMS in made or binder.mismatch:
            t.escape([arg.value for arg in group])
    if is_known_sequence(allocations := operands.get("allocations")) and len(allocations) == len(given):
        return [block_of(t, launch, *pair) for pair in zip(allocations, given, strict=True)]
    if UNKNOWN_ITEMS in refs and operands.has_known_length:
        return [t.fresh() for _ in given]
    return refs


def _step(t: Tracer, launch: Launch, indices: Value) -> Value:
    """A TPU pipeline's `PipelineStep`. Where cores share the grid, each has only a part of it."""
    if launch.grid is None or launch.arg("core_axis") or launch.arg("core_axis_name"):
        return t.fresh()
    return record("PipelineStep", index=indices, local_index=scalar(t, flat_index(launch.axes), launch.node))


def _barrier(t: Tracer, launch: Launch, block: Value, barriers: dict[Buffer, Buffer]) -> Value:
    """The manual barrier of one of a warp-specialized pipeline's inputs."""
    if type(block) is not Ref or not block.is_leaf:
        return t.fresh()
    buffer = Buffer(Role.UNKNOWN, Arg(None, launch.node), None, Space.BARRIER, dims=())
    t.trace.buffers.append(buffer)
    barriers[buffer] = block.buffer
    return Ref.whole(buffer)


def _extras(t: Tracer, launch: Launch, operands: Args, refs: list[Value]) -> tuple[list[Value], list[Value]]:
    """What the body gets before and after the Refs, but for a carry."""
    indices = tuple(scalar(t, of(axis), launch.node) for axis in launch.axes) if launch.grid is not None else t.fresh()
    if launch.kind == TPU_PIPELINE:
        explicit = pipeline_gets_step(launch.args, t.program.source)
        before: list[Value] = (
            [] if explicit is False else [_step(t, launch, indices) if explicit is True else UNKNOWN_ITEMS]
        )
        return before, items(t, operands.get("scratches") or (), operands.node)
    after: list[Value] = []
    for flag, barriers in (
        ("manual_produced_barriers", launch.produced),
        ("manual_consumed_barriers", launch.consumed),
    ):
        wanted, count = launch.get(flag, False), launch.counts[Role.INPUT]
        if launch.kind == WARP_PIPELINE and wanted is not False:
            after += (
                [_barrier(t, launch, block, barriers) for block in refs[:count]]
                if wanted is True and count is not None
                else [UNKNOWN_ITEMS]
            )
    return [indices] if gpu_pipeline_gives_indices(t.program.jax.number) else [], after


def _is_full_without_carry(launch: Launch, args: Args) -> bool:
    """Then either there is no carry, or the body lacks a parameter and nobody can tell which."""
    parameters = parameters_of(launch.kernel.value)
    return parameters is not None and not parameters.has_varargs and len(parameters.positional) == len(args.values) - 1


def _on_compute_threads(t: Tracer, launch: Launch) -> contextlib.AbstractContextManager[object]:
    """A warp-specialized pipeline keeps the last thread for its copies, and runs the user's code on the others."""
    if launch.kind != WARP_PIPELINE:
        return contextlib.nullcontext()
    name, kernel = launch.get("wg_axis"), t.trace.launch
    axis = kernel.axis_names.get(name) if kernel and kernel.axis_names and type(name) is str else None
    test = axis and less(of(axis), as_size(t, launch.get("num_compute_wgs")))
    return t.inside(Region(RegionKind.WHEN, launch.kind, launch.node, test=test))


def _await_outputs(t: Tracer, launch: Launch, refs: list[Value]) -> None:
    """A GPU pipeline commits SMEM and waits for the copies out of it, which takes in the kernel's own."""
    has_outputs = launch.counts[Role.OUTPUT] != 0 or UNKNOWN_ITEMS in refs
    if launch.kind != TPU_PIPELINE and (has_outputs or gpu_pipeline_always_waits(t.program.jax.number)):
        t.emit(SmemCommit(launch.node))
        t.emit(GroupWait(launch.node, Queue.STORES))
    elif launch.kind == WARP_PIPELINE:
        t.emit(GroupCommit(launch.node))


def _run(t: Tracer, call: Call, launch: Launch, operands: Args) -> Value:
    launch.operands = operands
    refs = _refs(t, launch, operands)
    t.escape([arg.value for name, arg in operands.keywords.items() if name != "scratches"])
    for buffer in launch.buffers:
        if buffer.role is Role.INPUT and buffer.window:
            act_on(t, buffer.window.backing, Action.READ, launch.kind, operands.node)

    def steps(start: Value, carries: bool | None) -> Value:
        def turn(carry: Value) -> Value:
            for buffer in launch.buffers:
                t.allocate(buffer)
            _await_outputs(t, launch, refs)
            before, after = _extras(t, launch, operands, refs)
            args = Args.of(
                operands.node, *before, *refs, *after, *([UNKNOWN_ITEMS] if carries is None else [carry] * carries)
            )
            if carries is None and _is_full_without_carry(launch, args):
                t.escape(args.values)
                args = Args.unknown(args.node)
            name_refs(launch.kernel.value, args)
            with t.using(starred=(launch, args.values)):
                result = call_body(t, "pipeline", launch.kernel, args, launch, carries)
            _await_outputs(t, launch, refs)
            return result

        region = Region(RegionKind.PIPELINE, launch.kind, launch.node, axes=launch.axes, launch=launch)
        return carry_through(t, call, region, start, turn)

    context = launch.get("compute_context") if launch.kind == WARP_PIPELINE else None
    start = launch.get("init_carry") if launch.kind == GPU_PIPELINE else None
    with _on_compute_threads(t, launch):
        if context is None:
            may_be_none = type(start) is SymExpr and t.constraints.is_none(start) is not False
            result = steps(start, None if may_be_none else start is not None)
        elif type(context) is SymExpr:
            result = steps(t.fresh(), None)
        else:
            t.apply(context, operands.node, Native("pipeline", call.node, lambda args: steps(args.get("", 0), True)))
            result = None
        _await_outputs(t, launch, refs)
    for buffer in launch.buffers:
        if buffer.role is Role.OUTPUT and buffer.window:
            act_on(t, buffer.window.backing, Action.WRITE, launch.kind, operands.node)
    t.emit(ops.Launched(launch.node, launch, t.trace))
    return result
