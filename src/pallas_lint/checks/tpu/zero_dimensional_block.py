"""An operand, an output or a scratch buffer has no dimensions, and is not in SMEM."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, is_tensorcore_call, label, windows
from pallas_lint.ir.kinds import Role, Space
from pallas_lint.ir.ops import Launched, Load, Store


class ZeroDimensionalBlock(Rule):
    code = "PAL333"
    name = "zero-dimensional-block"
    stage = Stage.LOWERING

    def visit_Launched(self, op: Launched) -> None:
        for buffer, window in windows(op.owner, Role.INPUT, Role.OUTPUT) if is_tensorcore_call(op) else ():
            is_scalar = window.array == () if window.whole else window.block == () and not window.array_shape
            if is_scalar and buffer.space in (Space.VMEM, Space.HBM):
                self.report(
                    window.spec.node if window.spec and not window.whole else buffer.origin.node,
                    f"TPU lowering fails, as {label(buffer)} has shape () and is not in SMEM; "
                    "give it `pl.BlockSpec(memory_space=pltpu.SMEM)`, or the shape (1, 1)",
                )

    def visit_Load(self, op: Load | Store) -> None:
        buffer = op.ref.buffer
        is_scalar = buffer.dims == () and buffer.window is None and buffer.space is Space.VMEM
        if is_scalar and op.trace.tensorcore and is_lowered_access(op):
            self.report(
                buffer.origin.node,
                f"TPU lowering fails, as {label(buffer)} has shape () and is in VMEM; allocate it with `pltpu.SMEM`",
                dedupe_key=buffer.key,
            )

    visit_Store = visit_Load
