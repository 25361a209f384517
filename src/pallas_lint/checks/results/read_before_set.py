"""Scratch memory or an output is read before anything has set it, and what it held reaches a result."""

from __future__ import annotations

from pallas_lint.analyses.sync.unset import unset_reads
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.sync import story
from pallas_lint.ir.copies import CopyStart
from pallas_lint.ir.ops import Launched, Op, Store
from pallas_lint.ir.traced import Ref


class ReadBeforeSet(Rule):
    code, name = "PAL281", "read-before-set"
    stage = Stage.RESULT

    def has_judged(self, op: Op) -> bool:
        return type(op) is Launched and unset_reads(op.body).failure is None

    def visit_Launched(self, op: Launched) -> None:
        if op.owner.is_pipeline or not op.body.finished:
            return
        found = unset_reads(op.body)
        for buffer in op.body.buffers if found.failure is None else ():
            if buffer.log and all(hazard.buffer is not buffer for hazard in found.hazards):
                self.refute((op.trace.entry, op.node, buffer.name))
        for hazard in found.hazards:
            if hazard.buffer is None or hazard.other is None:
                continue
            write = hazard.other.item
            target = (
                write.ref
                if type(write) is Store
                else write.copy.destination.value
                if type(write) is CopyStart
                else None
            )
            result = (
                story.name_of(target.buffer)
                if type(target) is Ref and target.buffer is not hazard.buffer
                else "the result"
            )
            self.report(
                hazard.at.item.node,
                f"{story.name_of(hazard.buffer)} is read{story.at(hazard.at)} before anything has set it, and what the "
                f"memory held ends up in {result}; store its starting value before this read",
                related=[(write.node, "it reaches the result here")],
                on_all_paths=(op.trace.entry, op.node, hazard.buffer.name),
                about=hazard.buffer,
            )
