"""A stored value's dtype is not the Ref's."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.shapes.base import shows_all_ties
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.values.scalar_stored_to_block import stores_scalar_to_block
from pallas_lint.data.limits import WEAK_VALUE_OF_OTHER_KIND
from pallas_lint.ir.dtypes import SCALAR_TYPES, DType
from pallas_lint.ir.ops import Store
from pallas_lint.ir.shapes import is_named
from pallas_lint.ir.traced import Array
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code, walk


def _is_converted(dtype: DType, weak: bool, wanted: DType) -> bool:
    """Whether a store converts the value by itself. A 64-bit type may stand for a 32-bit one, by a JAX setting."""
    if dtype.is_integer and wanted.is_integer:
        return True
    return dtype.kind == wanted.kind and (weak or max(dtype.bits, wanted.bits) > 32)


class StoredDtypeMismatch(Rule):
    code, name = "PAL221", "stored-dtype-mismatch"
    stage = Stage.TYPING

    def visit_Store(self, op: Store) -> None:
        node, value, wanted = op.node, op.value.value, op.constraints.resolve(op.view.dtype)
        is_array = type(value) is Array
        dtype = op.constraints.resolve(value.dtype) if type(value) is Array else SCALAR_TYPES.get(type(value))
        weak = type(value) is not Array or value.weak
        is_untied = type(wanted) is SymExpr and wanted != dtype and is_named(wanted) and is_named(dtype)
        if self.strict and is_untied and not weak and not op.via and shows_all_ties(op):
            names = [str(each) if type(each) is DType else show(each) for each in (wanted, dtype)]
            reason = f"`{op.ref.name}` holds {names[0]}, and nothing ties that to the stored value's {names[1]}"
            self.report(
                node, f"{reason}, so JAX raises ValueError if they differ; convert it with `.astype`", dedupe_key=reason
            )
        if type(dtype) is not DType or type(wanted) is not DType or dtype == wanted:
            return
        if weak and not WEAK_VALUE_OF_OTHER_KIND.include(self.jax.number):
            return
        if _is_converted(dtype, weak, wanted) or stores_scalar_to_block(op) or (op.via and "addupdate" in op.via.name):
            return
        owner = node.value if isinstance(node, cst.Subscript) else None
        is_plain = owner is not None and not any(type(part) is cst.Call for part in walk(owner))
        ref = code(owner) if owner and is_plain else op.ref.name

        def convert(edit: Editor) -> None:
            edit.unsafe()
            stored = op.value.node
            statement = edit.source.parent(stored)
            targets = [target.target for target in statement.targets] if isinstance(statement, cst.Assign) else []
            if is_array and is_plain and targets == [node]:
                edit.replace_with_parentheses(stored, f"{edit.operand(stored)}.astype({ref}.dtype)")

        if op.augmented:
            what, advice = f"the operator promotes it to {dtype}", f"convert the right side with `.astype({ref}.dtype)`"
        elif is_array:
            what, advice = f"the stored value is {dtype}", f"convert it with `.astype({ref}.dtype)`"
        else:
            what, advice = (
                f"`{value!r}` is a Python {type(value).__name__}",
                f"write `jnp.asarray({value!r}, {ref}.dtype)`",
            )
        self.report(node, f"`{ref}` holds {wanted} but {what}, so JAX raises ValueError; {advice}", fix=convert)
