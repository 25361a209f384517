"""An item of an array, not of a Ref, is assigned."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.declared_refs import assume_one_ref
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.ops import ItemAssignment, Load
from pallas_lint.ir.traced import Array, At
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import quote


class ItemAssignmentOnArray(Rule):
    code, name = "PAL231", "item-assignment-on-array"
    stage = Stage.TYPING
    spoils = Spoils.WRITES

    def visit_ItemAssignment(self, op: ItemAssignment) -> None:
        node, array = op.node, op.target.target if type(op.target) is At else op.target
        if type(array) is not Array or not op.in_kernel or not isinstance(node, cst.Subscript):
            return
        if array.source is not None:  # An argument of a jitted function may be a Ref.
            return
        owner, load = node.value, array.op if type(array.op) is Load else None
        chained = owner if load and load.node is owner and isinstance(owner, cst.Subscript) else None
        if load and chained:
            advice = f"take a view with `.at`, as in `{load.ref.name}.at[i][j] = value`, or use one index"
        elif load:
            advice = f"write to the Ref itself, as in `{load.ref.name}[index] = value`"
        else:
            advice = "rebind the whole array (`x += value`, `x = jnp.where(...)`), or keep it in a scratch Ref"

        def take_a_view(edit: Editor) -> None:
            if not (load and chained):
                return
            edit.suffix(chained.value, ".at")
            if len(chained.slice) > 1 or isinstance(chained.slice[0].slice, cst.Slice):
                edit.assume_traced(chained.value)
            else:  # The same words store to one Ref of a tuple.
                assume_one_ref(edit, chained.value, load.ref, op)

        subject = owner.value if type(op.target) is At and isinstance(owner, cst.Attribute) else owner
        self.report(
            node,
            f"{quote(subject, 'The target')} is {'an array loaded from a Ref' if load else 'an array, not a Ref'}, "
            f"and arrays are immutable, so assigning into it raises TypeError; {advice}",
            fix=take_a_view,
        )
