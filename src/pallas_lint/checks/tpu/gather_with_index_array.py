"""Elements are picked by an array of indices, which a TPU does only within one vector register."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.operations.indices import is_index_array, is_traced_here, rank_of, shape_of
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import of_the_compiler
from pallas_lint.data.devices import LANES, SUBLANES, tpu_refuses
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import Call, Load, Store, ValueIndex
from pallas_lint.ir.traced import Array
from pallas_lint.settings import TPU

_ADVICE = "use `pl.ds(start, size)` on a Ref for a contiguous range, or loop over indices that are held in SMEM"


class GatherWithIndexArray(LoweringRule):
    code = "PAL317"
    name = "gather-with-index-array"
    stage = Stage.LOWERING
    backend = TPU
    calls = ("jnp.take", "jnp.take_along_axis")

    def visit_Load(self, op: Load) -> None:
        if self.lowers(op, op.result):
            self._check_access(op)

    def visit_Store(self, op: Store) -> None:
        if self.on_backend(op):
            self._check_access(op)

    def _check_access(self, op: Load | Store) -> None:
        index = next((pick.written for pick in op.indexing.picks if is_index_array(pick)), None)
        if index:
            message = f"TPU cannot lower the Ref `{op.ref.name}` indexed by an array; {_ADVICE}"
            self.report(op.node, message, dedupe_key=index.origin().node)

    def visit_ValueIndex(self, op: ValueIndex) -> None:
        cut, failure = self.failing_cut(op, "index array")
        if cut and failure and cut.pick.written:
            dimensions = sum(pick.kind is not IndexKind.NEW for pick in op.indexing.picks)
            is_matrix = (rank_of(op.result, op) or 0) > 1 and len(op.indexing.picks) == dimensions
            if dimensions > 1 or is_matrix or len(shape_of(cut.pick.written.value, op) or ()) > 1:
                self.refuse(op, cut.phrase, failure, _ADVICE)

    def visit_Call(self, op: Call) -> None:
        if not self.lowers(op, op.result):
            return
        operand = op.args.get("a" if op.name == "jnp.take" else "arr", 0)
        if isinstance(operand, Array) and is_traced_here(operand, op):
            (self._check_take if op.name == "jnp.take" else self._check_width)(op, operand)

    def _check_take(self, op: Call, operand: Array) -> None:
        """Only a vector taken from a vector lowers."""
        indices, axis = op.args.get("indices", 1), op.args.get("axis", 2)
        index_shape = () if type(indices) is int else shape_of(indices, op)
        from_matrix = type(axis) is int and (axis not in (0, -1) or len(shape_of(operand, op) or ()) > 1)
        gives_matrix = isinstance(op.result, Array) and (rank_of(op.result, op) or 0) > 1
        if from_matrix or gives_matrix or (index_shape is not None and len(index_shape) != 1):
            for failure in self.failures(op, op.name):
                self.refuse(op, "`jnp.take`", failure, _ADVICE)

    def _check_width(self, op: Call, operand: Array) -> None:
        shape, axis = shape_of(operand, op), op.args.get("axis", 2, -1)
        if not shape or type(axis) is not int or not -len(shape) <= axis < len(shape):
            return
        width, after = shape[axis], shape[axis:][1:]
        # JAX squeezes trailing dimensions of size 1, and packs narrow types into fewer sublanes.
        across_sublanes = any(isinstance(size, int) and size > 1 for size in after)
        packing = max(32 // operand.known_dtype.bits, 1) if operand.known_dtype else 4
        limit = SUBLANES * packing if across_sublanes else LANES
        device = self.context.settings.device
        if isinstance(width, int) and width > limit and tpu_refuses("gather-across-registers", device):
            message = (
                f"The TPU compiler rejects `jnp.take_along_axis` over {width} elements, more than one vector register "
                "holds along that axis; compare an iota with the indices, and sum what `jnp.where` selects"
            )
            self.report(op.node, of_the_compiler(message, self.jax))
