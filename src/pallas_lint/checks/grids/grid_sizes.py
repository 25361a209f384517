"""Finding and mending the expression that gives a grid axis its size."""

from __future__ import annotations

import libcst as cst

from pallas_lint.analyses.boxes import Interval
from pallas_lint.analyses.extents import block_runs, walking_axis
from pallas_lint.checks.base import Fixer
from pallas_lint.checks.wording import counted
from pallas_lint.ir.kinds import Role
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Launched, ProgramId
from pallas_lint.ir.traced import Buffer
from pallas_lint.symbolic.algebra import axes, show
from pallas_lint.symbolic.symbols import Axis, Size
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.quotients import floor_quotient, quotient_plus_one
from pallas_lint.syntax.walk import walk


def size_node(launch: Launch, place: int) -> cst.CSTNode:
    """Where the size of a grid axis is written out."""
    size, grid = launch.grid_items[place], launch.arg("grid")
    return (grid if grid and grid.node is size.node else size).origin().node


def named(size: Size | None, otherwise: str) -> str:
    """A size in the user's names, or a description if a part of it has none."""
    text = show(size)
    return otherwise if "?" in text or len(text) > 60 else text


def steps_for(run: Interval) -> str:
    """The number of steps that covers the dimension, with its noun."""
    if type(run.extent) is int and type(run.size) is int:
        return counted(-(-run.extent // run.size), "step")
    return f"`pl.cdiv({named(run.extent, 'size')}, {named(run.size, 'block')})` steps"


def round_up(node: cst.CSTNode, launched: Launched | None = None, axis: Axis | None = None) -> Fixer | None:
    """The fix that turns `n // b + 1` or `n // b` into `pl.cdiv(n, b)`.

    It can be safe only for the axis of a launch whose extra step does nothing but overrun.
    """
    quotient = quotient_plus_one(node) or floor_quotient(node)
    if quotient is None:
        return None

    def fix(edit: Editor) -> None:
        edit.replace(node, f"{edit.name('pl.cdiv')}({edit.bare(quotient.left)}, {edit.bare(quotient.right)})")
        if launched is None or axis is None or not _last_step_is_idle(launched, axis):
            return edit.unsafe()
        if any(edit.library(part).startswith("np.") for part in walk(quotient)):
            edit.unsafe()  # Older releases' `pl.cdiv` makes a JAX array of a NumPy integer.
        edit.only_for(node, launched.owner.node)
        edit.for_any_arguments()

    return fix


def _last_step_is_idle(op: Launched, axis: Axis) -> bool:
    """Whether the launch gives the same results without the step that lies past the end of one of its arrays."""
    constraints, asked = op.constraints, {each.name for each in op.body.of_type(ProgramId)}
    is_tested = any(axis in axes(region.test) for each in op.body.ops for region in each.regions)
    if is_tested or "pl.num_programs" in asked or op.body.doubts:
        return False

    def overruns(buffer: Buffer) -> bool:
        runs = (buffer.window and block_runs(buffer.window, constraints)) or ()
        return any(
            walking_axis(run) is axis and constraints.equal(axis.count, run.limit // run.length + 1) for run in runs
        )

    def stays(buffer: Buffer) -> bool:
        window = buffer.window
        indices = None if window is None else () if window.whole else window.indices
        return indices is not None and axis not in axes(*indices)

    outputs, operands = op.owner.with_role(Role.OUTPUT), op.owner.with_role(Role.INPUT, Role.OUTPUT)
    if outputs and all(map(overruns, outputs)):
        return True
    return not asked and all(overruns(buffer) or stays(buffer) for buffer in operands)
