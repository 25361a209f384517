"""The name of an output or scratch Ref is assigned, where a store was meant."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.ops import Load, Rebind
from pallas_lint.ir.traced import Array
from pallas_lint.symbolic.symbols import SymExpr
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.source import Source
from pallas_lint.syntax.walk import walk


def _mentions(node: cst.CSTNode, name: str) -> list[cst.Name]:
    return [part for part in walk(node) if type(part) is cst.Name and part.value == name]


def _is_stored_through(name: cst.Name, source: Source) -> bool:
    """Whether the name stands in `name[...] = value`."""
    item = source.parent(name)
    return isinstance(item, cst.Subscript) and getattr(source.parent(item), "target", None) is item


class RefReboundInsteadOfWritten(Rule):
    code, name = "PAL215", "ref-rebound-instead-of-written"
    spoils = Spoils.WRITES

    def visit_Rebind(self, op: Rebind) -> None:
        statement, name, buffer = op.node, op.name, op.ref.buffer
        may_be_output = buffer.role is Role.UNKNOWN and name.endswith("ref")
        if not (may_be_output or buffer.role in (Role.OUTPUT, Role.SCRATCH, Role.SCOPED)) or name.startswith("_"):
            return
        if isinstance(statement, cst.AugAssign):
            target, outcome = statement.target, "applies the operator to the Ref itself, which raises AttributeError"
        elif isinstance(statement, cst.Assign | cst.AnnAssign) and self._loses_a_store(op):
            targets = statement.targets if isinstance(statement, cst.Assign) else [statement.target]
            target = next(found for part in targets for found in _mentions(part, name))
            outcome = "only rebinds the Python name, so the Ref keeps what it held"
        else:
            return

        def store(edit: Editor) -> None:
            edit.unsafe()
            if not isinstance(statement, cst.AnnAssign):
                edit.suffix(target, "[...]")

        self.report(target, f"Assigning to `{name}` {outcome}; write to the Ref as `{name}[...]`", fix=store)

    def _loses_a_store(self, op: Rebind) -> bool:
        """Whether the new value was meant for the Ref, and is not just a variable that shares its name."""
        value, buffer, source = op.value.value, op.ref.buffer, self.context.source
        if type(value) is Array and type(value.op) is Load and value.op.ref.buffer is buffer:
            return False
        is_array = type(value) in (int, float) or (type(value) is Array and value.is_leaf)
        if not is_array and (buffer.doubts or type(value) not in (Array, SymExpr)):
            return False
        is_unwritten = not buffer.doubts and all(type(use) is Load for use in buffer.log)
        if is_array and is_unwritten and buffer.role is Role.OUTPUT and not buffer.aliased:
            return True
        later = self._later_uses(op)
        if later is None:
            return False
        if any(_is_stored_through(use, source) for use in later):
            return is_array
        unpacks = any(type(target.target) is not cst.Name for target in getattr(op.node, "targets", ()))
        return not later and (op.name.endswith("ref") or not unpacks)

    def _later_uses(self, op: Rebind) -> list[cst.Name] | None:
        """Where the function may read the new value; None if that cannot be told."""
        source, own = self.context.source, _mentions(op.node, op.name)
        first, around = source.span(op.node), source.parent(op.node)
        if first is None or op.frame is None or op.is_nonlocal:
            return None
        while around is not None and around is not op.frame.function.node:
            first = (isinstance(around, cst.For | cst.While) and source.span(around)) or first
            around = source.parent(around)
        return [
            use
            for use in _mentions(op.frame.function.node.body, op.name)
            if use not in own
            and type(source.parent(use)) is not cst.AssignTarget
            and (source.span(use) or first) >= first
        ]
