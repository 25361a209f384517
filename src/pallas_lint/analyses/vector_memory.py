"""How much VMEM a TensorCore kernel needs at the least.

The compiler also spills values to VMEM, which the source does not show, so a kernel that fits here may still not fit.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

from pallas_lint.data.devices import KIB, LANES, MIB, SUBLANES, Device
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.kinds import Action, Role, Space
from pallas_lint.ir.launches import Launch, Region, Trace
from pallas_lint.ir.ops import Allocation, Effect, Load, Store
from pallas_lint.ir.traced import Buffer, Indexing, Ref, Shape, is_obj
from pallas_lint.symbolic.algebra import axes
from pallas_lint.symbolic.constraints import MAX_RANK, Constraints

NARROWEST_BITS = 4  # What an element of unknown type counts as.
_KEEPS_INPUTS_IN_HBM = ("v2", "v3", "v4", "v5e", "v5p", "v6e")  # On later chips XLA may move a small input to VMEM.


class VmemShare(NamedTuple):
    """One buffer's part. `each` is in bytes, or None if the shape is unknown."""

    buffer: Buffer
    each: int | None
    copies: int  # 0 for scratch that the compiler may drop or shorten.
    exact: bool  # The shape and the dtype are both known.

    @property
    def size(self) -> int:
        return (self.each or 0) * self.copies


class Limit(NamedTuple):
    """`kind` is "capacity", "explicit" (`vmem_limit_bytes`) or "default"."""

    size: int
    kind: str


class Footprint(NamedTuple):
    """The buffers in VMEM: all of them, and those that are alive together when they take the most."""

    shares: list[VmemShare]
    peak: list[VmemShare]
    constraints: Constraints

    @property
    def size(self) -> int:
        return sum(share.size for share in self.peak)

    def against(self, limit: Limit, device: Device) -> int:
        """The bytes that surely count towards the limit."""
        if limit.kind == "capacity":  # Even a buffer that is never used must fit by itself.
            return max([self.size, *(share.each or 0 for share in self.shares)])
        return sum(share.size for share in self.peak if not _may_move(share.buffer, device, self.constraints))


def show_bytes(size: int) -> str:
    unit, name = (MIB, "MiB") if size >= MIB else (KIB, "KiB") if size >= KIB else (1, "bytes")
    return f"{size / unit:,.2f}".rstrip("0").rstrip(".") + f" {name}"


def vmem_limits(launch: Launch, device: Device, constraints: Constraints) -> list[Limit]:
    """The limits that are known to hold for the launch on this chip, the tightest first."""
    given = launch.param("vmem_limit_bytes")
    asked = constraints.resolve(given.value) if given else None
    limits = [Limit(device.vmem, "capacity")] if device.vmem else []
    if type(asked) is int and asked > 0:
        limits.append(Limit(asked, "explicit"))
    elif asked is None and device.scoped_vmem:
        limits.append(Limit(device.scoped_vmem, "default"))
    return sorted(limits, key=lambda limit: limit.size)


def vmem_footprint(trace: Trace) -> Footprint:
    owned: dict[Region | None, list[VmemShare]] = {None: []}
    for op in trace.of_type(Allocation):
        if op.buffer.space is Space.VMEM:
            owned.setdefault(op.region, []).append(_share(op.buffer, trace.constraints))
    alive = (
        [*owned[None], *(share for outer in (region.chain() if region else ()) for share in owned.get(outer, ()))]
        for region in owned
    )
    peak = max(alive, key=lambda shares: sum(share.size for share in shares))
    return Footprint([share for shares in owned.values() for share in shares], peak, trace.constraints)


def _bytes(shape: Shape | None, buffer: Buffer, constraints: Constraints) -> int | None:
    """The last of several dimensions is padded to whole registers."""
    sizes = None if shape is None else list(constraints.resolve(shape))
    if sizes is None or not all(type(size) is int for size in sizes):
        return None
    if len(sizes) > 1:
        sizes[-1] += -sizes[-1] % LANES
    dtype = constraints.resolve(buffer.dtype)
    return int(math.prod(sizes)) * (dtype.bits if isinstance(dtype, DType) else NARROWEST_BITS) // 8


def _share(buffer: Buffer, constraints: Constraints) -> VmemShare:
    each = _bytes(buffer.shape, buffer, constraints)
    copies = _block_copies(buffer, constraints) if buffer.window else int(_is_kept(buffer, constraints))
    return VmemShare(buffer, each, copies, each is not None and isinstance(constraints.resolve(buffer.dtype), DType))


def _block_copies(buffer: Buffer, constraints: Constraints) -> int:
    """A block that changes from step to step is fetched while the one before it is in use."""
    window, launch = buffer.window, buffer.launch
    if window is None or launch is None:
        return 0
    if window.backing is not None and window.backing.buffer.space is not Space.HBM:
        return 0
    if not any(
        constraints.less(1, axis.count) is not False for axis in axes(*window.indices or ()) if axis in launch.axes
    ):
        return 1
    mode = window.spec.get("pipeline_mode") if window.spec else None
    count = 2 if mode is None else mode.get("buffer_count") if is_obj(mode, "pl.Buffered") else 1
    return count if type(count) is int and count > 0 else 1


def _is_kept(scratch: Buffer, constraints: Constraints) -> bool:
    """The compiler hands a stored value straight to the next load, and cuts off an end that nothing reaches."""
    stored_in: set[Region | None] = set()
    for op in scratch.log:
        if isinstance(op, Store):
            stored_in.add(op.region)
        elif isinstance(op, Effect) and op.action is Action.WRITE and _may_reach_end(op.ref, constraints):
            return True
        elif isinstance(op, Load) and op.result.used and _may_reach_end(op.view, constraints):
            is_forwarded = op.region in stored_in and not any(pick.traced for pick in op.indexing.picks)
            if not is_forwarded:
                return True
    return False


def _may_reach_end(view: Ref, constraints: Constraints) -> bool:
    """Whether the compiler must take the view to include the buffer's last element."""
    for step in view.steps:
        if not isinstance(step, Indexing) or not step.aligned:
            return False
        if any(pick.traced for pick in step.picks):
            return True
        for pick in step.picks:
            if pick.start is None or pick.size is None or pick.extent is None:
                return False
            if not constraints.equal(pick.start + pick.size, pick.extent):
                return False
    return True


def _may_move(buffer: Buffer, device: Device, constraints: Constraints) -> bool:
    """Whether XLA may keep the whole operand in VMEM, outside the kernel's limit, so that it needs no blocks there.

    It does so with an array that fits and that it must first transpose, having stored it in the order that pads least.
    """
    shape = buffer.window.array_shape if buffer.window and buffer.window.backing is None else None
    whole = _bytes(shape, buffer, constraints)
    if shape is None or whole is None or whole >= (device.vmem or 0):
        return False
    if buffer.role is Role.INPUT and device.name not in _KEEPS_INPUTS_IN_HBM:
        return True
    sizes = constraints.resolve(shape)
    return any(_waste(*pair) < _waste(*sizes[-2:]) for pair in itertools.permutations(sizes[-MAX_RANK:], 2))


def _waste(rows: int, columns: int) -> float:
    """The factor by which tiles enlarge an array whose last two dimensions are these."""
    return (rows + -rows % SUBLANES) * (columns + -columns % LANES) / max(rows * columns, 1)
