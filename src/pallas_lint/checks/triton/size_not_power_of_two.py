"""A kernel loads, stores or counts out a number of elements that is not a power of two."""

from __future__ import annotations

from pallas_lint.checks.operations.base import LoweringRule
from pallas_lint.checks.operations.indices import is_traced_here, shape_of
from pallas_lint.checks.stages import Stage
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import Call, Load, Op, Store
from pallas_lint.ir.traced import Array, Indexing, Ref
from pallas_lint.settings import TRITON
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size

# A constant such as `jnp.zeros(3)` may have any size. What fails is the operation that takes it.
_REDUCTIONS = ("jnp.sum", "jnp.max", "jnp.min", "jnp.mean")


class SizeNotPowerOfTwo(LoweringRule):
    code = "PAL501"
    name = "size-not-power-of-two"
    stage = Stage.LOWERING
    backend = TRITON
    calls = ("jnp.arange", "lax.iota", "lax.broadcasted_iota", *_REDUCTIONS)

    def visit_Load(self, op: Load) -> None:
        if self.lowers(op, op.result):
            self._check(op, op.view, f"a load from `{op.ref.name}`")

    def visit_Store(self, op: Store) -> None:
        if self.on_backend(op):
            self._check(op, op.view, f"a store to `{op.ref.name}`")

    def visit_Call(self, op: Call) -> None:
        array = op.args.get("a", 0) if op.name in _REDUCTIONS else op.result
        if isinstance(array, Array) and self.lowers(op, op.result) and is_traced_here(array, op):
            self._check(op, array, f"`{op.name}`")

    def _check(self, op: Op, moved: Array | Ref, subject: str) -> None:
        shape = shape_of(moved, op)
        sizes = op.constraints.resolve(_window_sizes(moved)) if shape is None else shape
        size = next((size for size in sizes if isinstance(size, int) and size > 0 and size & (size - 1)), None)
        if size is None:
            return
        window = moved.buffer.window if isinstance(moved, Ref) else None
        cuts_the_block = window and window.spec and any(dim.size == size for dim in window.block or ())
        self.report(
            op.node,
            f"Triton cannot lower {subject}{f' of shape {show(shape)}' if shape else ''}, "
            f"as {size} is not a power of two; "
            f"step by a smaller power of two, or use a window of {1 << size.bit_length()} with a mask",
            related=[(window.site.node, "the block is chosen here")] if window and cuts_the_block else (),
            dedupe_key=(op.launch.node if op.launch else op.trace, size),
        )


def _window_sizes(moved: Array | Ref) -> tuple[Size | None, ...]:
    """The sizes that `pl.ds` and slices give a view whose rank is unknown."""
    steps = moved.steps if isinstance(moved, Ref) else ()
    last = next((step for step in reversed(steps) if not isinstance(step, Indexing) or step.picks), None)
    return (
        tuple(pick.size for pick in last.picks if pick.kind in (IndexKind.DS, IndexKind.SLICE))
        if isinstance(last, Indexing)
        else ()
    )
