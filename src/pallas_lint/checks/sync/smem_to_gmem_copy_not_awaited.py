"""A kernel ends while a copy out of SMEM is in flight."""

from __future__ import annotations

from functools import partial

import libcst as cst

from pallas_lint.analyses.sync.events import HazardKind
from pallas_lint.analyses.sync.hazards import Hazard
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.sync import story
from pallas_lint.checks.sync.base import HazardRule
from pallas_lint.checks.sync.gpu_only import assume_mosaic_gpu
from pallas_lint.ir.copies import CopyKind, CopyStart
from pallas_lint.ir.kinds import RegionKind
from pallas_lint.ir.traced import Ref
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.walk import walk


class SmemToGmemCopyNotAwaited(HazardRule):
    code, name = "PAL403", "smem-to-gmem-copy-not-awaited"
    backends, kinds = (MOSAIC_GPU,), (HazardKind.LEFT_OVER,)

    def tell(self, hazard: Hazard) -> None:
        if (start := story.copy_of(hazard.at)) and start.copy.kind is CopyKind.STORE:
            self.say(
                hazard,
                f"The kernel can end while the copy out of {named(start.copy.source)} is still running, so "
                f"{named(start.copy.destination)} may get wrong data; call `plgpu.wait_smem_to_gmem(0)` after "
                "the last copy",
                fix=partial(self._fix, start=start),
                dedupe_key=start.trace.launch and start.trace.launch.node,
            )

    def _fix(self, edit: Editor, start: CopyStart) -> None:
        owner = _owner(start)
        if (
            owner is None
            or not self.context.source.span(owner)
            or any(r.kind is RegionKind.WARPS for r in start.regions)
        ):
            return
        if start.copy.call.args.get("commit_group", None, True) is not True:  # The wait may need a commit before it.
            return
        if not any(type(node) is cst.Return for node in walk(owner, skip=(cst.FunctionDef,))):
            last = owner.body.body[-1]
            last = last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last
            edit.insert_after(last, f"{edit.name('plgpu.wait_smem_to_gmem', last)}(0)")
            assume_mosaic_gpu(edit, last)


def _owner(start: CopyStart) -> cst.FunctionDef | None:
    """The function that the copy's source was made for: the kernel, or a body of `run_scoped`."""
    source = start.copy.source.value
    parameter = source.buffer.parameter if type(source) is Ref else None
    for frame in start.frames if parameter else ():
        node = frame.function.node
        if any(part is parameter for part in walk(node, skip=(cst.FunctionDef, cst.Lambda))):
            return node if isinstance(node, cst.FunctionDef) else None
    return None
