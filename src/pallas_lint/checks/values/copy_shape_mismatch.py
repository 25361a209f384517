"""The two ends of a copy differ in shape or dtype."""

from __future__ import annotations

from collections import Counter
from itertools import takewhile

from pallas_lint.checks.base import Rule
from pallas_lint.checks.copy_wording import written
from pallas_lint.checks.operations.indices import leading_picks
from pallas_lint.checks.shapes.base import shows_all_ties
from pallas_lint.checks.stages import Stage
from pallas_lint.data.limits import AWAITED_COPY_MISMATCH, TPU_COPY_MISMATCH
from pallas_lint.ir.copies import Copy, CopyMade
from pallas_lint.ir.dtypes import BOOL
from pallas_lint.ir.kinds import BlockKind
from pallas_lint.ir.shapes import are_untied
from pallas_lint.ir.traced import Array, Ref, Shape
from pallas_lint.ir.values import Obj
from pallas_lint.settings import MOSAIC_GPU
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size


class CopyShapeMismatch(Rule):
    code, name = "PAL327", "copy-shape-mismatch"
    stage = Stage.TYPING

    def visit_CopyMade(self, op: CopyMade) -> None:
        copy = op.copy
        source, destination = copy.source.value, copy.destination.value
        if type(source) is not Ref or type(destination) is not Ref or not self._is_checked(op):
            return
        dtypes = source.known_dtype, destination.known_dtype
        if None not in dtypes and BOOL not in dtypes and dtypes[0] != dtypes[1] and copy.started:
            self.report(
                op.node,
                f"The copy {_ends(copy)} goes from {dtypes[0]} to {dtypes[1]}, and JAX refuses it because a copy "
                "converts nothing; give both the same dtype, and use `.astype` on the loaded value",
                dedupe_key=(source.buffer, destination.buffer),
            )
            return
        shapes = op.constraints.resolve(source.shape), op.constraints.resolve(destination.shape)
        if copy.on_tpu and (_may_be_squeezed(source) or _may_be_squeezed(destination)):
            return
        sizes = _leading_sizes(source), _leading_sizes(destination)
        most = max(map(len, sizes))
        ranks_differ = any(shape is not None and len(shape) < most for shape in shapes)
        if ranks_differ or any(_differ(op, a, b) for a, b in zip(*sizes, strict=False)):
            advice = "slice the larger one with `.at[]`"
            if ranks_differ:
                advice = "make them agree with `.at[]`: `.at[i]` drops a dimension and `.at[pl.ds(i, 1)]` keeps it"
            elif _is_permuted(*op.constraints.resolve(sizes)):
                advice = "a copy exchanges no axes, so give both ends the same order of sizes"
            note = "" if copy.started else f" in {self.jax}"
            first, second = map(_show, shapes, op.constraints.resolve(sizes))
            message = f"The copy {_ends(copy)} goes from shape {first} to {second}, which fails{note}; {advice}"
            self.report(op.node, message)
        elif self.strict and copy.started and _has_exchanged_names(op, *shapes):
            self.report(
                op.node,
                f"The copy {_ends(copy)} goes from shape {show(shapes[0])} to {show(shapes[1])}, which fails unless "
                "the exchanged sizes are equal; a copy exchanges no axes, so give both ends the same order of sizes",
            )
        elif copy.on_tpu and copy.started and _traced_against_static(source, destination):
            self.report(
                op.node,
                f"The copy {_ends(copy)} has a traced size on one side and a fixed size on the other, which fails; "
                "slice both with the same `pl.ds` size",
            )

    def _is_checked(self, op: CopyMade) -> bool:
        copy = op.copy
        if copy.on_tpu:
            is_lowered = copy.started or (copy.awaited and AWAITED_COPY_MISMATCH.include(self.jax.number))
            return op.trace.tensorcore and is_lowered and TPU_COPY_MISMATCH.include(self.jax.number)
        is_shared = any(copy.call.args.get(name) is not None for name in ("leader_tracked", "partitioned_axis"))
        return op.trace.backend == MOSAIC_GPU and not is_shared


def _differ(op: CopyMade, a: Size, b: Size) -> bool:
    """With a caller's sizes, one that is unknown was lost, and what a path has assumed of it is a guess."""
    is_lost = op.trace.is_called and type(op.constraints.resolve(a) - op.constraints.resolve(b)) is not int
    return not is_lost and op.constraints.equal(a, b) is False


def _ends(copy: Copy) -> str:
    return f"from {written(copy.source)} to {written(copy.destination)}"


def _is_permuted(a: Shape, b: Shape) -> bool:
    return a != b and Counter(a) == Counter(b)


def _has_exchanged_names(op: CopyMade, a: Shape | None, b: Shape | None) -> bool:
    """Whether the same sizes stand in another order, and nothing says that those which moved are equal."""
    if a is None or b is None or not _is_permuted(a, b) or not shows_all_ties(op):
        return False
    return any(are_untied(x, y) and op.constraints.equal(x, y) is None for x, y in zip(a, b, strict=True))


def _leading_sizes(ref: Ref) -> Shape:
    """The shape, or where the rank is unknown, as much of its front as the index gives."""
    if ref.shape is not None:
        return ref.shape
    picks = takewhile(lambda pick: pick.size is not None, leading_picks(ref))
    return tuple(pick.size for pick in picks if pick.size is not None)


def _show(shape: Shape | None, leading: Shape) -> str:
    return f"({', '.join(map(show, leading))}, ...)" if shape is None else show(shape)


def _may_be_squeezed(ref: Ref) -> bool:
    """The TPU lowering sees the squeezed dimensions of a block, which its `.shape` hides."""
    window = ref.buffer.window
    if window is None or window.whole:
        return False
    return window.block is None or any(
        dimension.kind in (BlockKind.SQUEEZED, BlockKind.UNKNOWN) for dimension in window.block
    )


def _traced_against_static(*ends: Ref) -> bool:
    for ref, other in (ends, ends[::-1]):
        picks = ref.steps[-1].picks if ref.steps and not isinstance(ref.steps[-1], str) else ()
        sizes = [pick.written.value.get("size") for pick in picks if pick.written and type(pick.written.value) is Obj]
        traced = [size.term for size in sizes if type(size) is Array and size.is_leaf and type(size.term) is not int]
        pairs = zip(_leading_sizes(ref), _leading_sizes(other), strict=False)
        if any(a in traced and type(b) is int for a, b in pairs):
            return True
    return False
