"""A loaded array is indexed or updated in part, which on Triton only a Ref can be."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.operations.indices import ref_behind
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import Load, ValueIndex, ValueUpdate
from pallas_lint.ir.traced import DimIndex
from pallas_lint.settings import TRITON
from pallas_lint.syntax.editor import Editor


class ValueIndexedOnTriton(LoweringRule):
    code = "PAL502"
    name = "value-indexed-on-triton"
    stage = Stage.LOWERING
    backend = TRITON

    def visit_ValueUpdate(self, op: ValueUpdate) -> None:
        self.check_update(op)

    def visit_ValueIndex(self, op: ValueIndex) -> None:
        cut, failure = self.failing_cut(op)
        if cut and failure:
            condition = ", unless that keeps every element" if cut.spared_as & failure.spares else ""
            advice = f"load the part that you need from {ref_behind(op.array)}"
            self.refuse(op, cut.phrase + condition, failure, advice, functools.partial(_index_the_ref, op))


def _index_the_ref(op: ValueIndex, edit: Editor) -> None:
    """`x_ref[...][:64]` becomes `x_ref[:64]`."""
    node, load = op.node, op.array.op
    if not (isinstance(node, cst.Subscript) and isinstance(node.value, cst.Subscript) and isinstance(load, Load)):
        return
    is_whole = all(pick.written is None or pick.written.value == slice(None) for pick in load.indexing.picks)
    if load.node is node.value and is_whole and all(map(_means_the_same_on_a_ref, op.indexing.picks)):
        edit.replace(node.value, edit.text(node.value.value))
        edit.assume_traced(node.value.value)
        # Another caller's index may be negative or an array, or take only a part in the first place.
        for part in (element.slice for element in (*node.value.slice, *node.slice)):
            if isinstance(part, cst.Index):
                edit.assume(part.value)
            elif isinstance(part, cst.Slice) and part.step:
                edit.assume(part.step)


def _means_the_same_on_a_ref(pick: DimIndex) -> bool:
    if pick.written is None:
        return True
    if pick.kind is IndexKind.INT:
        return type(pick.written.value) is int and pick.written.value >= 0
    return pick.kind is IndexKind.SLICE and pick.step == 1
