"""A gather or a scatter by DMA, `ref.at[indices]`, in a form that a SparseCore does not have."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import named
from pallas_lint.checks.stages import Spoils, Stage
from pallas_lint.data.limits import SCATTER_ADD_INTO_HBM
from pallas_lint.ir.copies import Copy, CopyKind, CopyStart
from pallas_lint.ir.kinds import IndexKind, Space
from pallas_lint.ir.traced import Array, Ref, is_obj
from pallas_lint.ir.values import Arg
from pallas_lint.settings import Version
from pallas_lint.symbolic.algebra import show

_FAR = (Space.HBM, Space.VMEM_SHARED)


class Indices(NamedTuple):
    value: Array | Ref
    is_last: bool  # No other view is taken after it.


def _indices(end: Arg) -> Indices | None:
    steps = end.value.steps if type(end.value) is Ref else ()
    for position, step in enumerate(steps):
        first = step.picks[0].written if not isinstance(step, str) and step.picks else None
        index = first.value if first else None
        index = index.args.get("values", 0) if is_obj(index, "plsc.Indices") else index
        if type(index) is Ref or (type(index) is Array and index.is_leaf and index.shape):
            return Indices(index, position == len(steps) - 1)
    return None


def _is_only_sliced(end: Arg) -> bool:
    if type(end.value) is not Ref:
        return False
    picks = (pick for step in end.value.steps if not isinstance(step, str) for pick in step.picks)
    return all(pick.kind in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS) for pick in picks)


def _space(end: Arg) -> Space | None:
    return end.value.buffer.space if type(end.value) is Ref else None


def _wrong_indices(indices: Indices) -> str | None:
    value = indices.value
    is_view = type(value) is Ref and bool(value.steps)
    if type(value) is Ref and value.buffer.space in (*_FAR, Space.SMEM):
        return f"has its indices `{value.name}` in {value.buffer.space.name}; copy them to VMEM first"
    if not is_view and value.shape is not None and len(value.shape) != 1:
        return f"has indices of shape {show(value.shape)}; pass one row of them, as in `indices.at[i]`"
    if is_view and value.known_dtype and value.known_dtype.name not in ("int32", "int64"):
        return f"has indices of {value.known_dtype}; make them int32"
    return None if indices.is_last else "takes another view after the indices; slice first, and index last"


def _problem(copy: Copy, jax: Version) -> str | None:
    adds = copy.call.args.get("add") is True
    gathers, scatters = _indices(copy.source), _indices(copy.destination)
    source, destination = _space(copy.source), _space(copy.destination)
    indices = gathers or scatters
    if indices is None:
        is_plain = adds and _is_only_sliced(copy.source) and _is_only_sliced(copy.destination)
        return "adds without indices; index the side in HBM or shared VMEM, as `ref.at[indices]`" if is_plain else None
    if problem := _wrong_indices(indices):
        return problem
    if copy.kind is CopyKind.REMOTE:
        return "is remote and has indices; gather into a local buffer, and send that"
    if source is None or destination is None:
        return None
    is_inward, is_outward = source in _FAR and destination is Space.VMEM, source is Space.VMEM and destination in _FAR
    if not (is_inward or is_outward):
        return f"has indices and goes from {source.name} to {destination.name}; stage it in the subcore's VMEM"
    if (scatters if is_inward else gathers) is not None:
        return "indexes its side in VMEM; index only the other side, or use `plsc.load_gather` or `plsc.store_scatter`"
    is_refused = adds and destination is Space.HBM and SCATTER_ADD_INTO_HBM.include(jax)
    return "adds into HBM; add into `pltpu.VMEM_SHARED`, and copy that out" if is_refused else None


class SparsecoreIndirectCopy(Rule):
    code, name = "PAL703", "sparsecore-indirect-copy"
    stage = Stage.LOWERING
    spoils = Spoils.EFFECTS

    def visit_CopyStart(self, op: CopyStart) -> None:
        copy = op.copy
        if not (op.trace.sparsecore and op.trace.finished):
            return
        if problem := _problem(copy, self.jax.number):
            claim, _, advice = problem.partition("; ")
            self.report(
                copy.call.node,
                f"The copy from {named(copy.source)} to {named(copy.destination)} {claim}, which a SparseCore cannot "
                f"do, so lowering fails; {advice}",
            )
