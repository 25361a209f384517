"""A DMA is described, or even awaited, and nothing starts it."""

from __future__ import annotations

import libcst as cst

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.copy_wording import named, written
from pallas_lint.checks.stages import Spoils
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.ir import ops
from pallas_lint.ir.copies import Copy, CopyMade, SignalWait
from pallas_lint.ir.kinds import Action
from pallas_lint.ir.traced import Ref
from pallas_lint.ir.values import Value
from pallas_lint.settings import TPU


class AsyncCopyNeverStarted(HazardRule):
    code, name = "PAL313", "async-copy-never-started"
    spoils = Spoils.WRITES
    backends, kinds = (TPU,), (HazardKind.HANG,)

    def visit_Discard(self, op: ops.Discard) -> None:
        copy = op.value
        if type(copy) is Copy and op.trace.backend == TPU and not copy.started and op.node is copy.call.node:
            self._unused(copy, None)

    def visit_CopyMade(self, op: CopyMade) -> None:
        copy = op.copy
        if not copy.on_tpu:
            return
        if copy.started or copy.awaited or copy.escaped or not op.trace.launch or _has_twin(copy):
            self.refute(op.node)
        elif op.trace.backend == TPU:
            self._unused(copy, op.node)

    def _unused(self, copy: Copy, on_all_paths: cst.CSTNode | None) -> None:
        self.report(
            copy.call.node,
            f"This only describes a copy and nothing starts it, so {named(copy.destination)} does not get the data; "
            "call `.start()` and then `.wait()` on it",
            on_all_paths=on_all_paths,
        )

    def tell(self, hazard: Hazard) -> None:
        if hazard.is_unmatched and type(wait := hazard.at.item) is SignalWait and wait.copy:
            self.say(
                hazard,
                f"No copy is ever started on {written(wait.signal)}, so this wait never returns; call `.start()` on "
                "the copy first",
            )


def _has_twin(copy: Copy) -> bool:
    """Whether another descriptor does start a copy between the same two buffers, so that this one is only spare."""

    def users(end: Value, action: Action) -> set[object]:
        log = end.buffer.log if type(end) is Ref else []
        return {op.node for op in log if type(op) is ops.Effect and op.action == action}

    return bool(users(copy.source.value, Action.READ) & users(copy.destination.value, Action.WRITE))
