"""Loads and stores that a SparseCore does not have."""

from __future__ import annotations

from itertools import dropwhile

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.data.devices import devices_of
from pallas_lint.ir.kinds import Core, IndexKind, Space
from pallas_lint.ir.ops import Load, Store
from pallas_lint.settings import TPU
from pallas_lint.symbolic.algebra import show


def _integer_follows_slice(op: Load | Store) -> bool:
    picks = dropwhile(lambda pick: pick.size is None or not op.constraints.less(1, pick.size), op.indexing.picks)
    return op.indexing.aligned and any(pick.kind is IndexKind.INT for pick in picks)


def _problem(op: Load | Store) -> tuple[str, str] | None:
    """What cannot be done, and what to write instead."""
    space, shape, is_load = op.ref.buffer.space, op.view.shape, type(op) is Load
    if space is Space.VMEM_SHARED:
        return "index shared VMEM", "copy between it and the subcore's own VMEM with `pltpu.sync_copy`"
    if space is Space.SMEM and shape:
        return "move more than one scalar of SMEM", "give an integer for each dimension, or keep it in VMEM"
    if space is Space.VMEM and shape == () and is_load:
        return "read a scalar from VMEM", "load a vector and index that, as in `ref[pl.ds(i, lanes)][0]`"
    if space is Space.VMEM and shape == ():
        return "write a scalar to VMEM", "store a whole vector, use `plsc.store_scatter`, or keep it in SMEM"
    function = "load_gather" if is_load else "store_scatter"
    if space is Space.VMEM and any(type(pick.step) is int and pick.step > 1 for pick in op.indexing.picks):
        return "take a slice with a stride", f"give the positions to `plsc.{function}`"
    if space is Space.VMEM and _integer_follows_slice(op):
        return "take an integer index after a slice", f"reach a column with `plsc.{function}`, or transpose the buffer"
    return None


class SparsecoreAccessUnsupported(Rule):
    code, name = "PAL701", "sparsecore-access-unsupported"
    stage = Stage.LOWERING

    def visit_Load(self, op: Load | Store) -> None:
        if op.trace.sparsecore and (problem := _problem(op)) and is_lowered_access(op):
            self.report(
                op.node,
                f"A SparseCore cannot {problem[0]}, as this does with {label(op.ref.buffer)}, so lowering fails; "
                f"{problem[1]}",
                dedupe_key=(op.ref.buffer.key, problem[0]),
            )

    visit_Store = visit_Load


class SparsecoreVectorShape(Rule):
    code, name = "PAL702", "sparsecore-vector-shape"
    stage = Stage.LOWERING

    def visit_Load(self, op: Load | Store) -> None:
        launch, dtype = op.trace.launch, op.view.known_dtype
        if op.trace.core is not Core.VECTOR or launch is None or op.ref.buffer.space is not Space.VMEM:
            return
        passes, shape = launch.param("needs_layout_passes"), op.constraints.resolve(op.view.shape)
        if passes is None or passes.value is not False or not shape or (dtype and not 8 <= dtype.bits <= 32):
            return
        chips = [each.sparsecores for each in devices_of(TPU, self.context.settings.device) if each.sparsecores]
        registers = [
            register
            for lanes in sorted({chip.lanes for chip in chips})
            for packing in ((32 // dtype.bits,) if dtype else (1, 2, 4))
            for register in ([(lanes,)] if packing == 1 else [(lanes * packing,), (packing, lanes)])
        ]
        if registers and all(op.constraints.differ(shape, each) for each in registers) and is_lowered_access(op):
            allowed = " or ".join(map(show, registers)) if dtype else "one register"
            self.report(
                op.node,
                f"Without layout passes a subcore moves exactly {allowed} of {dtype or 'elements'} at a time, and "
                f"this is {show(shape)}, so lowering fails; step through {label(op.ref.buffer)} by "
                "`plsc.get_sparse_core_info().num_lanes`, or drop `needs_layout_passes=False`",
                dedupe_key=(op.ref.buffer.key, shape),
            )

    visit_Store = visit_Load
