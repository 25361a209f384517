"""A Ref stands where its contents are needed."""

from __future__ import annotations

import libcst as cst

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.kinds import Space
from pallas_lint.ir.launches import PALLAS_CALL
from pallas_lint.ir.ops import UsedAsArray
from pallas_lint.ir.traced import Buffer, Ref
from pallas_lint.settings import TRITON
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import last_name, quote

_OPERATIONS = (
    cst.BinaryOperation, cst.UnaryOperation, cst.Comparison, cst.ComparisonTarget, cst.AugAssign, cst.Attribute,
)  # fmt: skip


def _is_readable(buffer: Buffer, backend: str | None) -> bool:
    """Whether `ref[...]` surely works: it is in fast memory, or in the default memory of a block."""
    if buffer.space is not None:
        return buffer.space in (Space.VMEM, Space.SMEM) or (buffer.space is Space.GMEM and backend == TRITON)
    launch, window = buffer.launch, buffer.window
    if launch is None or window is None or not (launch.kind == PALLAS_CALL or launch.is_pipeline):
        return False
    return window.whole if window.spec is None else window.spec.get("memory_space") is None


def _is_read_in_place(node: cst.CSTNode, edit: Editor) -> bool:
    """Whether its value is needed where it is written, and not kept in a list or passed to a helper for later."""
    user = edit.source.parent(node)
    while isinstance(user, cst.Element | cst.Tuple | cst.List | cst.Arg):
        node, user = user, edit.source.parent(user)
    if isinstance(user, cst.Call):
        return edit.library(user.func).partition(".")[0] not in ("", "functools") or last_name(user) == "set"
    if isinstance(user, cst.Assign):
        return not isinstance(node, cst.Tuple | cst.List) and all(type(t.target) is cst.Subscript for t in user.targets)
    return isinstance(user, _OPERATIONS)


class RefUsedAsValue(Rule):
    code, name = "PAL214", "ref-used-as-value"
    stage = Stage.TYPING
    spoils = Spoils.WRITES

    def visit_UsedAsArray(self, op: UsedAsArray) -> None:
        ref, by, node = op.value, op.by, op.node
        if type(ref) is not Ref or not op.in_kernel:
            return
        if by.startswith(".") and isinstance(node, cst.Attribute):
            node, outcome = node.value, f"which has no method `{by[1:]}`"
        elif by == "store":
            outcome = "and JAX refuses to store one Ref in another"
        else:
            outcome = f"and {'this operator' if by == 'operator' else f'`{by}`'} fails on one"
        is_spelt_out = isinstance(node, cst.Name | cst.Attribute | cst.Subscript)
        shown = quote(node, f"`{ref.name}`") if is_spelt_out else f"`{ref.name}`"
        if ref.buffer.space is Space.HBM:
            advice = "it is in HBM, so copy it to VMEM and read the copy with `[...]`"
        else:
            advice = f"read it first, as `{shown[1:-1]}[...]`"

        def read(edit: Editor) -> None:
            parent = edit.source.parent(node)
            if not is_spelt_out or (isinstance(parent, cst.AugAssign) and parent.target is node):
                return
            if ref.buffer.space in (Space.HBM, Space.SEMAPHORE, Space.BARRIER, Space.TMEM):
                return
            if not _is_readable(ref.buffer, op.trace.backend) or not _is_read_in_place(node, edit):
                edit.unsafe()
            edit.assume_traced(node)
            edit.suffix(node, "[...]")

        self.report(node, f"{shown} is a Ref, not an array, {outcome}; {advice}", fix=read)
