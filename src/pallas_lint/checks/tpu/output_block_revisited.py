"""The grid leaves an output block and comes back to it, but the block is not read back."""

from __future__ import annotations

import itertools

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_tensorcore_call, label, spec_part, windows
from pallas_lint.model.analyses.steps import has_second_step, proviso
from pallas_lint.model.events import Launched, Load
from pallas_lint.model.launches import TPU_PIPELINE, Launch, Window
from pallas_lint.model.symbolic.algebra import axes, is_exact, points, substitute
from pallas_lint.model.symbolic.facts import Facts
from pallas_lint.model.symbolic.symbols import Axis, Size, of
from pallas_lint.model.traced import Buffer, is_obj

MAX_POINTS = 128


class OutputBlockRevisited(Rule):
    code = "PAL306"
    name = "output-block-revisited"
    stage = Stage.RESULT
    needs_hardware = True

    def visit_Launched(self, event: Launched) -> None:
        launch = event.owner
        if not is_tensorcore_call(event) and not (launch.kind == TPU_PIPELINE and event.body.tensorcore):
            return
        for buffer, window in windows(launch, "output"):
            indices = event.facts.resolve(window.indices)
            if not indices or not is_exact(*indices) or not _must_not_revisit(launch, buffer, window):
                continue
            stepping = [axis for axis in launch.axes if has_second_step(axis, event.facts)]
            if pair := _ignored_then_used(stepping, indices, event.facts):
                ignored, used = map(launch.axes.index, pair)
                cause = f"ignores grid axis {ignored} but follows the later axis {used}"
                advice = f"reorder the grid so that axis {ignored} comes last"
            elif _returns(launch, indices):
                cause, advice = "returns to a block that it has left", "visit each block in one run of steps"
            else:
                continue
            self.report(
                spec_part(window, "index_map"),
                f"The index map of {label(buffer)} {cause}, so a block is written back and later visited again with "
                f"undefined contents{proviso(pair or (), event.facts)}; {advice}",
                once=launch.node,
                about=buffer,
            )


def _must_not_revisit(launch: Launch, buffer: Buffer, window: Window) -> bool:
    mode = window.spec.get("pipeline_mode") if window.spec else None
    if buffer.space not in ("vmem", "smem") or not (mode is None or is_obj(mode, "pl.Buffered")):
        return False
    if mode is not None and mode.get("revisit") is not None:
        return False
    if launch.is_pipeline:  # Nothing checks a pipeline, so only one that reads its output goes wrong.
        first = buffer.log[0] if buffer.log else None
        resets = first is not None and not isinstance(first, Load) and first.regions[0].launch is launch
        reads = any(isinstance(event, Load) and event.result.used for event in buffer.log)
        return reads and not resets and launch.get("should_accumulate_out", False) is False
    return True


def _ignored_then_used(stepping: list[Axis], indices: tuple[Size, ...], facts: Facts) -> tuple[Axis, Axis] | None:
    used = axes(*indices)
    for earlier, later in itertools.combinations(stepping, 2):
        if earlier not in used and later in used:
            for index in indices:
                if facts.equal(substitute(index, {later: 0}), substitute(index, {later: 1})) is False:
                    return earlier, later
    return None


def _returns(launch: Launch, indices: tuple[Size, ...]) -> bool:
    """Walk a small grid whose index map does arithmetic."""
    plain = {of(axis) for axis in launch.axes}
    if all(isinstance(index, int) or index in plain for index in indices):
        return False
    blocks = [tuple(substitute(index, point) for index in indices) for point in points(launch.axes, MAX_POINTS) or ()]
    visits = [block for block, _ in itertools.groupby(blocks)]
    return all(isinstance(index, int) for block in visits for index in block) and len(set(visits)) < len(visits)
