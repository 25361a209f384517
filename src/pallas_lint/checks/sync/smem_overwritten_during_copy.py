"""The source of a copy out of SMEM is written again before a wait covers that copy."""

from __future__ import annotations

from functools import partial

import libcst as cst

from pallas_lint.analyses.sync.replay import hazards
from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.copies import CopyStart
from pallas_lint.syntax.editor import Editor


class SmemOverwrittenDuringCopy(Rule):
    code, name = "PAL404", "smem-overwritten-during-copy"
    stage = Stage.ACCESSING

    def visit_CopyStart(self, start: CopyStart) -> None:
        copy = start.copy
        for hazard in hazards(start, "overwritten") if copy.kind == "store" else ():
            which = "an earlier turn's copy" if hazard.later_turn else "a copy"
            self.report(
                hazard.other.node,
                f"{named(copy.source)} is written while {which} out of it may still be running, so "
                f"{named(copy.destination)} may get the new data; call "
                "`plgpu.wait_smem_to_gmem(0, wait_read_only=True)` before this write, or use another slot",
                related=[(start.node, "the copy starts here")],
                fix=partial(_wait_before, hazard.other.node),
                dedupe_key=copy.source.value.buffer,
            )


def _wait_before(node: cst.CSTNode, edit: Editor) -> None:
    edit.unsafe()  # It is correct, but ends any overlap of copies and computing.
    edit.insert_before(node, f"{edit.name('plgpu.wait_smem_to_gmem')}(0, wait_read_only=True)")
