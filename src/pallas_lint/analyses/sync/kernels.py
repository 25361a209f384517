"""What all slices of one kernel need to know of it: its loops, its threads and what its memory begins with."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable

from pallas_lint.ir import ops
from pallas_lint.ir.kinds import RegionKind, Role
from pallas_lint.ir.launches import GPU_KERNEL, PALLAS_CALL, WARP_PIPELINE, Carried, Region, Trace
from pallas_lint.ir.ops import Op, remembered
from pallas_lint.ir.traced import Array, Buffer
from pallas_lint.ir.values import Args, Obj, is_known_sequence
from pallas_lint.settings import MOSAIC_GPU, TPU
from pallas_lint.symbolic.symbols import Axis, SymExpr

MAX_THREADS = 8
MAX_CELLS = 32


class Kernel:
    def __init__(self, trace: Trace) -> None:
        self.trace, launch = trace, trace.launch
        # A TPU's grid runs in order, so it is a nest of loops. A GPU's blocks share nothing.
        self.grid: tuple[Axis | None, ...] = ()
        if launch and launch.kind == PALLAS_CALL and trace.backend == TPU:
            self.grid = (None,) if launch.grid is None else launch.axes
        self.regions: list[Region] = []
        self.loops: dict[Axis, Region] = {}
        self.carried: dict[Hashable, tuple[Region, Carried]] = {}  # By the value in the body, and by the final one.
        self.allocations: dict[Buffer, Op] = {op.buffer: op for op in trace.ops if type(op) is ops.Allocation}
        self._survey(trace.body)
        named = list((launch.axis_names or {}).values()) if launch else []
        self.began = min((axis.args[0] for axis in (*(launch.axes if launch else ()), *named)), default=0)
        self.thread_axis: Axis | None = None
        self.threads: int | None = 1  # None if unknown.
        self.is_in_cluster = False
        if trace.backend == MOSAIC_GPU:
            self._read_mesh()

    def _survey(self, body: list[Op | Region]) -> None:
        for region in [item for item in body if type(item) is Region]:
            self.regions.append(region)
            self.loops.update(dict.fromkeys(region.axes, region))
            for carried in region.carries:
                for value in (carried.current, carried.final):
                    if isinstance(value, Array | SymExpr) and carried.current is not carried.initial:
                        self.carried[value] = region, carried
            self._survey(region.body)

    def _read_mesh(self) -> None:
        launch, resolve = self.trace.launch, self.trace.constraints.resolve
        if launch is not None and launch.kind == PALLAS_CALL:
            return
        mesh = launch.mesh if launch else None
        fields: Args | None = (
            launch.args if launch and launch.kind == GPU_KERNEL else mesh.args if type(mesh) is Obj else None
        )
        if launch is None or fields is None:
            self.threads, self.is_in_cluster = None, True
            return
        cluster, count, name = (
            fields.get("cluster") or (),
            resolve(fields.get("num_threads")),
            fields.get("thread_name"),
        )
        self.is_in_cluster = not is_known_sequence(cluster) or any(resolve(size) != 1 for size in cluster)
        axis = (launch.axis_names or {}).get(name) if type(name) is str else None
        if count not in (None, 1):
            self.threads = count if axis and type(count) is int and 0 < count <= MAX_THREADS else None
        self.thread_axis = axis if self.threads else None

    @property
    def has_warps(self) -> bool:
        return any(region.kind is RegionKind.WARPS or region.name == WARP_PIPELINE for region in self.regions)

    @property
    def is_threaded(self) -> bool:
        """Whether several threads may work on one buffer."""
        return self.threads != 1 or self.has_warps

    def initial_cells(self, buffer: Buffer) -> tuple[tuple[tuple[int, ...], int], ...]:
        """The contents of a small operand of constants that is made for this launch, or that the kernel keeps state in.

        What a caller passes as data is left unknown, since a test's filler need not be valid.
        """
        array, launch = buffer.origin.value, self.trace.launch
        call = array.op if type(array) is Array and buffer.role in (Role.PREFETCH, Role.INPUT) else None
        if type(call) is not ops.Call or launch is None or buffer.launch is not launch:
            return ()
        shape = self.trace.constraints.resolve(buffer.dims)
        if type(shape) is not tuple or any(type(size) is not int for size in shape) or math.prod(shape) > MAX_CELLS:
            return ()
        is_own = call.frame is not None and launch.built_in[:1] == [call.frame.function.chunk]
        if (buffer.window and not buffer.window.whole) or not (is_own or ops.Store in map(type, buffer.log)):
            return ()
        filler = {"jnp.zeros": 0, "jnp.ones": 1, "jnp.full": call.args.get("fill_value", 1)}.get(call.name)
        listed = call.args.get("object", 0) if call.name in ("jnp.array", "jnp.asarray") and len(shape) == 1 else None
        values = listed if is_known_sequence(listed) else itertools.repeat(filler)
        cells = zip(itertools.product(*map(range, shape)), values, strict=False)
        return tuple([(index, int(value)) for index, value in cells if isinstance(value, int)])


@remembered
def kernel_of(trace: Trace) -> Kernel:
    return Kernel(trace)
