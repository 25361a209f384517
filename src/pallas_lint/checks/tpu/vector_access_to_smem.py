"""A kernel reads or writes more than one scalar of a Ref in SMEM."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.tpu.kernels import is_lowered_access, label
from pallas_lint.model.events import Call, Load, Store, ValueIndex, remembered
from pallas_lint.model.launches import Trace
from pallas_lint.model.symbolic.algebra import show
from pallas_lint.model.symbolic.symbols import Unknown
from pallas_lint.model.traced import Array, Dims
from pallas_lint.model.values import Value

_ADD_A_DIMENSION = ("jnp.atleast_1d", "jnp.atleast_2d", "jnp.expand_dims", "jnp.stack", "jnp.concatenate")


class VectorAccessToSmem(Rule):
    code = "PAL308"
    name = "vector-access-to-smem"
    stage = Stage.LOWERING

    def visit_Load(self, event: Load | Store) -> None:
        buffer = event.ref.buffer
        if buffer.space != "smem" or not event.trace.tensorcore or not _is_vector(event):
            return
        if not is_lowered_access(event):
            return
        shape = event.view.shape
        part = f"an array of shape {show(shape)}" if shape and "?" not in show(shape) else "an array"
        action = f"reads {part} from" if isinstance(event, Load) else f"writes {part} to"
        example = f", as in `{buffer.name}[{', '.join('0' * len(buffer.shape))}]`" if buffer.shape else ""
        other_way = "pass it again as an operand in VMEM" if buffer.role == "prefetch" else "keep it in VMEM"
        self.report(
            event.node,
            f"This {action} {label(buffer)}, but SMEM takes one scalar at a time, so TPU lowering fails; "
            f"give one integer for each dimension{example if buffer.parameter else ''}, or {other_way}",
            once=buffer.key,
        )

    visit_Store = visit_Load


def _is_vector(event: Load | Store) -> bool:
    kinds = {pick.kind for pick in event.indexing.picks}
    if not kinds <= {"int", "slice", "ds"}:
        return False
    if event.view.shape is not None:
        return bool(event.view.shape)
    stored = event.value.value if isinstance(event, Store) else None
    if not kinds <= {"int"} or (isinstance(stored, Array) and stored.shape):
        return True
    if kinds or any(isinstance(step, str) or step.picks for step in event.ref.steps):
        return False
    buffer = event.ref.buffer
    is_operand = buffer.window is None or buffer.window.whole
    return event.ref.dims in _indexed_shapes(event.trace) or (is_operand and _is_made_a_vector(buffer.origin.value))


def _is_made_a_vector(operand: Value) -> bool:
    """Whether it has a dimension whatever it was made from, as `jnp.array([scale])` and `scale[None]` do."""
    made = operand.event if isinstance(operand, Array) else None
    if isinstance(made, ValueIndex):
        return any(pick.kind in ("new", "slice") for pick in made.indexing.picks)
    first = next(iter(made.args.values), None) if isinstance(made, Call) else None
    if isinstance(made, Call) and made.name == "jnp.astype":
        return _is_made_a_vector(first)
    is_listed = isinstance(made, Call) and made.name in ("jnp.array", "jnp.asarray") and type(first) in (list, tuple)
    return is_listed or (isinstance(made, Call) and made.name in _ADD_A_DIMENSION)


@remembered
def _indexed_shapes(trace: Trace) -> set[Dims]:
    """The shapes of unknown rank that the kernel shows to have a dimension, by indexing a Ref or an array of them."""
    uses = [(event.array.dims, event.indexing) for event in trace.of_type(ValueIndex)]
    uses += [(event.ref.dims, event.indexing) for event in trace.of_type(Load) if event.result.sure]
    return {
        dims
        for dims, indexing in uses
        if isinstance(dims, Unknown) and any(pick.kind in ("int", "slice", "ds") for pick in indexing.picks)
    }
