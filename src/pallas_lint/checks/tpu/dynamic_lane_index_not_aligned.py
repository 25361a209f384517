"""A load or store starts at a traced place in the last dimension that is not a multiple of 128."""

from __future__ import annotations

from pallas_lint.analyses.steps import has_second_step
from pallas_lint.checks.base import Rule
from pallas_lint.checks.operations.indices import counts_from_front, rank_of
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.data.devices import LANES, tpu_refuses
from pallas_lint.ir.kinds import BlockKind, IndexKind, Role, Space
from pallas_lint.ir.ops import Call, Load, Store
from pallas_lint.ir.traced import Array, DimIndex, Indexing
from pallas_lint.ir.values import Obj
from pallas_lint.symbolic.algebra import atoms, axes, substitute
from pallas_lint.symbolic.symbols import Atom, Size, SymExpr

_PROMISES = ("pl.multiple_of", "pl.assume_multiple")


class DynamicLaneIndexNotAligned(Rule):
    code = "PAL316"
    name = "dynamic-lane-index-not-aligned"
    stage = Stage.LOWERING

    def visit_Load(self, op: Load | Store) -> None:
        buffer = op.ref.buffer
        picks = _lane_picks(op) if buffer.space is Space.VMEM and op.trace.tensorcore else []
        traced = [pick.written for pick in picks if pick.traced and pick.written]
        if not traced or not is_lowered_access(op):
            return
        indices = [arg.value.get("start") if type(arg.value) is Obj else arg.value for arg in traced]
        sources = [array for index in indices if isinstance(index, Array) for array in index.ancestors()]
        if any(isinstance(array.op, Call) and array.op.name in _PROMISES for array in sources):
            return
        start = op.constraints.resolve(sum(pick.start or 0 for pick in picks))
        offset = _misaligned(start, _variables(start, sources, op))
        if offset is not None and tpu_refuses("unaligned-lane-index", self.context.settings.device):
            advice = "keep scalars in SMEM" if picks[-1].kind is IndexKind.INT else f"step by multiples of {LANES}"
            self.report(
                op.node,
                f"The index in the last dimension of {label(buffer)} is traced and can be {offset}, but the TPU "
                f"compiler needs a multiple of {LANES} there; {advice}, or index with Python integers",
                dedupe_key=traced[-1].origin().node,
            )

    visit_Store = visit_Load


def _lane_picks(op: Load | Store) -> list[DimIndex]:
    """What each step of the view does to the buffer's last dimension; empty if that is not known."""
    view = op.view
    window = view.buffer.window
    if window and window.block and window.block[-1].kind is BlockKind.SQUEEZED:
        return []
    picks: list[DimIndex] = []
    for step in view.steps:
        if not isinstance(step, Indexing) or not step.picks:
            return []
        pick = step.picks[-1]
        extent = pick.extent.atom if isinstance(pick.extent, SymExpr) else None
        is_last = step.aligned or (extent is not None and extent.op == "[]" and extent.args[1] == -1)
        is_last = is_last or (pick.traced and len(view.steps) == 1 and _indexes_every_dimension(op))
        if (
            not is_last
            or pick.kind not in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS)
            or pick.start is None
            or pick.step != 1
        ):
            return []
        picks.append(pick)
        if pick.kind is IndexKind.INT:
            break
    return picks


def _indexes_every_dimension(op: Load | Store) -> bool:
    """For a Ref of unknown rank: whether the value has just the dimensions that the index names and keeps."""
    value, picks = op.result if isinstance(op, Load) else op.value.value, op.indexing.picks
    if not isinstance(value, Array) or not all(
        counts_from_front(p) and p.kind in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS) for p in picks
    ):
        return False
    return rank_of(value, op) == sum(pick.kind is not IndexKind.INT for pick in picks)


def _variables(start: Size, sources: list[Array], op: Load | Store) -> list[Atom]:
    """The parts of the index that the compiler has no value for: grid and loop indices, and scalars of an operand."""
    unrolled = {axis for region in op.regions if region.unrolled for axis in region.axes}
    grid = op.trace.launch.axes if op.trace.launch else ()
    found: list[Atom] = [
        a for a in axes(start) if a in grid or (a not in unrolled and has_second_step(a, op.constraints))
    ]
    loaded = (a.term for a in sources if isinstance(a.op, Load) and a.op.ref.buffer.role in (Role.INPUT, Role.PREFETCH))
    return found + [atom for atom in atoms(*loaded) if atom in atoms(start)]


def _misaligned(start: Size, variables: list[Atom]) -> int | None:
    """A value of the index that shows it to be no multiple of 128."""
    zeros: dict[Atom, Size] = dict.fromkeys((*axes(start), *variables), 0)
    values = (substitute(start, zeros | {variable: step}) for step in (0, 1) for variable in variables)
    return next((value for value in values if type(value) is int and value % LANES), None)
