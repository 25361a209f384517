"""The source of a copy out of SMEM is written again before a wait covers that copy."""

from __future__ import annotations

from functools import partial

import libcst as cst

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.ir.ops import Op
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.syntax.editor import Editor


class SmemOverwrittenDuringCopy(HazardRule):
    code, name = "PAL404", "smem-overwritten-during-copy"
    backends, kinds = (MOSAIC_GPU,), (HazardKind.OVERWRITTEN,)

    def tell(self, hazard: Hazard) -> None:
        if (first := hazard.other) is None or (start := story.copy_of(first)) is None:
            return
        is_own = story.thread_of(first) == story.thread_of(hazard.at) and isinstance(hazard.at.item, Op)
        place = "before this write" if is_own else "before the buffer is released"
        self.say(
            hazard,
            f"{named(start.copy.source)} is written{story.by(hazard.at, first)}{story.at(hazard.at)} while the copy "
            f"out of it{story.since(first, hazard.at)} may still be running, so {named(start.copy.destination)} may "
            f"get the new data; call `plgpu.wait_smem_to_gmem(0, wait_read_only=True)` {place}, or use another slot",
            [(start.node, "the copy starts here")],
            partial(_wait_before, hazard.at.item.node) if is_own else None,
        )


def _wait_before(node: cst.CSTNode, edit: Editor) -> None:
    edit.unsafe()  # It is correct, but ends any overlap of copies and computing.
    edit.insert_before(node, f"{edit.name('plgpu.wait_smem_to_gmem')}(0, wait_read_only=True)")
