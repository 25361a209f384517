"""`grid`, specs or scratch given beside a `grid_spec`."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Build
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Lib, Obj
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.kinds import Certainty


def _conflicts(name: str, given: Arg) -> bool:
    value = given.value
    if type(value) in (SymExpr, Lib):
        return False
    if name in ("in_specs", "out_specs"):
        return True
    if isinstance(value, (tuple, list, dict)):
        return any(part is not UNKNOWN_ITEMS for part in value)
    return bool(value)


class GridWithGridSpec(Rule):
    code, name = "PAL210", "grid-with-grid-spec"
    stage = Stage.DECLARING
    spoils = Spoils.WIRING

    def visit_Build(self, op: Build) -> None:
        launch = op.built
        if type(launch.grid_spec) is not Obj:
            return
        for name in ("grid", "in_specs", "out_specs", "scratch_shapes"):
            given = launch.args.keywords.get(name)
            if given is not None and _conflicts(name, given):
                self.report(
                    given.node,
                    f"`{name}` is given beside `grid_spec`, so pallas_call raises ValueError; pass it only to the "
                    "grid spec",
                    fix=functools.partial(_move, launch, launch.grid_spec, name),
                )


def _move(launch: Launch, spec: Obj, name: str, edit: Editor) -> None:
    """Only where the grid spec is built in the call and lacks the argument."""
    if not isinstance(launch.node, cst.Call) or not isinstance(spec.node, cst.Call) or spec.arg(name) is not None:
        return
    written = {arg.keyword.value: arg for arg in launch.node.args if arg.keyword}
    if name in written and "grid_spec" in written and written["grid_spec"].value is spec.node:
        edit.add_argument(spec.node, f"{name}={edit.text(written[name].value)}")
        edit.remove(written[name])
        edit.harmless()
        edit.assume_library(spec.node)
        if name == "grid":  # Beside a grid spec it may be None, but not in one.
            edit.assume(written[name].value, kind=Certainty.CONTAINER)
