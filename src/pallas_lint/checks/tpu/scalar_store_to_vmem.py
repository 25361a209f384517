"""A kernel stores a single element to VMEM, which takes arrays only."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.ir.kinds import IndexKind, Space
from pallas_lint.ir.ops import Store
from pallas_lint.ir.traced import Array


class ScalarStoreToVmem(Rule):
    code = "PAL309"
    name = "scalar-store-to-vmem"
    stage = Stage.LOWERING

    def visit_Store(self, op: Store) -> None:
        buffer = op.ref.buffer
        if buffer.space is Space.VMEM and op.trace.tensorcore and _is_scalar(op) and is_lowered_access(op):
            place = "give its spec `memory_space=pltpu.SMEM`" if buffer.window else "allocate it with `pltpu.SMEM`"
            self.report(
                op.node,
                f"This stores one scalar to {label(buffer)}, which is in VMEM, so TPU lowering fails; "
                f"{place}, or store an array through slices of length 1",
                dedupe_key=buffer.key,
            )


def _is_scalar(op: Store) -> bool:
    buffer = op.ref.buffer
    if buffer.dims == () and not (buffer.window and buffer.window.block):
        return False  # It cannot be in VMEM at all, which is another rule's finding.
    if op.view.shape is not None:
        return op.view.shape == ()
    # The rank is unknown, but a store does not broadcast: the place has the shape of the value.
    value, picks = op.value.value, op.indexing.picks
    is_number = type(value) in (int, float) or (isinstance(value, Array) and value.shape == ())
    return is_number and bool(picks) and all(pick.kind is IndexKind.INT for pick in picks)
