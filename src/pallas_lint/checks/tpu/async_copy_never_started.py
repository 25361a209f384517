"""A DMA is described, or even awaited, and nothing starts it."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named, written
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.model import events
from pallas_lint.model.copies.events import Copy, CopyMade, SignalWait
from pallas_lint.model.copies.signals import has_counterpart, is_private, slot_of
from pallas_lint.model.traced import Ref
from pallas_lint.settings import TPU


class AsyncCopyNeverStarted(Rule):
    code, name = "PAL313", "async-copy-never-started"
    stage = Stage.ACCESSING
    spoils = Spoils.WRITES

    def visit_Discard(self, event: events.Discard) -> None:
        copy = event.value
        if type(copy) is Copy and event.trace.backend == TPU and not copy.started and event.node is copy.call.node:
            self._unused(copy, None)

    def visit_CopyMade(self, event: CopyMade) -> None:
        copy = event.copy
        if not copy.on_tpu:
            return
        if copy.started or copy.awaited or copy.escaped or not event.trace.launch or _has_twin(copy):
            self.refute(event.node)
        elif event.trace.backend == TPU:
            self._unused(copy, event.node)

    def _unused(self, copy: Copy, unless: object) -> None:
        self.report(
            copy.call.node,
            f"This only describes a copy and nothing starts it, so {named(copy.destination)} does not get the data; "
            "call `.start()` and then `.wait()` on it",
            unless=unless,
        )

    def visit_SignalWait(self, wait: SignalWait) -> None:
        if wait.copy is None or wait.trace.backend != TPU:
            return
        signal, key = wait.signal, (wait.node, named(wait.signal), slot_of(wait.signal.value))
        if not is_private(signal.value) or has_counterpart(wait, signal.value):
            self.refute(key)
        else:
            self.report(
                wait.node,
                f"No copy is ever started on {written(signal)}, so this wait never returns; call `.start()` on the "
                "copy first",
                once=signal.value.buffer,
                unless=key,
            )


def _has_twin(copy: Copy) -> bool:
    """Whether another descriptor does start a copy between the same two buffers, so that this one is only spare."""

    def users(end: object, action: str) -> set[object]:
        log = end.buffer.log if type(end) is Ref else []
        return {event.node for event in log if type(event) is events.Effect and event.action == action}

    return bool(users(copy.source.value, "read") & users(copy.destination.value, "write"))
