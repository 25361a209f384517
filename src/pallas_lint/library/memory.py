"""Making buffers: scratch, `run_scoped`, `run_state` and `jax.new_ref`."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.copies import GroupWait, Queue
from pallas_lint.ir.dtypes import FLOAT32
from pallas_lint.ir.kinds import RegionKind, Role, Space
from pallas_lint.ir.launches import Launch, Region
from pallas_lint.ir.objects import space_of
from pallas_lint.ir.ops import Call
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.pytrees import branches
from pallas_lint.ir.traced import Array, Buffer, Ref, is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Instance, Native, Obj, Partial, Value
from pallas_lint.library.bodies import call_body
from pallas_lint.library.buffered_refs import is_allocation
from pallas_lint.library.control_flow import body_of
from pallas_lint.library.operands import dims_of, dtype_of, scalar_term
from pallas_lint.library.trees import is_surely_leaf, leaves, map_leaves, rebuild
from pallas_lint.symbolic.symbols import SymExpr


def children_of(arg: Arg) -> dict[Value, Arg] | None:
    """`branches`, with the expression of each child where it is in sight."""
    if isinstance(arg.value, (tuple, list)):
        return dict(enumerate(arg.items()))
    children = branches(arg.value)
    return None if children is None else {key: Arg(child, arg.node) for key, child in children.items()}


def allocate(t: Tracer, declared: Arg, role: Role, launch: Launch | None, made: list[Buffer]) -> Value:
    """Refs for a tree of types such as `pltpu.VMEM(shape, dtype)`."""
    t.tick()
    value = declared.value
    if value is UNKNOWN_ITEMS or is_allocation(value):
        return value
    if (children := children_of(declared)) is not None:
        return rebuild(t, value, {key: allocate(t, child, role, launch, made) for key, child in children.items()})
    if type(value) is Instance:
        return t.unknown(value)
    buffer = Buffer(role, declared, launch, space_of(value))
    if type(value) is Obj:
        buffer.dims, buffer.dtype = dims_of(t, value), dtype_of(t, value)[0]
        buffer.transforms = value.get("transforms", ())
        if value.kind == "plgpu.ACC" and value.arg("dtype") is None:
            buffer.dtype = FLOAT32
    elif buffer.space is Space.SEMAPHORE:
        buffer.dims = ()
    made.append(buffer)
    t.allocate(buffer)
    ref = Ref.whole(buffer)
    ref.is_leaf = buffer.space is not None
    ref.source = value if type(value) is SymExpr else None
    return ref


def name_refs(callee: Value, args: Args) -> None:
    """Give each buffer the name of the parameter that receives it."""
    parameters = parameters_of(callee)
    if parameters is None:
        return
    pairs = list(
        zip(parameters.positional, args.values[: [*args.values, UNKNOWN_ITEMS].index(UNKNOWN_ITEMS)], strict=False)
    )
    pairs += [(p, args.get(p.name.value)) for p in (*parameters.positional, *parameters.keyword_only)]
    for parameter, value in pairs:
        if type(value) is Ref and value.buffer.parameter is None:
            value.buffer.name_as(parameter.name)
        elif type(value) is Instance:
            for field, part in value.attributes.items():
                if type(part) is Ref and part.buffer.parameter is None:
                    part.buffer.name, part.buffer.parameter = f"{parameter.name.value}.{field}", parameter.name


def _scoped(t: Tracer, call: Call, body: Arg, types: list[Arg]) -> Value:
    region = Region(RegionKind.SCOPED, call.name, call.node)
    keywords = {name: arg for name, arg in call.args.keywords.items() if name not in ("collective_axes", "f")}
    with t.inside(region):

        def refs(arg: Arg) -> Arg:
            return Arg(allocate(t, arg, Role.SCOPED, t.trace.launch, region.buffers), arg.node)

        args = Args(
            call.node, list(map(refs, types)), {name: refs(arg) for name, arg in keywords.items()}, call.args.open
        )
        t.emit(ops.Scoped(call.node, region, call.args.arg("collective_axes")))
        name_refs(body.value, args)
        result = call_body(t, "pl.run_scoped", body, args, carries=None)
    return _brought_out(t, result, call.node)


def _brought_out(t: Tracer, tree: Value, node: cst.CSTNode) -> Value:
    """A body's result, as a value of the region around it."""

    def leaf(value: Value) -> Value:
        if type(value) is not Array:
            return value
        result = t.array(value.dims, None if value.weak else value.dtype, node, [value])
        result.is_leaf, result.term = value.is_leaf, scalar_term(t, value) if value.dims == () else None
        return result

    return map_leaves(t, leaf, tree)


@models("pl.run_scoped")
def _run_scoped(t: Tracer, call: Call) -> Value:
    return _scoped(t, call, body_of(t, call.args, "f"), call.args.positional[1:])


@models("pl.with_scoped")
def _with_scoped(t: Tracer, call: Call) -> Value:
    def decorator(decorated: Args) -> Value:
        body = body_of(t, decorated)

        def run(args: Args) -> Value:
            return _scoped(t, call, Arg(Partial(body.value, args), body.node), call.args.positional)

        return Native(call.name, call.node, run, (body.value,))

    return Native(call.name, call.node, decorator)


def _ref_to(t: Tracer, value: Value, node: cst.CSTNode, space: Space | None) -> Ref:
    if type(value) is Ref:
        return value
    if is_obj(value, "plgpu.ACC.init"):
        value, space = value.args.get("array", 0), Space.ACC
    t.escape(value)
    is_array = type(value) is Array or not t.in_launch
    buffer = Buffer(Role.STATE, Arg(value, node), None, space)
    buffer.dims, buffer.dtype = (dims_of(t, value), dtype_of(t, value)[0]) if is_array else (None, None)
    ref = Ref.whole(buffer)
    ref.is_leaf = space is Space.ACC or is_surely_leaf(t, value)
    return ref


def _contents(t: Tracer, refs: Value, node: cst.CSTNode) -> Value:
    return map_leaves(
        t, lambda r: t.array(r.dims, r.dtype, node) if type(r) is Ref and r.is_leaf else t.unknown(r), refs
    )


@models("pl.run_state")
def _run_state(t: Tracer, call: Call) -> Value:
    body = body_of(t, call.args, "f")

    def run(args: Args) -> Value:
        space = None if t.trace.is_kernel else Space.HBM
        refs = map_leaves(t, lambda leaf: _ref_to(t, leaf, args.node, space), body_of(t, args).value)
        inner = Args.of(args.node, refs)
        name_refs(body.value, inner)
        t.escape(t.call(body.value, inner))
        if any(type(ref) is Ref and ref.buffer.space is Space.ACC for ref in leaves(t, refs)):
            t.emit(GroupWait(args.node, Queue.WGMMA))  # The accumulator is read.
        return _contents(t, refs, args.node)

    return Native(call.name, call.node, run, (body.value,))


@models("jax.new_ref")
def _new_ref(t: Tracer, call: Call) -> Value:
    given = call.args.get("memory_space")
    space = space_of(given) if given is not None or t.trace.is_kernel else Space.HBM
    ref = _ref_to(t, call.args.get("init_val", 0), call.node, space)
    ref.is_leaf = True
    return ref
