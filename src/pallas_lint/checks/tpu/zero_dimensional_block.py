"""An operand, an output or a scratch buffer has no dimensions, and is not in SMEM."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, is_tensorcore_call, label, windows
from pallas_lint.model.events import Launched, Load, Store


class ZeroDimensionalBlock(Rule):
    code = "PAL333"
    name = "zero-dimensional-block"
    stage = Stage.LOWERING

    def visit_Launched(self, event: Launched) -> None:
        for buffer, window in windows(event.owner, "input", "output") if is_tensorcore_call(event) else ():
            is_scalar = window.array == () if window.whole else window.block == () and not window.array_shape
            if is_scalar and buffer.space in ("vmem", "hbm"):
                self.report(
                    window.spec.node if window.spec and not window.whole else buffer.origin.node,
                    f"TPU lowering fails, as {label(buffer)} has shape () and is not in SMEM; "
                    "give it `pl.BlockSpec(memory_space=pltpu.SMEM)`, or the shape (1, 1)",
                )

    def visit_Load(self, event: Load | Store) -> None:
        buffer = event.ref.buffer
        is_scalar = buffer.dims == () and buffer.window is None and buffer.space == "vmem"
        if is_scalar and event.trace.tensorcore and is_lowered_access(event):
            self.report(
                buffer.origin.node,
                f"TPU lowering fails, as {label(buffer)} has shape () and is in VMEM; allocate it with `pltpu.SMEM`",
                once=buffer.key,
            )

    visit_Store = visit_Load
