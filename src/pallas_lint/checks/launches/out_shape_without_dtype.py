"""An `out_shape` that is a bare shape."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.launches import CORE_MAP, holds_a_bare_size
from pallas_lint.ir.ops import Build
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import code, last_name


class OutShapeWithoutDtype(Rule):
    code, name = "PAL236", "out-shape-without-dtype"
    stage = Stage.DECLARING
    spoils = Spoils.WIRING

    def visit_Build(self, op: Build) -> None:
        launch = op.built
        given = None if launch.is_pipeline or launch.kind == CORE_MAP else launch.arg("out_shape")
        if given is None or not holds_a_bare_size(given.value):
            return
        node, value = given.passed().node, given.value

        def fix(edit: Editor) -> None:
            if isinstance(node, cst.Tuple) and type(value) is tuple and len(node.elements) == 2 == len(value):
                shape, dtype = (element.value for element in node.elements)
                if type(value[1]) is DType or (type(value[1]) is SymExpr and last_name(dtype) == "dtype"):
                    struct = edit.name("jax.ShapeDtypeStruct")
                    edit.replace_with_parentheses(node, f"{struct}({edit.bare(shape)}, {edit.bare(dtype)})")
                    edit.harmless()
                    edit.only_for(node, launch.node)
                    if last_name(dtype) != "dtype":
                        edit.assume(dtype)

        self.report(
            node,
            f"`{code(node)[:60]}` holds plain sizes where JAX needs a shape with a dtype, so the call raises "
            "ValueError; write `jax.ShapeDtypeStruct(shape, dtype)`",
            fix=fix,
        )
