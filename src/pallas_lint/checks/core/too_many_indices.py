"""A Ref gets more indices than it has dimensions."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.checks.wording import counted
from pallas_lint.model.events import RefIndex
from pallas_lint.model.symbolic.algebra import show


class TooManyIndices(Rule):
    code, name = "PAL242", "too-many-indices"
    stage = Stage.TYPING
    spoils = Spoils.WRITES

    def visit_RefIndex(self, event: RefIndex) -> None:
        ref, window = event.ref, event.ref.buffer.window
        if ref.shape is None or event.given <= len(ref.shape) or not (ref.sure and ref.buffer.sure and event.in_kernel):
            return
        advice = "give it at most one for each dimension"
        if window and not ref.steps and any(dim.kind == "squeezed" for dim in window.block or ()):
            advice = "a `None` in the block shape drops that dimension, so leave its index out"
        shape = show(event.facts.resolve(ref.shape))
        self.report(
            event.node,
            f"{'This view of ' * bool(ref.steps)}`{ref.name}` has "
            f"{counted(len(ref.shape), 'dimension') if '?' in shape else f'shape {shape}'} but gets "
            f"{counted(event.given, 'index', 'indices')}, so tracing raises an error; {advice}",
            once=ref.buffer.key,
        )
