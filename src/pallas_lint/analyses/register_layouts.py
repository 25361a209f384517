"""Register layouts of Mosaic GPU: where one is used, and which values may get a tiled one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from pallas_lint.ir.kinds import IndexKind, Space
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Call, Effect, Load, Op, Store, remembered, runs_unknown_code
from pallas_lint.ir.traced import Array, Buffer, Ref, kind_of
from pallas_lint.ir.values import Arg, Obj, Value
from pallas_lint.symbolic.symbols import SymExpr

LAYOUT = "plgpu.Layout."
_ONLY_MOVE = ("copy_gmem_to_smem", "copy_smem_to_gmem", "emit_pipeline", "emit_pipeline_warp_specialized", "prefetch")


def may_use_a_layout(function: str) -> bool:
    return function.startswith("plgpu.") and not function.startswith(LAYOUT)


def layout_name(value: Value) -> str:
    """Such as "WGMMA" or "WG_STRIDED.reduce"; empty if the value is no layout."""
    name = kind_of(value)
    return name[len(LAYOUT) :] if name.startswith(LAYOUT) else ""


def layouts_in(call: Call) -> Iterator[Arg]:
    """The layouts among a call's arguments, and those that they were reduced from."""
    for given in call.args:
        for arg in given.items() if type(given.value) in (tuple, list) else (given,):
            while name := layout_name(arg.value):
                yield arg
                if type(arg.value) is not Obj or not name.endswith(".reduce") or not arg.value.args.positional:
                    break
                arg = arg.value.args.positional[0]


def may_be_tiled(trace: Trace, value: Array | Buffer) -> bool:
    """Whether layout inference, or code out of sight, may tile an array or an SMEM buffer."""
    return runs_unknown_code(trace) or trace.launch is None or value in _tiled(trace)


@remembered
def _tiled(trace: Trace) -> set[Array | Buffer]:
    """All that data flow connects, in either direction, to something with a layout."""
    links: dict[Array | Buffer, list[Array | Buffer]] = defaultdict(list)
    stack: list[Array | Buffer] = []
    seen: set[Array] = set()

    def link(a: Array | Buffer, b: Array | Buffer) -> None:
        if a.shape != () and b.shape != ():
            links[a].append(b)
            links[b].append(a)

    for op in trace.ops:
        arrays, fixes_a_layout = _arrays_of(op)
        stack += [array for array in arrays if fixes_a_layout and array.shape != ()]
        if isinstance(op, Effect):
            stack += _gather_indices(op.ref)
        if isinstance(op, Load | Store | Effect) and (buffer := op.ref.buffer).space is not Space.GMEM:
            if buffer.space is not Space.SMEM or buffer.transforms not in ((), []) or buffer.doubts or fixes_a_layout:
                stack.append(buffer)
            for array in arrays:
                link(array, buffer)
        while arrays:
            if (array := arrays.pop()) not in seen:
                seen.add(array)
                arrays += array.parents
                for parent in array.parents:
                    link(array, parent)
    found = set(stack)
    while stack:
        fresh = set(links[stack.pop()]) - found
        found |= fresh
        stack += fresh
    return found


def _gather_indices(ref: Ref) -> list[Array]:
    picks = [
        pick for step in ref.steps if not isinstance(step, str) for pick in step.picks if pick.kind is IndexKind.ARRAY
    ]
    return [pick.written.value for pick in picks if pick.written and type(pick.written.value) is Array]


def _arrays_of(op: Op) -> tuple[list[Array], bool]:
    """The arrays that an operation takes or gives, and whether it may fix their layout."""
    if isinstance(op, Effect):
        return [], not op.via.endswith(_ONLY_MOVE)
    if isinstance(op, Load | Store):
        values = _flattened([op.result if isinstance(op, Load) else op.value.value])
        fixes = op.via is not None and op.via.args.get("layout") is not None
    elif isinstance(op, Call) and op.name not in ("plgpu.load", "plgpu.store"):
        values = _flattened([op.result, *(arg.value for arg in op.args)])
        fixes = op.name.startswith("plgpu.") and not op.name.endswith(("_loop", *_ONLY_MOVE))
    else:
        return [], False
    is_lost = any((type(v) is SymExpr and v.may_be_traced) or (type(v) is Ref and not v.is_leaf) for v in values)
    return [value for value in values if type(value) is Array], fixes or is_lost


def _flattened(values: list[Value], depth: int = 3) -> list[Value]:
    flat = []
    for value in values:
        flat += _flattened(list(value), depth - 1) if depth and isinstance(value, (tuple, list)) else [value]
    return flat
