"""A grid size that is a float."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.ops import Build
from pallas_lint.ir.traced import Array, is_float
from pallas_lint.ir.values import Arg
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code, last_name


class FloatGrid(Rule):
    code, name = "PAL211", "float-grid"
    stage = Stage.DECLARING

    def visit_Build(self, op: Build) -> None:
        for place, size in enumerate(op.built.grid_items):
            if type(size.value) is not Array and is_float(size.value):
                written, helper = size.origin(), op.built.grid_sources.get(place)
                if helper and last_name(written.node) not in ("ceil", "floor"):
                    written = Arg(size.value, helper)
                self.report(
                    written.node,
                    f"The grid size `{code(written.node)}` is a float, even when it is whole, so JAX raises an error; "
                    "write `pl.cdiv(size, block)`",
                    fix=lambda edit, size=size: _round_up(edit, size, op.built.node),  # type: ignore[misc]
                )


def _round_up(edit: Editor, size: Arg, launch: cst.CSTNode) -> None:
    written = size.origin().node
    rounds = isinstance(written, cst.Call) and last_name(written) == "ceil" and len(written.args) == 1
    quotient = written.args[0].value if isinstance(written, cst.Call) and rounds else written
    if not (isinstance(quotient, cst.BinaryOperation) and isinstance(quotient.operator, cst.Divide)):
        return
    if isinstance(quotient.left, cst.Float) or isinstance(quotient.right, cst.Float):
        return
    edit.replace(written, f"{edit.name('pl.cdiv')}({edit.bare(quotient.left)}, {edit.bare(quotient.right)})")
    edit.harmless()
    edit.only_for(written, launch)
    if rounds:
        edit.assume_library(written)
    elif type(size.value) is float and size.value.is_integer():
        edit.assume(quotient)
    else:
        edit.unsafe()  # Rounding up is a guess.
