"""A view of a Ref, or of an array's bits, that the backend cannot lower."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.copies import CopyStart
from pallas_lint.ir.dtypes import is_wide
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import Call, Load, Store
from pallas_lint.ir.traced import Array, Indexing, Ref
from pallas_lint.settings import TRITON


def _is_strided(step: Indexing) -> bool:
    return any(pick.kind is not IndexKind.INT and type(pick.step) is int and pick.step > 1 for pick in step.picks)


class ViewNotLowered(Rule):
    code, name = "PAL259", "view-not-lowered"
    stage = Stage.LOWERING
    calls = ("lax.bitcast_convert_type", "jnp.view")

    def _check(self, node: cst.CSTNode, ref: Ref, takes_strides: bool) -> None:
        """A load or a store `takes_strides` in the last index that selects anything."""
        steps = [step for step in ref.steps if isinstance(step, str) or any(pick.written for pick in step.picks)]
        dims = ref.buffer.dims
        for step in steps:
            if isinstance(step, Indexing) and _is_strided(step) and not (takes_strides and step is steps[-1]):
                advice = "put the stride in the index of a load or a store"
                self.report(node, f"A TPU has no strided view of a Ref, so lowering `{ref.name}` fails; {advice}")
            elif step == "reshape" and type(dims) is tuple and len(dims) == 1:
                advice = "reshape the array before the launch, or the value after loading it"
                self.report(node, f"A TPU cannot reshape `{ref.name}`, which has one axis, so lowering fails; {advice}")
            dims = None if isinstance(step, str) else step.dims

    def visit_Load(self, op: Load | Store) -> None:
        if op.trace.tensorcore and len(op.view.steps) > 1 and (type(op) is not Load or op.is_lowered(op.result)):
            self._check(op.node, op.view, takes_strides=True)

    visit_Store = visit_Load

    def visit_CopyStart(self, op: CopyStart) -> None:
        for end in (op.copy.source, op.copy.destination) if op.trace.tensorcore else ():
            if type(end.value) is Ref:
                self._check(end.node, end.value, takes_strides=False)

    def visit_Call(self, call: Call) -> None:
        result = call.result
        if type(result) is not Array or not result.parents or not call.is_lowered(result):
            return
        old, new = result.parents[0].known_dtype, result.known_dtype
        is_limited = call.trace.tensorcore or call.trace.backend == TRITON
        if is_limited and old and new and old.bits != new.bits and not is_wide(old) and not is_wide(new):
            advice = "use `pltpu.bitcast`, which packs rows" if call.trace.tensorcore else "use shifts and masks"
            self.report(call.node, f"{old} and {new} differ in width, so lowering this bitcast fails; {advice}")
