"""A custom `BufferedRef` starts copies that it never awaits, or awaits copies that it never starts."""

from __future__ import annotations

from pallas_lint.analyses.sync.hooks import STARTING, WAITING, hook_around, may_call
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.copies import CopyStart, SignalWait


class PipelineHookUnpaired(Rule):
    code, name = "PAL383", "pipeline-hook-unpaired"
    stage = Stage.ACCESSING

    def visit_CopyStart(self, op: CopyStart) -> None:
        hook = hook_around(op) if op.copy.signals else None
        if hook and hook.function.name.startswith("copy") and not may_call(hook, WAITING):
            self.report(
                op.node,
                f"`{hook.cls.name}.{hook.partner.name}` waits for nothing, so this copy may still be running when the "
                f"pipeline uses its buffer; wait there on `self.{hook.semaphore}` for as many bytes as are copied here",
                related=[(hook.partner.node, "the wait belongs here")],
                dedupe_key=hook.partner.node,
            )

    def visit_SignalWait(self, op: SignalWait) -> None:
        hook = hook_around(op)
        if hook and hook.function.name.startswith("wait") and not may_call(hook, STARTING):
            self.report(
                op.node,
                f"`{hook.cls.name}.{hook.partner.name}` starts no copy, so this wait never returns; start the copy "
                f"there, on `self.{hook.semaphore}`",
                related=[(hook.partner.node, "the start belongs here")],
                dedupe_key=hook.partner.node,
            )
