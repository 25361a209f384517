"""Bodies that return what they should have written to a Ref."""

from __future__ import annotations

import libcst as cst

from pallas_lint.ir.kinds import Role
from pallas_lint.ir.ops import Load, Return
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import Value
from pallas_lint.syntax.editor import Editor


def is_something(value: Value) -> bool:
    """Whether the value is surely not None."""
    if type(value) is Array:
        return value.is_leaf or value.source is None
    return value.is_leaf if type(value) is Ref else type(value) in (int, float, bool, str, tuple, list, dict)


def only_output(op: Return) -> str | None:
    """The name of the launch's or pipeline's one output Ref, if it has that name where the body returns."""
    owner = op.owner
    outputs = owner.with_role(Role.OUTPUT) if owner and owner.counts.get(Role.OUTPUT) == 1 else []
    return outputs[0].name if len(outputs) == 1 and outputs[0] in op.in_sight else None


def is_output_itself(op: Return) -> bool:
    """Whether the body returns an output Ref, or what it has just read from one."""
    value = op.value.value
    if type(value) is Array and type(value.op) is Load and value.node is op.value.node:
        value = value.op.ref
    return type(value) is Ref and value.buffer.role is Role.OUTPUT


def write_instead(op: Return, edit: Editor) -> None:
    """The unsafe fix: store the returned array in the only output. An output that is returned needs no store."""
    edit.unsafe()
    node, body, output = op.node, op.function.node.body, only_output(op)
    is_storable = output is not None and type(op.value.value) is Array
    if not isinstance(node, cst.Return):
        if is_storable and node is body:
            edit.replace(node, f"{output}.set({edit.bare(node)})")
        return
    is_last = isinstance(body, cst.BaseSuite) and body.body[-1] in (node, edit.source.parent(node))
    if is_output_itself(op) and not isinstance(node.value, cst.Call):
        if is_last:
            edit.remove(node)
        else:
            edit.replace(node, "return")
    elif is_storable and node.value:
        edit.replace(node, f"{output}[...] = {edit.text(node.value)}")
        if not is_last:
            edit.insert_after(node, "return")
