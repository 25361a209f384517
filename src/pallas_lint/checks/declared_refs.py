"""Premises about the place where a Ref is declared: a launch's outputs and scratch, or a call of `run_scoped`."""

from __future__ import annotations

from typing import NamedTuple

import libcst as cst

from pallas_lint.ir.kinds import Role
from pallas_lint.ir.ops import Op
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.syntax.editor import Editor

_KEYWORDS = {Role.OUTPUT: "out_shape", Role.SCRATCH: "scratch_shapes"}


class RefDeclaration(NamedTuple):
    """The call that makes a buffer, its arguments that give the type, and the one that names the function to run."""

    call: cst.CSTNode
    types: list[cst.CSTNode]
    body: cst.CSTNode


def declaration_of(buffer: Buffer, op: Op) -> RefDeclaration | None:
    launch = buffer.launch
    if launch and buffer.role in _KEYWORDS and (given := launch.arg(_KEYWORDS[buffer.role])):
        return RefDeclaration(launch.node, [given.node], launch.kernel.node)
    region = next((region for region in op.regions if buffer in region.buffers), None)
    if region and region.name == "pl.run_scoped" and isinstance(region.node, cst.Call) and region.node.args:
        body, *types = (arg.value for arg in region.node.args)
        return RefDeclaration(region.node, list(types), body)
    return None


def assume_one_ref(edit: Editor, node: cst.CSTNode, ref: Ref, op: Op) -> None:
    """The expression is never a tuple of Refs, as a kernel's parameter is in a launch that declares a tuple."""
    declared, name = declaration_of(ref.buffer, op), ref.buffer.parameter
    functions = (frame.function.node for frame in op.frames)
    owner = next((each for each in functions if any(p.name is name for p in each.params.params)), None)
    if declared is None or owner is None or not isinstance(node, cst.Name) or node.value != ref.name:
        return edit.unsafe()
    edit.assume_traced(node)
    edit.assume(*declared.types)
    edit.only_for(owner, declared.call)
