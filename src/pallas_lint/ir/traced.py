"""Arrays, Refs and the memory behind them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeGuard, final

import libcst as cst

from pallas_lint.ir.dtypes import DType, ElementType
from pallas_lint.ir.kinds import IndexKind, Role, Space
from pallas_lint.ir.values import Arg, Lib, Obj, Value
from pallas_lint.symbolic.symbols import Size, SymExpr, product

if TYPE_CHECKING:
    from pallas_lint.ir.launches import BlockMapping, Launch, Region, Trace
    from pallas_lint.ir.ops import Doubt, Op

Shape: TypeAlias = "tuple[Size, ...]"
Dims: TypeAlias = "Shape | SymExpr | None"  # A SymExpr is a shape of unknown rank that still has an identity.


class Shaped:
    __slots__ = ("dims", "dtype")

    dims: Dims
    dtype: ElementType

    @property
    def shape(self) -> Shape | None:
        """None if even the rank is unknown."""
        return self.dims if type(self.dims) is tuple else None

    @property
    def size(self) -> int | None:
        """The number of elements, if it is a known number."""
        total = None if self.shape is None else product(self.shape)
        return total if isinstance(total, int) else None

    @property
    def known_dtype(self) -> DType | None:
        return self.dtype if isinstance(self.dtype, DType) else None


@final
class Array(Shaped):
    """A JAX array, traced or not, or a NumPy array.

    `parents` is the data flow into it, and `op` made it. `term` is its value as a function of grid and loop indices,
    for scalars. `used` says that it flows into a store, an index, a condition or unknown code. An array that is not
    `sure` may be a tuple or dict of arrays, or a Ref out of one; `source` is the unknown value that it stands for.
    """

    __slots__ = ("is_leaf", "node", "numpy", "op", "parents", "region", "source", "term", "trace", "used", "weak")

    def __init__(self, dims: Dims, dtype: ElementType, node: cst.CSTNode, trace: Trace, region: Region | None) -> None:
        self.dims = dims
        self.dtype = dtype
        self.node = node
        self.trace = trace
        self.region = region
        self.parents: list[Array] = []
        self.op: Op | None = None
        self.term: Size | None = None
        self.source: SymExpr | None = None
        self.weak = self.used = self.numpy = False
        self.is_leaf = True

    def mark_used(self) -> None:
        stack = [self]
        while stack:
            array = stack.pop()
            if not array.used:
                array.used = True
                stack += array.parents

    def ancestors(self) -> Iterator[Array]:
        """This array and all that it was computed from."""
        seen = {self}
        stack = [self]
        while stack:
            array = stack.pop()
            yield array
            fresh = [parent for parent in array.parents if parent not in seen]
            seen.update(fresh)
            stack += fresh


@dataclass(eq=False)
class Buffer:
    """One piece of memory that a kernel sees, whatever views are taken of it."""

    role: Role
    origin: Arg  # The operand, or the entry of `out_shape` or of the scratch list.
    launch: Launch | None = None
    space: Space | None = None  # None if unknown.
    name: str = "a Ref"
    parameter: cst.Name | None = None  # Where the kernel names it: a parameter, or a target that unpacks `*refs`.
    position: int | None = None  # Among the flattened operands, outputs or scratch entries.
    dims: Dims = None  # As the kernel sees it.
    dtype: ElementType = None
    window: BlockMapping | None = None
    transforms: Value = ()
    is_leaf: bool = True  # If not, it may be several buffers, or None.
    aliased: bool = False  # It is, or may be, in `input_output_aliases`.
    result: Array | None = None  # For an output: the array that the caller gets.
    doubts: list[Doubt] = field(default_factory=list)  # Where unknown code may have read, written or awaited it.
    log: list[Op] = field(default_factory=list)  # Its Load, Store and Effect operations, in order.

    @property
    def shape(self) -> Shape | None:
        return self.dims if type(self.dims) is tuple else None

    @property
    def key(self) -> tuple[cst.CSTNode, str, int]:
        """The same on every path. Unnamed buffers from one expression, as in `[shape] * 2`, are counted."""
        if self.parameter or self.launch is None:
            return self.parameter or self.origin.node, self.name, 0
        twins = [other for other in self.launch.buffers if other.origin.node is self.origin.node]
        return self.origin.node, self.name, twins.index(self) if self in twins else 0

    @property
    def is_seen_whole(self) -> bool:
        """Whether the log holds all that happens to it."""
        return self.is_leaf and not self.doubts

    def is_followed_to(self, op: Op) -> bool:
        """Whether all that has happened to it up to the operation is known."""
        return all(doubt.trace is op.trace and doubt.position > op.position for doubt in self.doubts)

    def name_as(self, name: cst.Name) -> None:
        self.name, self.parameter = name.value, name


class DimIndex(NamedTuple):
    """What an index does to one dimension.

    `start` counts from the front. `extent` is the dimension's own size. `written` is the index as the user wrote it; it
    is None for a dimension that `...` or a short index leaves whole.
    """

    kind: IndexKind
    start: Size | None = None
    size: Size | None = None
    step: Size | None = 1
    traced: bool = False
    extent: Size | None = None
    written: Arg | None = None

    @property
    def is_whole(self) -> bool:
        return (
            self.kind in (IndexKind.SLICE, IndexKind.DS)
            and self.start == 0
            and self.step == 1
            and self.size == self.extent
        )


class Indexing(NamedTuple):
    """An index, one DimIndex for each dimension if `aligned`. Otherwise only the written ones are listed."""

    picks: tuple[DimIndex, ...]
    aligned: bool
    dims: Dims  # Of the result.


@final
class Ref(Shaped):
    """A buffer, or a view of it. Each of `steps` is an Indexing, or the name of a method such as "reshape"."""

    __slots__ = ("buffer", "is_leaf", "source", "steps")

    def __init__(self, buffer: Buffer, dims: Dims, dtype: ElementType, steps: tuple[Indexing | str, ...] = ()) -> None:
        self.buffer = buffer
        self.dims = dims
        self.dtype = dtype
        self.steps = steps
        self.source: SymExpr | None = None  # The unknown operand behind it, which may be None.
        self.is_leaf = True  # If not, it may be a tuple, dict or object of Refs.

    @classmethod
    def whole(cls, buffer: Buffer) -> Ref:
        return cls(buffer, buffer.dims, buffer.dtype)

    @property
    def name(self) -> str:
        return self.buffer.name


@final
@dataclass(eq=False, slots=True)
class At:
    """`x.at`, of a Ref or an array; with `indexing`, an array's `x.at[i]`."""

    target: Ref | Array
    indexing: Indexing | None = None
    indices: tuple[Array, ...] = ()


def is_float(value: Value) -> bool:
    """Whether it is surely a floating-point number, or an array of them."""
    if type(value) is Array:
        return value.known_dtype is not None and value.known_dtype.kind == "float"
    return type(value) is float or (type(value) is SymExpr and value.kind == "float")


def kind_of(value: Value) -> str:
    """The short name of a library object's class, or of an enum member; else empty."""
    return value.kind if type(value) is Obj else value.name if type(value) is Lib else ""


def is_obj(value: Value, *kinds: str) -> TypeGuard[Obj]:
    return type(value) is Obj and value.kind in kinds


def axis_list(axis: Value, rank: int) -> list[int] | None:
    """An `axis` argument as positions from the front; None if it is unknown or out of range."""
    axes = axis if isinstance(axis, (tuple, list, range)) and len(axis) <= rank else [axis]
    positions = [a % rank for a in axes if type(a) is int and -rank <= a < rank]
    return positions if len(positions) == len(axes) else None
