"""A kernel reads or writes more than one scalar of a Ref in SMEM."""

from __future__ import annotations

from pallas_lint.checks.base import Rule
from pallas_lint.checks.tpu.kernels import identity, is_lowered_access, label
from pallas_lint.model.events import Load, Store, ValueIndex, remembered
from pallas_lint.model.launches import Trace
from pallas_lint.model.symbolic.algebra import show
from pallas_lint.model.symbolic.symbols import Unknown
from pallas_lint.model.traced import Array, Dims


class VectorAccessToSmem(Rule):
    code = "PAL308"
    name = "vector-access-to-smem"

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
            once=identity(buffer),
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
    return not kinds and event.ref.dims == event.ref.buffer.dims and event.ref.dims in _indexed_shapes(event.trace)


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
