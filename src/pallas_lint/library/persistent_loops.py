"""The loops through which a GPU's blocks share out tiles: `nd_loop` and `dynamic_scheduling_loop`."""

from __future__ import annotations

from pallas_lint.data.backends import gpu_loop_gives_info
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.launches import Region
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import Arg, Args, Native, Value, is_known_sequence
from pallas_lint.library.control_flow import body_of, carry_through
from pallas_lint.library.operands import as_size, scalar
from pallas_lint.library.records import record
from pallas_lint.symbolic.algebra import flat_index
from pallas_lint.symbolic.symbols import Size, cdiv, of, product


def _share(t: Tracer, call: Call) -> Size | None:
    """How many tiles a block of `nd_loop` gets."""
    grid, names, launch = call.args.get("grid", 0), call.args.get("collective_axes"), t.trace.launch
    known = (launch.axis_names if launch else None) or {}
    axes = [known.get(name) if type(name) is str else None for name in (names if is_known_sequence(names) else [names])]
    if not is_known_sequence(grid) or None in axes:
        return None
    tiles, sharing = product([as_size(t, size) for size in grid]), list(filter(None, axes))
    return cdiv(tiles - flat_index(sharing), product([axis.count for axis in sharing]))


@models("plgpu.nd_loop plgpu.dynamic_scheduling_loop")
def _persistent_loop(t: Tracer, call: Call) -> Value:
    is_static = call.name == "plgpu.nd_loop"
    start, grid = call.args.get("init_carry"), call.args.get("grid" if is_static else "grid_names", 0)
    rank = len(grid) if is_known_sequence(grid) else None

    def decorator(args: Args) -> Value:
        t.escape(grid)
        count = _share(t, call) if is_static else None
        axis = t.axis(t.fresh("int", may_be_traced=True) if count is None else count, "the loop index")

        def turn(carry: Value) -> Value:
            body, carried = body_of(t, args).value, {} if start is None else {"carry": Arg(carry, call.node)}
            if not gpu_loop_gives_info(t.program.jax.number):
                return t.apply(body, call.node, t.fresh(may_be_traced=True), *[carry] * len(carried))
            info = record(
                "NDLoopInfo",
                index=t.fresh() if rank is None else tuple(scalar(t, None, call.node) for _ in range(rank)),
                local_index=scalar(t, of(axis), call.node),
                num_local_steps=scalar(t, axis.count, call.node) if is_static else None,
            )
            return t.call(body, Args(call.node, [Arg(info, call.node)], carried))

        return carry_through(t, call, Region(RegionKind.LOOP, call.name, call.node, axes=(axis,)), start, turn)

    return Native(call.name, call.node, decorator)


@models("plgpu.planar_snake")
def _planar_snake(t: Tracer, call: Call) -> Value:
    t.escape(call.args.values)
    return scalar(t, None, call.node), scalar(t, None, call.node)
