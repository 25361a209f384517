"""A Ref gets more indices than it has dimensions."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.checks.wording import counted
from pallas_lint.ir.kinds import BlockKind
from pallas_lint.ir.ops import RefIndex
from pallas_lint.symbolic.algebra import show


class TooManyIndices(Rule):
    code, name = "PAL242", "too-many-indices"
    stage = Stage.TYPING
    spoils = Spoils.WRITES

    def visit_RefIndex(self, op: RefIndex) -> None:
        ref, window = op.ref, op.ref.buffer.window
        if ref.shape is None or op.given <= len(ref.shape) or not (ref.is_leaf and ref.buffer.is_leaf and op.in_kernel):
            return
        advice = "give it at most one for each dimension"
        if window and not ref.steps and any(dim.kind is BlockKind.SQUEEZED for dim in window.block or ()):
            advice = "a `None` in the block shape drops that dimension, so leave its index out"
        shape = show(op.constraints.resolve(ref.shape))
        self.report(
            op.node,
            f"{'This view of ' * bool(ref.steps)}`{ref.name}` has "
            f"{counted(len(ref.shape), 'dimension') if '?' in shape else f'shape {shape}'} but gets "
            f"{counted(op.given, 'index', 'indices')}, so tracing raises an error; {advice}",
            dedupe_key=ref.buffer.key,
        )
