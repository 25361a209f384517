"""Which of a GPU kernel's places and values differ from one block of the grid to the next."""

from __future__ import annotations

from pallas_lint.ir.kinds import IndexKind, RegionKind
from pallas_lint.ir.launches import BlockMapping, Trace
from pallas_lint.ir.ops import Call, Load, Op, Store
from pallas_lint.ir.traced import Array, Buffer, Ref
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.symbols import Axis, Size


def place_of(view: Ref) -> list[Size | None]:
    """The block indices and offsets that say where in its array a view lies. None stands for an unknown one."""
    window = view.buffer.window
    place = place_of_block(window) if window else []
    for step in view.steps:
        if not isinstance(step, str):
            picks = [pick for pick in step.picks if pick.kind is not IndexKind.NEW]
            place += [
                pick.start if pick.kind in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS) else None for pick in picks
            ]
    return place


def place_of_block(window: BlockMapping) -> list[Size | None]:
    indices = [] if window.whole else [None] if window.indices is None else list(window.indices)
    return [*indices, *(place_of(window.backing) if window.backing else ())]


def ignores(place: list[Size | None], axis: Axis) -> bool:
    """Whether the place is surely the same for every index of the axis."""
    return None not in place and algebra.is_exact(*place) and axis not in algebra.axes(*place)


def runs_in_every_block(op: Op, axis: Axis) -> bool:
    for region in op.regions:
        if region.kind is RegionKind.WHEN:
            if not ignores([region.test], axis):
                return False
        elif region.kind in (RegionKind.LOOP, RegionKind.PIPELINE):
            if not region.axes or not ignores([inner.count for inner in region.axes], axis):
                return False
        elif region.kind is not RegionKind.SCOPED:
            return False
    return True


def varies(value: Array | Ref, axis: Axis, trace: Trace) -> bool:
    """Whether the value is visibly computed from the axis's index, or from memory that the index selects."""
    stack: list[object] = [value]
    seen: set[Array | Buffer] = set()
    while stack:
        part = stack.pop()
        if isinstance(part, Ref):
            if axis in algebra.axes(*place_of(part)):
                return True
            if part.buffer not in seen:
                seen.add(part.buffer)
                stack += _sources(part.buffer, trace)
        elif isinstance(part, Array) and part not in seen:
            seen.add(part)
            if part.term is not None and algebra.is_exact(part.term):
                if axis in algebra.axes(part.term):
                    return True
            else:
                stack += [part.op.view] if isinstance(part.op, Load) else part.parents
    return False


def _sources(buffer: Buffer, trace: Trace) -> list[object]:
    """What is stored, copied or multiplied into a buffer."""
    sources: list[object] = [op.value.value for op in buffer.log if isinstance(op, Store)]
    for call in trace.of_type(Call):
        if call.name == "plgpu.copy_gmem_to_smem":
            target, inputs = call.args.get("dst", 1), [call.args.get("src", 0)]
        elif call.name == "plgpu.wgmma":
            target, inputs = call.args.get("acc", 0), [call.args.get("a", 1), call.args.get("b", 2)]
        else:
            continue
        if type(target) is Ref and target.buffer is buffer:
            sources += inputs
    return sources
