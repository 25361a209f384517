"""`pallas_call`, `pl.kernel`, `plgpu.kernel` and `core_map`: building a launch."""

from __future__ import annotations

import dataclasses

from pallas_lint.interpreter.calls import UNSEEN_LAUNCHER
from pallas_lint.interpreter.environments import closure_of
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import RegionKind, Role
from pallas_lint.ir.launches import (
    CORE_MAP,
    GPU_KERNEL,
    PALLAS_CALL,
    PL_KERNEL,
    Launch,
    Region,
)
from pallas_lint.ir.objects import GRID_SPECS
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import is_obj
from pallas_lint.ir.values import (
    UNKNOWN_ITEMS,
    Arg,
    Args,
    Lib,
    Native,
    Obj,
    Partial,
    Value,
    function_of,
)
from pallas_lint.library.binding import OperandBinder
from pallas_lint.library.bodies import as_function
from pallas_lint.library.control_flow import body_of
from pallas_lint.library.grids import read_grid, read_mesh
from pallas_lint.library.kernels import any_refs, run_kernel
from pallas_lint.library.objects import construct
from pallas_lint.library.operands import scalar
from pallas_lint.library.unknown_grids import agreed_arity, settle_arity
from pallas_lint.symbolic.symbols import of

_KEYWORDS = frozenset(
    "kernel f body out_shape out_type grid_spec grid in_specs out_specs scratch_shapes scratch_types mesh grid_names "
    "cluster cluster_names num_threads thread_name kernel_name input_output_aliases debug interpret name metadata "
    "compiler_params cost_estimate backend".split()
)


@models(" ".join(GRID_SPECS))
def _grid_spec(t: Tracer, call: Call) -> Value:
    spec = construct(t, call.name, call.args)

    def trace_alone() -> None:
        """No launch in sight took it, but its index maps must fit its grid all the same."""
        if spec in t.mapped:
            return
        launch = Launch(PALLAS_CALL, Args(call.node, [], open=True), Arg(t.fresh(), call.node), grid_spec=spec)
        _read_grid_spec(t, launch)
        t.emit(ops.Build(call.node, launch))
        binder = OperandBinder(
            t,
            launch,
            Role.UNKNOWN,
            [UNKNOWN_ITEMS] if launch.prefetch is None else any_refs(t, launch, launch.prefetch),
        )
        for name in ("in_specs", "out_specs"):
            binder.trace_unmatched(launch.arg(name) or Arg(None, call.node))

    if not t.muted:
        t.pending.insert(0, trace_alone)
    return spec


@models(UNSEEN_LAUNCHER)
def _unseen_launcher(t: Tracer, call: Call) -> None:
    """It may add axes or operands, but it cannot make index maps that disagree fit one launch."""
    launch = Launch(PALLAS_CALL, call.args, Arg(t.fresh(), call.node), prefetch=None)
    launch.map_arity = agreed_arity(t, launch)
    if launch.map_arity is not None:
        binder = OperandBinder(t, launch, Role.UNKNOWN, [])
        for name in ("in_specs", "out_specs"):
            binder.trace_unmatched(launch.arg(name) or Arg(None, call.node))


def _read_grid_spec(t: Tracer, launch: Launch) -> None:
    read_grid(t, launch, launch.arg("grid"))
    count = t.resolve(launch.get("num_scalar_prefetch", 0) if launch.grid_spec is not None else 0)
    launch.prefetch = int(count) if isinstance(count, int) and 0 <= count < 64 else None
    settle_arity(t, launch)


def _is_all_foreign(t: Tracer, kernel: Value) -> bool:
    """Whether neither a kernel nor a function that it was handed or closes over is from the file being checked."""
    function = closure_of(kernel)
    near = [arg.value for arg in kernel.args] if type(kernel) is Partial else []
    scope = function and function.scope
    while scope:
        near += [arg.value for arg in scope.names.values()]
        scope = scope.parent
    return all(map(t.program.is_foreign, filter(None, map(function_of, [kernel, *near]))))


@models(f"{PALLAS_CALL} {PL_KERNEL} {GPU_KERNEL}")
def _launcher(t: Tracer, call: Call) -> Value:
    args = call.args
    kernel = args.arg("kernel" if call.name == PALLAS_CALL else "body", 0) or args.arg("f")
    if kernel is None or (args.open and not args.positional and call.name != PALLAS_CALL):
        return Partial(Lib(call.name), args) if call.name != PALLAS_CALL else t.unknown([arg.value for arg in args])
    if t.in_foreign_code and not t.is_sized and _is_all_foreign(t, kernel.value):
        t.trace.launches = t.trace.launches or t.trace.launch is None
        return t.fresh()  # It is checked with its own file.
    if args.keywords.keys() - _KEYWORDS:  # A misspelt keyword may be meant for any of them.
        args = Args(args.node, args.positional, args.keywords, True)
    if t.trace.launch is None:
        t.trace.launches, t.trace.is_kernel = True, False
    launch = Launch(call.name, args, as_function(t, kernel), t.trace.launch, in_named_axes=t.binds_axis_names)
    launch.built_in = [frame.function.chunk for frame in t.frame.chain()] if t.frame else []
    if call.name == PALLAS_CALL:
        launch.grid_spec = args.keywords["grid_spec"].value if "grid_spec" in args.keywords else None
        if launch.grid_spec is None and args.open and not args.keywords.keys() & {"grid", "in_specs", "out_specs"}:
            launch.grid_spec = t.fresh()
        if type(launch.grid_spec) is Obj:
            t.mapped[launch.grid_spec] = None
        _read_grid_spec(t, launch)
    else:
        read_mesh(t, launch)
    t.build(launch)
    calls: list[Args] = []

    def run(operands: Args) -> Value:
        calls.append(operands)
        return run_kernel(t, dataclasses.replace(launch, buffers=[], counts={}), operands)

    if not t.muted:
        t.pending.insert(0, lambda: calls or run_kernel(t, launch, None))
    return Native(call.name, call.node, run)


@models(f"{CORE_MAP} plgpu.warp_map")
def _core_map(t: Tracer, call: Call) -> Value:
    def decorator(args: Args) -> None:
        body = body_of(t, args)
        if t.trace.is_kernel or is_obj(call.args.get("mesh", 0), "plgpu.WarpMesh"):  # Warps inside a GPU kernel.
            t.program.built.add(call.node)
            mesh = call.args.get("mesh", 0)
            name = mesh.get("axis_name", mesh.args.get("", 0)) if is_obj(mesh, "plgpu.WarpMesh") else None
            warp = t.axis(4, name if type(name) is str else "the warp's index")
            with t.inside(Region(RegionKind.WARPS, call.name, call.node, axes=(warp,))):
                t.call(body.value, Args.of(args.node, *[scalar(t, of(warp), call.node)] * (call.name != CORE_MAP)))
            return
        t.trace.launches = True
        launch = Launch(CORE_MAP, call.args, body, in_named_axes=t.binds_axis_names)
        read_mesh(t, launch)
        t.build(launch)
        run_kernel(t, launch, Args(args.node, []))

    if call.name != CORE_MAP:
        t.trace.is_kernel = True
        decorator(call.args)
        return None
    return Native(call.name, call.node, decorator)
