"""Blocks of a GPU grid, which run in parallel, write different values to one place."""

from __future__ import annotations

from pallas_lint.analyses import block_dependence as blocks
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.ops import Call, Op, Store
from pallas_lint.ir.traced import Array, Buffer, Ref, is_obj
from pallas_lint.ir.values import Value
from pallas_lint.settings import MOSAIC_GPU, TRITON
from pallas_lint.symbolic.symbols import Axis

_LOCKS = ("semaphore_wait", "atomic_cas", "atomic_xchg")


def _output(buffer: Buffer) -> Buffer | None:
    """The launch's output that a write to the buffer ends in."""
    while buffer.role is Role.OUTPUT and buffer.launch and buffer.launch.is_pipeline:
        if buffer.window is None or buffer.window.backing is None:
            return None
        buffer = buffer.window.backing.buffer
    return buffer if buffer.role is Role.OUTPUT else None


def _parallel_axes(op: Op) -> list[Axis]:
    launch = op.trace.launch
    if launch is None or launch.param("dimension_semantics") is not None:
        return []
    mesh = launch.mesh if is_obj(launch.mesh, "plgpu.Mesh") else launch
    named = [axis for name, axis in (launch.axis_names or {}).items() if name != mesh.get("thread_name")]
    return [axis for axis in dict.fromkeys((*launch.axes, *named)) if not op.constraints.less(axis.count, 2)]


class BlocksWriteSameOutput(Rule):
    code, name = "PAL427", "blocks-write-same-output"
    stage = Stage.ACCESSING
    needs_hardware = True
    calls = ("plgpu.copy_smem_to_gmem",)

    def visit_Store(self, store: Store) -> None:
        if not store.masked:
            self._check(store, store.view, store.value.value)

    def visit_Call(self, copy: Call) -> None:
        if copy.args.get("predicate", 2) is None and copy.args.get("reduction_op") is None:
            self._check(copy, copy.args.get("dst", 1), copy.args.get("src", 0))

    def _check(self, write: Op, view: Value, value: Value) -> None:
        trace = write.trace
        if trace.backend not in (MOSAIC_GPU, TRITON) or type(view) is not Ref or not isinstance(value, (Array, Ref)):
            return
        output, place = _output(view.buffer), blocks.place_of(view)
        if output is None or trace.launch is None or any(doubt.buffers for doubt in trace.doubts):
            return
        for axis in _parallel_axes(write):
            if not (blocks.ignores(place, axis) and blocks.runs_in_every_block(write, axis)):
                continue
            if blocks.varies(value, axis, trace) and not any(c.name.endswith(_LOCKS) for c in trace.of_type(Call)):
                names = {each: f"`{name!s}`" for name, each in (trace.launch.axis_names or {}).items()}
                label = names.get(axis) or trace.launch.axes.index(axis)
                self.report(
                    write.node,
                    f"The blocks along axis {label} run in parallel and write different values to the same part "
                    f"of `{output.name}`, so any one of them wins; index the output by that axis, loop over the axis "
                    "inside the kernel, or use an atomic add",
                    dedupe_key=(trace.launch.node, output.position, output.origin.node),
                )
                return
