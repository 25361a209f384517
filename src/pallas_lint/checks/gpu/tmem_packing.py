"""`plgpu.TMEM` takes its packing from `packed` or from `layout`: never both, and one of them for narrow types."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.gpu.declarations import known_dtype
from pallas_lint.ir.ops import Construct
from pallas_lint.symbolic.symbols import SymExpr

if TYPE_CHECKING:
    from pallas_lint.syntax.editor import Editor


def _is_given(op: Construct, name: str) -> bool | None:
    value = op.constraints.resolve(op.obj.get(name))
    if type(value) is not SymExpr:
        return value is not None
    is_none = False if value.kind else op.constraints.is_none(value)
    return None if is_none is None else not is_none


class TmemPackedWithLayout(Rule):
    code, name = "PAL416", "tmem-packed-with-layout"

    def visit_Construct(self, op: Construct) -> None:
        packed = op.obj.arg("packed") if op.obj.kind == "plgpu.TMEM" else None
        if packed is None or not (_is_given(op, "packed") and _is_given(op, "layout")):
            return

        def fix(edit: Editor) -> None:
            if isinstance(op.node, cst.Call) and any(each.value is packed.node for each in op.node.args):
                edit.remove(packed.node)
                edit.harmless()
                layout = op.obj.arg("layout")
                if layout and any(each.value is layout.node for each in op.node.args):
                    edit.assume(layout.node)  # A call without a layout needs `packed`.
                else:
                    edit.unsafe()

        self.report(
            packed.node,
            "plgpu.TMEM gets both `packed` and `layout`, so it raises ValueError; "
            "remove `packed`, since the layout decides the packing",
            fix=fix,
        )


class TmemNarrowDtypeWithoutPacked(Rule):
    code, name = "PAL419", "tmem-narrow-dtype-without-packed"

    def visit_Construct(self, op: Construct) -> None:
        dtype = known_dtype(op.obj.get("dtype"), op.constraints) if op.obj.kind == "plgpu.TMEM" else None
        if dtype and dtype.bits < 32 and _is_given(op, "packed") is False and _is_given(op, "layout") is False:
            self.report(
                op.node,
                f"TMEM cells hold 32 bits and nothing says how {dtype} is to fill them, so plgpu.TMEM raises "
                "ValueError; add packed=True (for an MMA operand), packed=False (for an accumulator) or a layout",
            )
