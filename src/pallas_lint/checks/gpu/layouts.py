"""Register layouts that cannot be made. JAX only builds a layout when something uses it."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import libcst as cst

from pallas_lint.analyses.register_layouts import layout_name, layouts_in, may_use_a_layout
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Call
from pallas_lint.ir.values import UNKNOWN_ITEMS, Obj
from pallas_lint.syntax.walk import last_name

if TYPE_CHECKING:
    from pallas_lint.syntax.editor import Editor

_FIXED = "WGMMA WGMMA_8BIT WGMMA_UPCAST_2X WGMMA_UPCAST_4X WGMMA_TRANSPOSED TCGEN05 TCGEN05_TRANSPOSED".split()
_NEEDS = {"WG_STRIDED": "shape, vec_size", "TCGEN05_M64_COLLECTIVE": "columns"}


def _drop_the_call(call: cst.CSTNode, name: str, edit: Editor) -> None:
    if isinstance(call, cst.Call) and isinstance(call.func, cst.Attribute) and last_name(call.func) == name:
        edit.replace(call, edit.text(call.func))
        edit.harmless()
        edit.assume_library(call)


class LayoutRule(Rule):
    def wants(self, function: str) -> bool:
        return may_use_a_layout(function)


class LayoutTakesNoArguments(LayoutRule):
    code, name = "PAL417", "layout-takes-no-arguments"

    def visit_Call(self, call: Call) -> None:
        for arg in layouts_in(call):
            layout, name = arg.value, layout_name(arg.value)
            given = type(layout) is Obj and any(each.value is not UNKNOWN_ITEMS for each in layout.args)
            if name in _FIXED and type(layout) is Obj and given:
                self.report(
                    layout.node,
                    f"Layout.{name} takes no arguments, so using this layout raises ValueError; "
                    f"write Layout.{name} without the call",
                    related=[(call.node, "used here")],
                    fix=functools.partial(_drop_the_call, layout.node, name),
                )
            elif name in _NEEDS and not given and (type(layout) is not Obj or layout.args.has_known_length):
                self.report(
                    arg.origin().node,
                    f"Layout.{name} needs arguments, so using it bare raises TypeError; "
                    f"write Layout.{name}({_NEEDS[name]})",
                )


class ReduceOfUntiledLayout(LayoutRule):
    code, name = "PAL418", "reduce-of-untiled-layout"
    stage = Stage.LOWERING

    def visit_Call(self, call: Call) -> None:
        for arg in layouts_in(call):
            base, _, method = layout_name(arg.value).partition(".")
            if base in ("WG_STRIDED", "WG_SPLAT") and method == "reduce" and type(arg.value) is Obj:
                self.report(
                    arg.value.node,
                    f"Layout.{base} is not tiled, so using its `.reduce(...)` raises ValueError; reduce a tiled "
                    f"layout such as Layout.WGMMA, or write out Layout.{base} for the smaller shape",
                    related=[(call.node, "used here")],
                )
