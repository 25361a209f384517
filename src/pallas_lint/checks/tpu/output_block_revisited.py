"""The grid leaves an output block and comes back to it, but the block is not read back."""

from __future__ import annotations

import itertools

from pallas_lint.analyses.steps import has_second_step, proviso
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_tensorcore_call, label, spec_part, windows
from pallas_lint.ir.kinds import Role, Space
from pallas_lint.ir.launches import TPU_PIPELINE, BlockMapping, Launch
from pallas_lint.ir.ops import Launched, Load
from pallas_lint.ir.traced import Buffer, is_obj
from pallas_lint.symbolic.algebra import axes, is_exact, points, substitute
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Axis, Size, of

MAX_POINTS = 128


class OutputBlockRevisited(Rule):
    code = "PAL306"
    name = "output-block-revisited"
    stage = Stage.RESULT
    needs_hardware = True

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        if not is_tensorcore_call(op) and not (launch.kind == TPU_PIPELINE and op.body.tensorcore):
            return
        for buffer, window in windows(launch, Role.OUTPUT):
            indices = op.constraints.resolve(window.indices)
            if not indices or not is_exact(*indices) or not _must_not_revisit(launch, buffer, window):
                continue
            stepping = [axis for axis in launch.axes if has_second_step(axis, op.constraints)]
            if pair := _ignored_then_used(stepping, indices, op.constraints):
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
                f"undefined contents{proviso(pair or (), op.constraints)}; {advice}",
                dedupe_key=launch.node,
                about=buffer,
            )


def is_left_along(axis: Axis, op: Launched, buffer: Buffer, window: BlockMapping) -> bool:
    """Whether this rule reports that the block is left between two steps of the axis."""
    stepping = [each for each in op.owner.axes if has_second_step(each, op.constraints)]
    pair = _ignored_then_used(stepping, op.constraints.resolve(window.indices) or (), op.constraints)
    return pair is not None and pair[0] is axis and _must_not_revisit(op.owner, buffer, window)


def _must_not_revisit(launch: Launch, buffer: Buffer, window: BlockMapping) -> bool:
    mode = window.spec.get("pipeline_mode") if window.spec else None
    if buffer.space not in (Space.VMEM, Space.SMEM) or not (mode is None or is_obj(mode, "pl.Buffered")):
        return False
    if mode is not None and mode.get("revisit") is not None:
        return False
    if launch.is_pipeline:  # Nothing checks a pipeline, so only one that reads its output goes wrong.
        first = buffer.log[0] if buffer.log else None
        resets = first is not None and not isinstance(first, Load) and first.regions[0].launch is launch
        reads = any(isinstance(op, Load) and op.result.used for op in buffer.log)
        return reads and not resets and launch.get("should_accumulate_out", False) is False
    return True


def _ignored_then_used(
    stepping: list[Axis], indices: tuple[Size, ...], constraints: Constraints
) -> tuple[Axis, Axis] | None:
    used = axes(*indices)
    for earlier, later in itertools.combinations(stepping, 2):
        if earlier not in used and later in used:
            for index in indices:
                if constraints.equal(substitute(index, {later: 0}), substitute(index, {later: 1})) is False:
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
