"""`program_id` or `num_programs` of an axis that the grid does not have."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.wording import counted
from pallas_lint.data.limits import GRID_QUERY_ON_A_MESH
from pallas_lint.ir.launches import GPU_KERNEL, PALLAS_CALL, PL_KERNEL
from pallas_lint.ir.ops import ProgramId
from pallas_lint.settings import TPU


class ProgramIdAxisOutOfRange(Rule):
    code, name = "PAL208", "program-id-axis-out-of-range"

    def visit_ProgramId(self, op: ProgramId) -> None:
        launch, axis = op.owner, op.axis.value
        if launch is None or launch.grid is None or type(axis) is not int:
            return
        rank = len(launch.grid)
        if launch.kind not in (PALLAS_CALL, GPU_KERNEL) and not launch.is_pipeline:
            if launch.kind == PL_KERNEL and not rank and GRID_QUERY_ON_A_MESH[op.name].include(self.jax.number):
                message = f"`{op.name}` needs a grid, and pl.kernel has none, so tracing raises AssertionError"
                self.report(op.node, f"{message}; use `lax.axis_index` with the mesh's axis name")
        elif axis >= rank:
            grid = f"the grid of `{launch.name}` has {counted(rank, 'axis', 'axes')}"
            advice = f"use an axis from 0 to {rank - 1}, or extend the grid" if rank else "give the launch a grid"
            self.report(op.node, f"Axis {axis} does not exist: {grid}, so tracing raises an error; {advice}")
        elif axis < 0 and op.name == "pl.program_id" and launch.kind == PALLAS_CALL and op.trace.backend == TPU:
            advice = f"write {axis + rank}" if axis + rank >= 0 else "count axes from 0"
            self.report(op.node, f"A negative axis fails when the kernel is lowered for TPU; {advice}")
