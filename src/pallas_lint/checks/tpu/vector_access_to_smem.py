"""A kernel reads or writes more than one scalar of a Ref in SMEM."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.ir.kinds import IndexKind, Role, Space
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Call, Load, Store, ValueIndex, remembered
from pallas_lint.ir.traced import Array, Dims
from pallas_lint.ir.values import Value
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import SymExpr

_ADD_A_DIMENSION = ("jnp.atleast_1d", "jnp.atleast_2d", "jnp.expand_dims", "jnp.stack", "jnp.concatenate")


class VectorAccessToSmem(Rule):
    code = "PAL308"
    name = "vector-access-to-smem"
    stage = Stage.LOWERING

    def visit_Load(self, op: Load | Store) -> None:
        buffer = op.ref.buffer
        if buffer.space is not Space.SMEM or not op.trace.tensorcore or not _is_vector(op):
            return
        if not is_lowered_access(op):
            return
        shape = op.view.shape
        part = f"an array of shape {show(shape)}" if shape and "?" not in show(shape) else "an array"
        action = f"reads {part} from" if isinstance(op, Load) else f"writes {part} to"
        example = f", as in `{buffer.name}[{', '.join('0' * len(buffer.shape))}]`" if buffer.shape else ""
        other_way = "pass it again as an operand in VMEM" if buffer.role is Role.PREFETCH else "keep it in VMEM"
        self.report(
            op.node,
            f"This {action} {label(buffer)}, but SMEM takes one scalar at a time, so TPU lowering fails; "
            f"give one integer for each dimension{example if buffer.parameter else ''}, or {other_way}",
            dedupe_key=buffer.key,
        )

    visit_Store = visit_Load


def _is_vector(op: Load | Store) -> bool:
    kinds = {pick.kind for pick in op.indexing.picks}
    if not kinds <= {IndexKind.INT, IndexKind.SLICE, IndexKind.DS}:
        return False
    if op.view.shape is not None:
        return bool(op.view.shape)
    stored = op.value.value if isinstance(op, Store) else None
    if not kinds <= {IndexKind.INT} or (isinstance(stored, Array) and stored.shape):
        return True
    if kinds or any(isinstance(step, str) or step.picks for step in op.ref.steps):
        return False
    buffer = op.ref.buffer
    is_operand = buffer.window is None or buffer.window.whole
    return op.ref.dims in _indexed_shapes(op.trace) or (is_operand and _is_made_a_vector(buffer.origin.value))


def _is_made_a_vector(operand: Value) -> bool:
    """Whether it has a dimension whatever it was made from, as `jnp.array([scale])` and `scale[None]` do."""
    made = operand.op if isinstance(operand, Array) else None
    if isinstance(made, ValueIndex):
        return any(pick.kind in (IndexKind.NEW, IndexKind.SLICE) for pick in made.indexing.picks)
    first = next(iter(made.args.values), None) if isinstance(made, Call) else None
    if isinstance(made, Call) and made.name == "jnp.astype":
        return _is_made_a_vector(first)
    is_listed = isinstance(made, Call) and made.name in ("jnp.array", "jnp.asarray") and type(first) in (list, tuple)
    return is_listed or (isinstance(made, Call) and made.name in _ADD_A_DIMENSION)


@remembered
def _indexed_shapes(trace: Trace) -> set[Dims]:
    """The shapes of unknown rank that the kernel shows to have a dimension, by indexing a Ref or an array of them."""
    uses = [(op.array.dims, op.indexing) for op in trace.of_type(ValueIndex)]
    uses += [(op.ref.dims, op.indexing) for op in trace.of_type(Load) if op.result.is_leaf]
    return {
        dims
        for dims, indexing in uses
        if isinstance(dims, SymExpr)
        and any(pick.kind in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS) for pick in indexing.picks)
    }
