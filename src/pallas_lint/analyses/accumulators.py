"""What a stored value depends on: the stores that add to a Ref, and those that start it afresh."""

from __future__ import annotations

from collections.abc import Container, Iterable

from pallas_lint.ir.kinds import Action, Role
from pallas_lint.ir.ops import Call, Effect, Load, Op, Store, ValueUpdate
from pallas_lint.ir.traced import Array, Buffer, Indexing, Ref
from pallas_lint.symbolic import algebra
from pallas_lint.symbolic.conditions import Condition, as_condition, negate
from pallas_lint.symbolic.symbols import Axis

# The result is one of the alternatives, so it is spoilt only if the choice is, or if all of them are.
_CHOICES = ("jnp.where", "lax.select", "lax.select_n")
_BRANCHES = ("lax.cond", "lax.switch")
# These can give a clean result from a spoilt operand.
_MENDING = (
    "select", "piecewise", "choose", "nan_to_num", "fmax", "fmin", "nanmax", "nanmin", "nansum", "isnan", "concatenate",
    "concat", "stack", "dynamic_update_slice", "dynamic_update_slice_in_dim", "dynamic_update_index_in_dim",
    "bitwise_and", "logical_and", "bitwise_or", "logical_or", "isfinite",
)  # fmt: skip
_PRODUCTS = ("jnp.multiply", "lax.mul")
_ATOMIC_UPDATES = ("atomic_add", "atomic_max", "atomic_min", "atomic_or", "atomic_xor")


def _inherits(array: Array, spoilt: Container[Array]) -> bool:
    """Whether an array with a spoilt parent is spoilt itself."""
    op = array.op
    if isinstance(op, ValueUpdate):
        return op.method != "set"
    if not isinstance(op, Call):
        return True
    if op.name in _CHOICES:
        chooser, *others = [type(arg.value) is Array and arg.value in spoilt for arg in op.args]
        return chooser or all(others)
    if op.name in _BRANCHES:
        return len(array.parents) > 1 and all(parent in spoilt for parent in array.parents)
    if (loop := array.region) and loop.node is op.node:  # A carry: what counts is the value that it starts with.
        start = array.parents[0]
        return start in spoilt and not (start.region and loop in start.region.chain())
    dtype = array.known_dtype
    return op.name.rpartition(".")[2] not in _MENDING and not (op.name in _PRODUCTS and dtype and dtype.kind != "float")


class Flow:
    """The flow of data into some stores."""

    def __init__(self, stores: Iterable[Store]) -> None:
        self._stores: dict[Array, list[Store]] = {}
        self._children: dict[Array, list[Array]] = {}
        for store in stores:
            if type(value := store.value.value) is Array:
                self._stores.setdefault(value, []).append(store)
        stack, seen = list(self._stores), set(self._stores)
        while stack:
            array = stack.pop()
            for parent in array.parents:
                self._children.setdefault(parent, []).append(array)
                if parent not in seen:
                    seen.add(parent)
                    stack.append(parent)

    def spoilt_arrays(self, sources: Iterable[Array]) -> dict[Array, None]:
        """Those that hold garbage if the sources do."""
        pending = list(sources)
        spoilt = dict.fromkeys(pending)
        while pending:
            for child in self._children.get(pending.pop(), ()):
                if child not in spoilt and _inherits(child, spoilt):
                    spoilt[child] = None
                    pending.append(child)
        return spoilt

    def spoilt_by(self, load: Load) -> list[Store]:
        return [store for array in self.spoilt_arrays([load.result]) for store in self._stores.get(array, ())]


def _is_load_of(array: Array, buffer: Buffer) -> bool:
    return type(array.op) is Load and array.op.ref.buffer is buffer


def reads(store: Store, buffer: Buffer) -> bool:
    """Whether any of the buffer's contents go into the stored value."""
    value = store.value.value
    return type(value) is Array and any(_is_load_of(array, buffer) for array in value.ancestors())


def accumulates(op: Op, buffer: Buffer) -> bool:
    """Whether what a store or an atomic leaves in the buffer rests, at every step, on what the buffer held."""
    if isinstance(op, Effect):
        return op.via.endswith(_ATOMIC_UPDATES)
    if not isinstance(op, Store) or type(value := op.value.value) is not Array:
        return False
    loads = [a for a in value.ancestors() if _is_load_of(a, buffer) and not getattr(a.op, "masked", False)]
    return bool(loads) and value in Flow([op]).spoilt_arrays(loads)


def restarts_when(store: Store, buffer: Buffer) -> tuple[Call, Condition] | None:
    """For a store such as `where(first, 0, ref[...]) + x`: the choice, and when it passes over the old contents."""
    found = []
    value = store.value.value
    for array in value.ancestors() if type(value) is Array else ():
        call = array.op
        if isinstance(call, Call) and call.name in _CHOICES[:2] and len(call.args.positional) == 3:
            test, *others = call.args.values
            old = [type(x) is Array and any(_is_load_of(a, buffer) for a in x.ancestors()) for x in others]
            if old[0] != old[1]:
                condition = as_condition(test.term) if type(test) is Array and test.term is not None else None
                found.append(None if condition is None else (call, negate(condition) if old[0] else condition))
    return found[0] if len(found) == 1 else None


def writes(buffer: Buffer) -> list[Op]:
    """The operations that may change the buffer."""
    return [e for e in buffer.log if type(e) is not Load and not (isinstance(e, Effect) and e.action is Action.READ)]


def index_terms(view: Ref) -> list[object]:
    """What decides which elements of the whole array a view shows: its indices, and the block's."""
    window = view.buffer.window
    picks = [pick for step in view.steps if isinstance(step, Indexing) for pick in step.picks]
    return [*(pick.start for pick in picks), *((window and window.indices) or ())]


def varies_with(store: Store) -> set[Axis]:
    """The axes along which the stored value visibly changes, through the inputs that it is computed from."""
    value = store.value.value
    loads = (array.op for array in value.ancestors()) if type(value) is Array else ()
    views = (load.view for load in loads if type(load) is Load and load.ref.buffer.role is Role.INPUT)
    return set(algebra.axes(*(term for view in views for term in index_terms(view))))
