"""A function inside a kernel reads a variable of the function around it, and then assigns to that name."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.ops import Shadowed
from pallas_lint.ir.traced import Ref
from pallas_lint.syntax.walk import walk


class LocalReadBeforeAssignment(Rule):
    code, name = "PAL274", "local-read-before-assignment"
    spoils = Spoils.WRITES

    def visit_Shadowed(self, op: Shadowed) -> None:
        function = op.frame.function.node if op.frame else None
        if not isinstance(function, cst.FunctionDef):
            return
        own = set(walk(op.statement))
        mentions: list[cst.CSTNode] = [
            node for node in walk(function) if type(node) is cst.Name and node.value == op.name
        ]
        if op.node not in mentions or not own.issuperset(mentions[: mentions.index(op.node)]):
            return  # Code that the interpreter does not follow may have bound it.
        advice = "use another name, and keep what must outlive the function in a Ref or in the loop's carry"
        self.report(
            op.node,
            f"`{function.name.value}` assigns to `{op.name}`, which makes it a local variable, so reading it here "
            f"raises UnboundLocalError; {'give the new value another name' if type(op.outer) is Ref else advice}",
            related=[(op.statement, "assigned here")],
        )
