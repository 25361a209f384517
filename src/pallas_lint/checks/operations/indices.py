"""What an index does to an array, in the terms of the table of operations."""

from __future__ import annotations

from itertools import takewhile
from typing import NamedTuple

from pallas_lint.ir.dtypes import BOOL
from pallas_lint.ir.kinds import IndexKind, Space
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Call, Load, Op, Store, ValueIndex, remembered
from pallas_lint.ir.traced import Array, DimIndex, Indexing, Ref, Shape
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import SymExpr

# In the order in which they decide what JAX turns the whole index into.
PHRASES = {
    "index array": "an array indexed by another array",
    "reversal": "a slice of an array with a step",
    "stride": "a slice of an array with a step",
    "traced integer": "an array indexed by a traced value",
    "negative integer": "an array indexed by a negative integer",
    "integer": "an array indexed by an integer",
    "slice": "a slice of an array",
}
_SHAPE_KEEPING = ("jnp.astype", "jnp.add", "jnp.subtract", "jnp.multiply", "jnp.divide", "jnp.negative", "jnp.exp")


class Cut(NamedTuple):
    """One dimension's index. It may be one of the table's variants in `spared_as`, or with `surely_spared` it is."""

    kind: str
    pick: DimIndex
    spared_as: frozenset[str] = frozenset()
    surely_spared: bool = False

    @property
    def phrase(self) -> str:
        return PHRASES[self.kind]


def shape_of(value: object, op: Op) -> Shape | None:
    """The shape of an array or a Ref, with all that the path knows put in."""
    shape = op.constraints.expand(value.dims) if isinstance(value, Array | Ref) else None
    return shape if type(shape) is tuple else None


def rank_of(array: Array, op: Op) -> int | None:
    """A store does not broadcast, so the place that an array goes to shows its rank too."""
    shape = shape_of(array, op)
    shape = stored_shapes(op.trace).get(array) if shape is None else shape
    return None if shape is None else len(shape)


@remembered
def stored_shapes(trace: Trace) -> dict[Array, Shape]:
    """The shape of the place that each array is stored to, as it is or scaled or cast."""
    shapes = {}
    for store in trace.of_type(Store):
        value, shape = store.value.value, store.view.shape
        while shape is not None and isinstance(value, Array) and value not in shapes:
            shapes[value] = shape
            value = value.parents[0] if len(value.parents) == 1 and _keeps_shape(value.op) else None
    return shapes


def takes_one_element(op: ValueIndex) -> bool:
    """Whether an integer for each dimension makes a scalar of the array."""
    picks = op.indexing.picks
    if not picks or any(pick.kind is not IndexKind.INT for pick in picks):
        return False
    return op.result.dims == () or (op.array.shape is None and _highest_ranks(op.trace).get(op.array) == len(picks))


@remembered
def _highest_ranks(trace: Trace) -> dict[Array, int]:
    """An operand of an elementwise operation has no more dimensions than the place that the result is stored to."""
    ranks: dict[Array, int] = {}
    for store in trace.of_type(Store):
        stack = [store.value.value]
        while stack and store.view.shape is not None:
            if type(array := stack.pop()) is Array and array not in ranks:
                ranks[array] = len(store.view.shape)
                stack += array.parents if type(array.op) is Call and array.op.name in _SHAPE_KEEPING else ()
    return ranks


def _keeps_shape(op: Op | None) -> bool:
    """For an operation on one array. Another operand that is unknown may broadcast it."""
    if not isinstance(op, Call) or op.name not in _SHAPE_KEEPING:
        return False
    return op.name == "jnp.astype" or all(type(arg.value) in (Array, int, float) for arg in op.args)


def leading_picks(ref: Ref) -> list[DimIndex]:
    """What the latest index does to the first dimensions of a view, even one of unknown rank. Integers are left out."""
    last = next((step for step in reversed(ref.steps) if not isinstance(step, Indexing) or step.picks), None)
    if not isinstance(last, Indexing):
        return []
    picks = takewhile(lambda pick: pick.kind in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS), last.picks)
    in_front = takewhile(lambda pick: last.aligned or counts_from_front(pick), picks)
    return [pick for pick in in_front if pick.kind is not IndexKind.INT]


def counts_from_front(pick: DimIndex) -> bool:
    """For an index of unknown rank: whether no `...` comes before this part."""
    extent = pick.extent.atom if isinstance(pick.extent, SymExpr) else None
    return extent is not None and extent.op == "[]" and type(extent.args[1]) is int and extent.args[1] >= 0


