"""With several threads, SMEM belongs to all of them and an accumulator to one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import RegionKind, Role, Space
from pallas_lint.ir.launches import GPU_KERNEL, GPU_PIPELINE
from pallas_lint.ir.ops import Allocation, Launched, Op, Scoped
from pallas_lint.ir.traced import is_obj

if TYPE_CHECKING:
    from pallas_lint.syntax.editor import Editor

_SHARED = (Space.SMEM, Space.BARRIER, Space.TMEM)
_PRIVATE = "An accumulator belongs to one thread"


def _thread_name(op: Op) -> str | None:
    launch = op.trace.launch
    if (
        launch is None
        or op.trace.backend is None
        or any(r.kind in (RegionKind.WARPS, RegionKind.UNKNOWN) for r in op.regions)
    ):
        return None
    mesh = launch if launch.kind == GPU_KERNEL else launch.mesh if is_obj(launch.mesh, "plgpu.Mesh") else None
    name = mesh.get("thread_name") if mesh else None
    return name if type(name) is str else None


class AllocationCollectiveMismatch(Rule):
    code, name = "PAL425", "allocation-collective-mismatch"
    stage = Stage.LOWERING

    def visit_Scoped(self, scoped: Scoped) -> None:
        axes, spaces = scoped.collective_axes, [buffer.space for buffer in scoped.body.buffers]
        if axes is None or axes.value in ((), []):
            if any(space in _SHARED for space in spaces) and (thread := _thread_name(scoped)):
                split = ", and allocate the accumulator in a call of its own" if Space.ACC in spaces else ""
                self.report(
                    scoped.node,
                    f"The kernel has the thread axis `{thread}`, and its threads cannot each have their own SMEM, TMEM "
                    f'or barriers, so lowering fails; add collective_axes="{thread}" to share them{split}',
                )
        elif Space.ACC in spaces and scoped.trace.backend is not None:
            named = axes.value if isinstance(axes.value, (tuple, list)) else [axes.value]
            alone = set(spaces) == {Space.ACC}

            def fix(edit: Editor) -> None:
                if alone and isinstance(scoped.node, cst.Call) and any(a.value is axes.node for a in scoped.node.args):
                    edit.remove(axes.node)
                    edit.harmless()
                    edit.assume(*(arg.value for arg in scoped.node.args[1:] if arg.value is not axes.node))
                    if any(arg.star for arg in scoped.node.args):
                        edit.unsafe()  # Other calls may add shared buffers.

            if any(type(name) is str for name in named):
                advice = "remove `collective_axes`" if alone else "allocate it in a run_scoped of its own, without them"
                self.report(axes.node, f"{_PRIVATE}, so with collective axes lowering fails; {advice}", fix=fix)

    def visit_Allocation(self, op: Allocation) -> None:
        buffer, launch = op.buffer, op.trace.launch
        is_scratch = buffer.role is Role.SCRATCH and launch is not None and launch.kind == GPU_KERNEL
        if is_scratch and buffer.space is Space.ACC and (thread := _thread_name(op)):
            self.report(
                op.node,
                f"{_PRIVATE}, but scratch is shared along `{thread}`, so lowering fails; "
                "allocate it in the kernel with pl.run_scoped",
            )

    def visit_Launched(self, launched: Launched) -> None:
        pipeline = launched.owner
        allocates = pipeline.kind == GPU_PIPELINE and any(buffer.space is Space.SMEM for buffer in pipeline.buffers)
        if allocates and (thread := _thread_name(launched)):
            self.report(
                launched.node,
                f"emit_pipeline allocates SMEM for one thread, but the kernel has the thread axis `{thread}`, so "
                "lowering fails; use plgpu.emit_pipeline_warp_specialized, or drop num_threads and thread_name",
            )
