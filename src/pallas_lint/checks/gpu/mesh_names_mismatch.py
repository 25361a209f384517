"""A GPU mesh whose axes and names do not pair up."""

from __future__ import annotations

from typing import TYPE_CHECKING

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import counted
from pallas_lint.ir.launches import GPU_KERNEL
from pallas_lint.ir.ops import Build, Construct
from pallas_lint.ir.values import Arg, Args, Value, has_known_length
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.kinds import Certainty

if TYPE_CHECKING:
    from pallas_lint.syntax.editor import Editor

_RAISES = "so building the kernel raises"


def _is_number(value: Value) -> bool:
    if type(value) is not SymExpr:
        return type(value) is int
    return value.kind in ("int", "size") or any(atom.op == "//" for term in value.terms for atom in term)


class MeshNamesMismatch(Rule):
    code, name = "PAL420", "mesh-names-mismatch"
    stage = Stage.DECLARING

    def visit_Build(self, build: Build) -> None:
        if build.built.kind == GPU_KERNEL:
            self._check(build.built.args, build.constraints)

    def visit_Construct(self, op: Construct) -> None:
        if op.obj.kind == "plgpu.Mesh" and not op.obj.args.positional:
            self._check(op.obj.args, op.constraints)

    def _check(self, mesh: Args, constraints: Constraints) -> None:
        for field in ("grid", "cluster"):
            self._check_axes(field, mesh.arg(field), mesh.arg(f"{field}_names"), mesh.node, constraints)
        for one, other in (("num_threads", "thread_name"), ("thread_name", "num_threads")):
            given = mesh.arg(one)
            if given and (type(given.value) is str or _is_number(given.value)) and mesh.get(other) is None:
                self.report(
                    given.node, f"`{one}` is given without `{other}`, {_RAISES} ValueError; pass both or neither"
                )

    def _check_axes(
        self, field: str, sizes: Arg | None, names: Arg | None, call: cst.CSTNode, constraints: Constraints
    ) -> None:
        axes, labels = (constraints.expand(arg.value) if arg else () for arg in (sizes, names))
        if sizes and _is_number(axes):
            self.report(sizes.node, f"`{field}` is a number, {_RAISES} TypeError; write the tuple ({show(axes)},)")
            return
        place = names or sizes
        if place is None or not has_known_length(axes) or not (has_known_length(labels) or type(labels) is str):
            return
        if len(axes) == len(labels):
            return
        subject = f"`{field}` has {counted(len(axes), 'axis', 'axes')} but `{field}_names`"
        if type(labels) is not str:
            message = f"{subject} has {counted(len(labels), 'name')}, {_RAISES} ValueError; give each axis one name"
            self.report(place.node, message)
            return

        def fix(edit: Editor) -> None:
            if len(axes) == 1 and sizes:
                edit.replace_with_parentheses(place.node, f"({edit.bare(place.node)},)")
                edit.assume(place.node)
                edit.assume(sizes.node, kind=Certainty.CONTAINER)  # With two axes, "xy" names both.
                edit.only_for(place.node, call)

        self.report(
            place.node,
            f'{subject} is the string "{labels}", which counts as {counted(len(labels), "name")}, {_RAISES} '
            "ValueError; write a tuple, with a comma after a single name",
            fix=fix,
        )
