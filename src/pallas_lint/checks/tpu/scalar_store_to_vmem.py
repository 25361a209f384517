"""A kernel stores a single element to VMEM, which takes arrays only."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.model.events import Store
from pallas_lint.model.traced import Array


class ScalarStoreToVmem(Rule):
    code = "PAL309"
    name = "scalar-store-to-vmem"
    stage = Stage.LOWERING

    def visit_Store(self, event: Store) -> None:
        buffer = event.ref.buffer
        if buffer.space == "vmem" and event.trace.tensorcore and _is_scalar(event) and is_lowered_access(event):
            place = "give its spec `memory_space=pltpu.SMEM`" if buffer.window else "allocate it with `pltpu.SMEM`"
            self.report(
                event.node,
                f"This stores one scalar to {label(buffer)}, which is in VMEM, so TPU lowering fails; "
                f"{place}, or store an array through slices of length 1",
                once=buffer.key,
            )


def _is_scalar(event: Store) -> bool:
    buffer = event.ref.buffer
    if buffer.dims == () and not (buffer.window and buffer.window.block):
        return False  # It cannot be in VMEM at all, which is another rule's finding.
    if event.view.shape is not None:
        return event.view.shape == ()
    # The rank is unknown, but a store does not broadcast: the place has the shape of the value.
    value, picks = event.value.value, event.indexing.picks
    is_number = type(value) in (int, float) or (isinstance(value, Array) and value.shape == ())
    return is_number and bool(picks) and all(pick.kind == "int" for pick in picks)
