"""A DMA is started, and nothing waits for it."""

from __future__ import annotations

from pallas_lint.analyses.sync.replay import hazards
from pallas_lint.analyses.sync.signals import has_counterpart, is_private, is_steered, slot_of
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named, written
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.ir.copies import CopyStart
from pallas_lint.settings import TPU


class AsyncCopyNeverAwaited(Rule):
    code, name = "PAL312", "async-copy-never-awaited"
    stage = Stage.ACCESSING
    spoils = Spoils.WRITES

    def visit_CopyStart(self, start: CopyStart) -> None:
        copy = start.copy
        if not copy.on_tpu or start.trace.backend != TPU:
            return
        for position, signal in enumerate(copy.signals):
            key = start.node, position, named(signal), slot_of(signal.value)
            if not is_private(signal.value) or is_steered(start):
                self.refute(key)
            elif not has_counterpart(start, signal.value):
                method = "wait" if copy.kind == "local" else ("wait_send", "wait_recv")[position > 0]
                self.report(
                    start.node,
                    f"Nothing waits on {written(signal)}, so the copy into {named(copy.destination)} may still be "
                    f"running when its data is used or the kernel ends; call `.{method}()` on the copy before that",
                    dedupe_key=signal.value.buffer,
                    on_all_paths=key,
                )
            elif copy.kind == "local" and hazards(start, "unfinished"):
                self.report(
                    start.node,
                    f"No wait on {written(signal)} follows the last copy into {named(copy.destination)} that starts "
                    "here, so it may still be running when the kernel ends; wait for it too, or do not start it",
                    dedupe_key=signal.value.buffer,
                )
            else:
                self.refute(key)
