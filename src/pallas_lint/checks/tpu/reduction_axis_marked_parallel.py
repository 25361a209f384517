"""A grid axis is declared parallel, though each of its steps builds on the one before."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.analyses.steps import has_second_step, proviso
from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import block_indices, is_tensorcore_call, label, params_call, tpu_param, windows
from pallas_lint.checks.tpu.output_block_revisited import is_left_along
from pallas_lint.ir.kinds import IndexKind, Role, Space
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Launched, Load, Store
from pallas_lint.ir.traced import Buffer, Indexing
from pallas_lint.ir.values import Arg, Lib, has_known_length
from pallas_lint.symbolic.algebra import axes, is_exact
from pallas_lint.symbolic.symbols import Axis
from pallas_lint.syntax.editor import Editor


class ReductionAxisMarkedParallel(Rule):
    code = "PAL305"
    name = "reduction-axis-marked-parallel"
    stage = Stage.RESULT
    needs_hardware = True

    def visit_Launched(self, op: Launched) -> None:
        launch = op.owner
        given = tpu_param(launch, "dimension_semantics") if is_tensorcore_call(op) else None
        if (
            not given
            or type(given.value) is dict
            or not has_known_length(given.value)
            or len(given.value) != len(launch.axes)
        ):
            return
        items = given.items()
        parallel = [i for i, item in enumerate(items) if item.value in ("parallel", Lib("pltpu.PARALLEL"))]
        stepping = (i for i in parallel if has_second_step(launch.axes[i], op.constraints))
        wrong = {i: state for i in stepping if (state := _state_along(launch.axes[i], op))}
        if wrong:
            first = min(wrong)
            # The interpreter wants the parallel axes first.
            is_fixable = all(i in wrong for i in parallel if i > first) and items[first].node is not given.node
            self.report(
                items[first].node,
                f"Grid axis {first} is marked parallel, but {label(wrong[first])} carries a result from one of its "
                "steps to the next, which goes wrong when they run out of order or on two cores"
                f'{proviso([launch.axes[first]], op.constraints)}; mark it "arbitrary"',
                fix=functools.partial(_make_arbitrary, [items[i] for i in wrong], launch) if is_fixable else None,
            )


def _state_along(axis: Axis, op: Launched) -> Buffer | None:
    """The output or scratch that accumulates along the axis into an output block that stays in place."""
    launch = op.owner
    still = [
        buffer
        for buffer, window in windows(launch, Role.OUTPUT)
        if (indices := block_indices(window)) is not None and is_exact(*indices) and axis not in axes(*indices)
        if buffer.space in (Space.VMEM, Space.SMEM) and not is_left_along(axis, op, buffer, window)
    ]
    candidates = [*still, *launch.with_role(Role.SCRATCH)] if still else []
    return next((buffer for buffer in candidates if _carries(buffer, axis)), None)


def _carries(buffer: Buffer, axis: Axis) -> bool:
    """Whether a step reads a fixed place that it need not have written itself, and later writes the buffer."""
    for position, op in enumerate(() if buffer.doubts else buffer.log):
        if isinstance(op, Load) and op.result.used:
            starts = [pick.start for step in op.view.steps if isinstance(step, Indexing) for pick in step.picks]
            is_fixed = is_exact(*starts) and axis not in axes(*starts) and _is_understood(op)
            return is_fixed and any(isinstance(later, Store) for later in buffer.log[position:])
        if not isinstance(op, Load) and axis not in axes(*(region.test for region in op.regions)):
            return False
    return False


def _is_understood(op: Load) -> bool:
    return all(pick.kind is not IndexKind.UNKNOWN for pick in op.indexing.picks)


def _make_arbitrary(items: list[Arg], launch: Launch, edit: Editor) -> None:
    edit.harmless()
    for item in items:
        quote = item.node.quote if isinstance(item.node, cst.SimpleString) else '"'
        edit.replace(item.node, f"{quote}arbitrary{quote}")
        edit.assume(item.node)
        edit.only_for(item.node, params_call(launch))