def is_traced_here(array: Array, op: Op) -> bool:
    """Whether it is surely a JAX array that the kernel loaded or computed."""
    return (array.is_leaf or array.source in op.constraints.arrays) and not array.numpy and array.trace is op.trace


def ref_behind(array: Array) -> str:
    """For a message: the Ref that the array was loaded from."""
    return f"the Ref `{array.op.ref.name}`" if isinstance(array.op, Load) else "a Ref"


def is_index_array(pick: DimIndex) -> bool:
    """Whether it gathers by integers. A Boolean mask fails in another way."""
    value = pick.written.value if pick.written else None
    if not isinstance(value, Array) or value.dtype == BOOL:
        return False
    loaded = value.op.indexing.picks if isinstance(value.op, Load) else ()
    is_sliced = any(each.kind in (IndexKind.SLICE, IndexKind.DS) for each in loaded)
    return pick.kind is IndexKind.ARRAY or (value.is_leaf and (is_sliced or _is_whole_vmem_buffer(value)))


def _is_whole_vmem_buffer(array: Array) -> bool:
    """VMEM cannot hold a buffer without dimensions."""
    load = array.op
    return (
        isinstance(load, Load) and load.ref.buffer.space is Space.VMEM and not (load.ref.steps or load.indexing.picks)
    )


def cuts_of(indexing: Indexing, constraints: Constraints) -> list[Cut]:
    cuts = filter(None, (_cut(pick, indexing, constraints) for pick in indexing.picks if pick.written))
    return sorted(cuts, key=lambda cut: list(PHRASES).index(cut.kind))


def _cut(pick: DimIndex, indexing: Indexing, constraints: Constraints) -> Cut | None:
    if is_index_array(pick):
        return Cut("index array", pick)
    if pick.kind in (IndexKind.INT, IndexKind.DS) and pick.traced:
        return Cut("traced integer", pick)
    if pick.kind is IndexKind.UNKNOWN and pick.traced:
        return _of_unknown_rank(pick, indexing)
    if pick.kind is IndexKind.INT:
        return _integer(pick, constraints)
    if pick.kind is not IndexKind.SLICE or pick.traced or not isinstance(step := constraints.resolve(pick.step), int):
        return None
    if step != 1:
        return Cut("stride" if step > 0 else "reversal", pick) if step else None
    return _slice(pick, constraints)


def _of_unknown_rank(pick: DimIndex, indexing: Indexing) -> Cut | None:
    """A traced index that may be a scalar or an array. Only a vector that indexes a vector can fare better."""
    index = pick.written.value if pick.written else None
    if not isinstance(index, Array) or not index.is_leaf or index.numpy or index.dtype == BOOL:
        return None
    is_from_smem = isinstance(index.op, Load) and index.op.ref.buffer.space is Space.SMEM
    if is_from_smem or sum(each.kind is not IndexKind.NEW for each in indexing.picks) > 1:
        return Cut("traced integer", pick)
    return Cut("index array", pick, frozenset({"vector"}))


def _integer(pick: DimIndex, constraints: Constraints) -> Cut:
    index = constraints.resolve(pick.written.value) if pick.written else None
    kind = "negative integer" if isinstance(index, int) and index < 0 else "integer"
    is_unit = None if pick.extent is None else constraints.equal(pick.extent, 1)
    if is_unit is False or (isinstance(index, int) and index not in (0, -1)):
        return Cut(kind, pick)
    return Cut(kind, pick, frozenset({"unit"}), bool(is_unit))


def _slice(pick: DimIndex, constraints: Constraints) -> Cut | None:
    written = pick.written.value if pick.written else None
    if not isinstance(written, slice) or (written.start in (None, 0) and written.stop is None):
        return None
    start, stop = constraints.resolve(written.start), constraints.resolve(written.stop)
    is_shorter = None if pick.size is None or pick.extent is None else constraints.less(pick.size, pick.extent)
    drops_an_end = (isinstance(start, int) and start > 0) or (isinstance(stop, int) and stop < 0)
    if drops_an_end or is_shorter or _is_fraction(stop, pick.extent, constraints):
        return Cut("slice", pick)
    return Cut("slice", pick, frozenset({"noop"}), is_shorter is False)


def _is_fraction(stop: object, extent: object, constraints: Constraints) -> bool:
    """Whether the stop is `extent // k`, which is less than the extent whatever that is."""
    atom = getattr(stop, "atom", None)
    if atom is None or atom.op != "//" or extent is None:
        return False
    return bool(atom.args[0] == constraints.resolve(extent) and isinstance(atom.args[1], int) and atom.args[1] > 1)
