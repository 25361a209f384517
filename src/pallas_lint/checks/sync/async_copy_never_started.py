"""A DMA is described, or even awaited, and nothing starts it."""

from __future__ import annotations

from pallas_lint.analyses.sync.signals import has_counterpart, is_private, is_steered, slot_of
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named, written
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir import ops
from pallas_lint.ir.copies import Copy, CopyMade, SignalWait
from pallas_lint.ir.kinds import Action
from pallas_lint.ir.traced import Ref
from pallas_lint.settings import TPU


class AsyncCopyNeverStarted(Rule):
    code, name = "PAL313", "async-copy-never-started"
    stage = Stage.ACCESSING
    spoils = Spoils.WRITES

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

    def _unused(self, copy: Copy, on_all_paths: object) -> None:
        self.report(
            copy.call.node,
            f"This only describes a copy and nothing starts it, so {named(copy.destination)} does not get the data; "
            "call `.start()` and then `.wait()` on it",
            on_all_paths=on_all_paths,
        )

    def visit_SignalWait(self, wait: SignalWait) -> None:
        if wait.copy is None or wait.trace.backend != TPU:
            return
        signal, key = wait.signal, (wait.node, named(wait.signal), slot_of(wait.signal.value))
        if not is_private(signal.value) or has_counterpart(wait, signal.value) or is_steered(wait):
            self.refute(key)
        else:
            self.report(
                wait.node,
                f"No copy is ever started on {written(signal)}, so this wait never returns; call `.start()` on the "
                "copy first",
                dedupe_key=signal.value.buffer,
                on_all_paths=key,
            )


def _has_twin(copy: Copy) -> bool:
    """Whether another descriptor does start a copy between the same two buffers, so that this one is only spare."""

    def users(end: object, action: Action) -> set[object]:
        log = end.buffer.log if type(end) is Ref else []
        return {op.node for op in log if type(op) is ops.Effect and op.action == action}

    return bool(users(copy.source.value, Action.READ) & users(copy.destination.value, Action.WRITE))
