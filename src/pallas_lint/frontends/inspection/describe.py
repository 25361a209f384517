"""Summing up one launch, as one path through the file shows it."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pallas_lint.analyses.shared_memory import shared_memory
from pallas_lint.analyses.tensor_memory import COLUMN_BYTES, COLUMNS, tensor_memory
from pallas_lint.analyses.vector_memory import vmem_footprint, vmem_limits
from pallas_lint.data.devices import devices_of, roomiest_gpu
from pallas_lint.frontends.inspection.gaps import gaps_of
from pallas_lint.frontends.inspection.summaries import LaunchSummary, MemoryUse, RefSummary
from pallas_lint.ir.dtypes import DType, ElementType
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Allocation, Launched
from pallas_lint.ir.traced import Buffer, Dims
from pallas_lint.ir.values import Arg, Obj
from pallas_lint.settings import MOSAIC_GPU, TPU
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.syntax.source import Source
from pallas_lint.syntax.walk import code

Sizes = dict[Buffer, int]


def describe(op: Launched, source: Source, line: int, device: str | None) -> LaunchSummary:
    launch, trace = op.owner, op.body
    memory: MemoryUse | None = None
    tmem: MemoryUse | None = None
    sizes: Sizes = {}
    if trace.tensorcore and trace.launch:
        memory, sizes = _vmem(op, trace.launch, device)
    elif trace.backend == MOSAIC_GPU:
        memory, sizes = _smem(op, device)
        tmem, columns = _tmem(op)
        sizes |= columns
    scoped = [e.buffer for e in trace.of_type(Allocation) if e.buffer.role is Role.SCOPED and e.launch is launch]
    # An allocation in a loop or a helper is listed once.
    once = {(buffer.origin.node, buffer.parameter): buffer for buffer in scoped}
    numbers: dict[Role, Iterator[int]] = defaultdict(itertools.count)
    buffers = [*launch.buffers, *once.values()]
    refs = tuple(_ref(each, next(numbers[each.role]), sizes.get(each), trace.constraints) for each in buffers)
    return LaunchSummary(
        line=line,
        launcher=launch.kind,
        kernel=_kernel(launch),
        inside=_kernel(trace.launch) if launch.is_pipeline and trace.launch else None,
        backend=trace.backend,
        backend_reason=trace.backend_reason,
        mode=_mode(op),
        grid=() if launch.mesh and trace.sparsecore else _sizes(launch.grid, trace.constraints, launch.grid_items),
        refs=refs,
        memory=None if launch.is_pipeline else memory,
        tmem=None if launch.is_pipeline else tmem,
        gaps=gaps_of(op, dict(zip(buffers, refs, strict=True)), source),
    )


def _kernel(launch: Launch) -> str | None:
    return None if launch.name == "?" else launch.name


def _mode(op: Launched) -> str | None:
    trace = op.body
    if trace.backend != TPU:
        return trace.semantics
    if trace.tensorcore:
        return "TensorCore"
    return "SparseCore" if trace.sparsecore else None


def _sizes(dims: Dims, constraints: Constraints, written: Sequence[Arg] = ()) -> tuple[int | str, ...] | None:
    """Each size as a number, or else as the user wrote it, or else in terms of the operands."""
    shape = constraints.expand(dims)
    if type(shape) is not tuple:
        return None
    is_itemised = len({arg.node for arg in written}) == len(shape) and all(arg.is_written for arg in written)
    texts = [code(arg.node) for arg in written] if is_itemised else [show(size) for size in shape]
    return tuple(
        size if type(size) is int else "?" if "?" in text else text for size, text in zip(shape, texts, strict=True)
    )


def written_block(buffer: Buffer) -> list[Arg]:
    maker = buffer.window.spec if buffer.window else buffer.origin.value
    shape = maker.arg("block_shape" if buffer.window else "shape") if type(maker) is Obj else None
    if shape is None or type(shape.value) not in (tuple, list):
        return []
    return [item for item in shape.items() if item.value is not None]


def dtype_text(dtype: ElementType, constraints: Constraints) -> str | None:
    """Its name, or else whose dtype it is, as in `x.dtype`."""
    dtype = constraints.resolve(dtype)
    text = str(dtype) if isinstance(dtype, DType) else show(dtype) if dtype else "?"
    return None if "?" in text else text


def _ref(buffer: Buffer, number: int, size: int | None, constraints: Constraints) -> RefSummary:
    return RefSummary(
        name=buffer.name if buffer.parameter else f"{buffer.role} {number}",
        role=buffer.role.value,
        block=_sizes(buffer.dims, constraints, written_block(buffer)),
        array=_sizes(buffer.window.array, constraints) if buffer.window else None,
        dtype=dtype_text(buffer.dtype, constraints),
        space=buffer.space.value if buffer.space else None,
        bytes=size,
    )


def _vmem(op: Launched, launch: Launch, device: str | None) -> tuple[MemoryUse, Sizes]:
    footprint = vmem_footprint(op.body)
    devices = devices_of(TPU, device)
    chip = f"TPU {devices[0].name}" if len(devices) == 1 else "the roomiest TPU"
    measured = [each for each in devices if each.scoped_vmem] or devices
    limit = max(vmem_limits(launch, each, op.constraints)[0] for each in measured)
    reason = {"explicit": "its vmem_limit_bytes", "default": f"the default on {chip}", "capacity": f"all of {chip}"}
    uncounted = sum(not share.exact for share in footprint.shares)
    memory = MemoryUse("vmem", footprint.size, uncounted, limit.size, reason[limit.kind])
    return memory, {share.buffer: share.size for share in footprint.shares if share.each is not None}


def _smem(op: Launched, device: str | None) -> tuple[MemoryUse, Sizes]:
    usage = shared_memory(op.body)
    roomiest = roomiest_gpu(device)
    memory = MemoryUse("smem", usage.total, len(usage.uncounted), roomiest.smem, f"a thread block on {roomiest.kind}")
    return memory, {share.buffer: share.total for share in usage.shares}


def _tmem(op: Launched) -> tuple[MemoryUse | None, Sizes]:
    usage = tensor_memory(op.body)
    reason = f"{COLUMNS} columns, of which it takes {usage.total}"
    memory = MemoryUse("tmem", usage.total * COLUMN_BYTES, len(usage.uncounted), COLUMNS * COLUMN_BYTES, reason)
    sizes = {buffer: columns * COLUMN_BYTES for buffer, columns in usage.shares.items()}
    return memory if usage.shares or usage.uncounted else None, sizes
