"""A kernel indexes a Ref that lives in HBM, which only copies can reach."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.data.limits import HBM_ACCESS_IN_INTERPRETER
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.launches import PALLAS_CALL, Trace
from pallas_lint.ir.ops import Load, Store
from pallas_lint.ir.traced import is_obj
from pallas_lint.settings import TPU


class DirectAccessToHbmRef(Rule):
    code = "PAL307"
    name = "direct-access-to-hbm-ref"
    stage = Stage.LOWERING

    def interpreter_refuses(self, trace: Trace) -> bool:
        given = trace.launch.get("interpret") if trace.launch else None
        return is_obj(given, "pltpu.InterpretParams") and HBM_ACCESS_IN_INTERPRETER.include(self.jax.number)

    def visit_Load(self, op: Load | Store) -> None:
        buffer, launch = op.ref.buffer, op.trace.launch
        if buffer.space is not Space.HBM or op.trace.backend != TPU or launch is None or not is_lowered_access(op):
            return
        has_spec = buffer.window is not None and buffer.window.spec is not None
        if not has_spec and "with_memory_space_constraint" in self.context.source.text:
            return  # The operand itself may have been placed in VMEM.
        action, direction = ("read", "into") if isinstance(op, Load) else ("written", "from")
        other_way = ", or drop the spec's `memory_space`" if has_spec and launch.kind == PALLAS_CALL else ""
        self.report(
            op.node,
            f"TPU lowering fails, as {label(buffer)} is in HBM and cannot be {action} by indexing; "
            f"copy it {direction} a VMEM buffer with `pltpu.sync_copy`{other_way}",
            related=[(buffer.window.site.node, "placed in HBM here")] if has_spec and buffer.window else (),
            dedupe_key=buffer.key,
        )

    visit_Store = visit_Load
