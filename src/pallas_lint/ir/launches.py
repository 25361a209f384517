"""A launch in any spelling, and the trace of its kernel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import libcst as cst

from pallas_lint.ir.kinds import BlockKind, Core, RegionKind, Role
from pallas_lint.ir.traced import Array, Buffer, Dims, Ref, Shape
from pallas_lint.ir.values import Arg, Args, Obj, Value, function_of
from pallas_lint.symbolic.constraints import Constraints
from pallas_lint.symbolic.symbols import Axis, Size, SymExpr, is_shape

if TYPE_CHECKING:
    from pallas_lint.ir.ops import Doubt, Op
    from pallas_lint.syntax.source import Chunk

E = TypeVar("E", bound="Op")

PALLAS_CALL, PL_KERNEL, CORE_MAP, GPU_KERNEL = "pl.pallas_call", "pl.kernel", "pl.core_map", "plgpu.kernel"
TPU_PIPELINE, GPU_PIPELINE = "pltpu.emit_pipeline", "plgpu.emit_pipeline"
WARP_PIPELINE = "plgpu.emit_pipeline_warp_specialized"
PIPELINES = (TPU_PIPELINE, GPU_PIPELINE, WARP_PIPELINE)
GRID_SPEC_FIELDS = ("grid", "in_specs", "out_specs", "scratch_shapes", "num_scalar_prefetch")


def holds_a_bare_size(out_shape: Value, depth: int = 4) -> bool:
    """Whether an integer or a shape stands where a shape with a dtype belongs."""
    if isinstance(out_shape, (tuple, list, dict)):
        parts = out_shape.values() if isinstance(out_shape, dict) else out_shape
        return depth > 0 and any(holds_a_bare_size(part, depth - 1) for part in parts)
    if type(out_shape) is SymExpr:
        return out_shape.kind in ("int", "size") or is_shape(out_shape)
    return type(out_shape) is int


class BlockDim(NamedTuple):
    kind: BlockKind
    size: Size | None


@dataclass(eq=False)
class BlockMapping:
    """How a BlockSpec cuts one array. With no spec, or one without a block shape, `whole` is set."""

    spec: Obj | None
    site: Arg  # The spec as the launch names it.
    array: Dims
    whole: bool = False
    block: tuple[BlockDim, ...] | None = None  # None if its rank is unknown.
    indices: tuple[Size, ...] | None = None  # The index map's result over the launch's axes; None if unknown.
    results: list[Arg] = field(default_factory=list)  # The same, as values with their expressions.
    backing: Ref | None = None  # For a pipeline: the Ref that the blocks are copied from or to.

    @property
    def array_shape(self) -> Shape | None:
        return self.array if type(self.array) is tuple else None


@dataclass(eq=False)
class Launch:
    """A kernel or pipeline with its grid and specs. `kind` is the launcher's short name."""

    kind: str
    args: Args
    kernel: Arg
    parent: Launch | None = None  # The launch whose body built it.
    grid_spec: Value = None
    grid: tuple[Size, ...] | None = None  # None if its rank is unknown. A dynamic axis has a size that may be traced.
    grid_sources: dict[int, cst.CSTNode] = field(default_factory=dict)  # By axis, a helper's expression for it.
    grid_items: list[Arg] = field(default_factory=list)  # Each size as the user gave it.
    axes: tuple[Axis, ...] = ()
    axis_names: dict[Value, Axis] | None = None  # For `lax.axis_index`; None if not all are known.
    prefetch: int | None = 0
    map_arity: int | None = None  # If either of those is unknown: what the launch's other parts give an index map.
    operands: Args | None = None  # None if the file builds the launch and never calls it.
    counts: dict[Role, int | None] = field(default_factory=dict)  # The kernel's arguments.
    operand_leaves: int | None = None
    output_leaves: int | None = None
    buffers: list[Buffer] = field(default_factory=list)
    all_buffers_known: bool = True
    produced: dict[Buffer, Buffer] = field(default_factory=dict)  # A pipeline's manual barriers, each with its input.
    consumed: dict[Buffer, Buffer] = field(default_factory=dict)
    in_named_axes: bool = False  # Built under `shard_map` or the like, which binds more axis names.
    shard_maps: tuple[Args, ...] = ()  # The arguments of each `shard_map` that it runs under, outermost first.
    built_in: list[Chunk] = field(default_factory=list)  # The functions that were running when it was built.

    @property
    def node(self) -> cst.CSTNode:
        return self.args.node

    @property
    def name(self) -> str:
        function = function_of(self.kernel.value)
        return function.name if function else "?"

    @property
    def key(self) -> tuple[cst.CSTNode, cst.CSTNode]:
        """The same for this launch of this kernel on every path."""
        function = function_of(self.kernel.value)
        return self.node, function.node if function else self.kernel.node

    @property
    def mesh(self) -> Value:
        """The mesh of `pl.kernel` or `core_map`."""
        return (
            self.args.get("mesh", 0 if self.kind == CORE_MAP else None) if self.kind in (PL_KERNEL, CORE_MAP) else None
        )

    @property
    def is_pipeline(self) -> bool:
        return self.kind in PIPELINES

    def arg(self, name: str) -> Arg | None:
        """An argument of the launcher or of its grid spec, by `pallas_call`'s name (`out_shape`, not `out_type`)."""
        if self.grid_spec is not None and name in GRID_SPEC_FIELDS:
            spec = self.grid_spec
            return spec.arg(name) if type(spec) is Obj else Args(self.node, [], open=True).arg(name)
        if name == "out_shape":
            return self.args.keywords.get("out_type") or self.args.arg(name, 1)
        if name == "scratch_shapes":
            return self.args.keywords.get("scratch_types") or self.args.arg(name)
        return self.args.arg(name)

    def get(self, name: str, default: Value = None) -> Value:
        found = self.arg(name)
        return default if found is None else found.value

    def param(self, name: str) -> Arg | None:
        """A field of the compiler params: None if it is surely not given, an unknown value if it may be."""
        params = self.get("compiler_params")
        if params is None:
            return None
        return params.arg(name) if isinstance(params, Obj) else Args(self.node, [], open=True).arg(name)

    def with_role(self, *roles: Role) -> list[Buffer]:
        return [buffer for buffer in self.buffers if buffer.role in roles]


class Carried(NamedTuple):
    """What one turn of a loop hands to the next: as the body sees it, before the loop, after a turn, and in the end."""

    current: Value
    initial: Value
    following: Value
    final: Value


@dataclass(eq=False, slots=True)
class Region:
    """A traced body inside a kernel. It is traced once, however often it runs.

    A loop or a pipeline has `axes`; `while_loop` has none.
    """

    kind: RegionKind
    name: str  # The library function, such as "pl.when".
    node: cst.CSTNode
    parent: Region | None = None
    condition: Value = None  # An Array or a SymExpr, for "when".
    test: Size | None = None  # The condition over grid and loop indices, if the body runs just when it holds.
    axes: tuple[Axis, ...] = ()
    unrolled: bool = False
    launch: Launch | None = None  # For "pipeline" and "index_map".
    buffers: list[Buffer] = field(default_factory=list)  # For "scoped".
    carries: list[Carried] = field(default_factory=list)  # For "loop" and "pipeline".
    body: list[Op | Region] = field(default_factory=list)  # Its operations and inner regions, in order.
    is_python: bool = False  # It stands for the turns or the arms of a Python statement, so its values outlive it.
    closed: bool = False

    def chain(self) -> Iterator[Region]:
        """This region and those around it, innermost first."""
        region: Region | None = self
        while region is not None:
            yield region
            region = region.parent


@dataclass(eq=False)
class EntryPoint:
    """What the traces on all paths of one entry point share."""

    memo: dict[object, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Trace:
    """One run of a kernel's body, or of the code outside any launch.

    Code outside a launch counts as a kernel (`is_kernel`, with no `launch`) if it does what only kernels do.
    """

    constraints: Constraints
    launch: Launch | None = None
    is_kernel: bool = False
    is_index_map: bool = False  # Of a `pallas_call`. It counts as a kernel, but has no backend.
    body: list[Op | Region] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)  # The operations of the body at any depth, in order.
    finished: bool = False  # It ran to its end, so JAX would go on to lower it.
    buffers: list[Buffer] = field(default_factory=list)  # All that it allocates, or that its launch gives it.
    doubts: list[Doubt] = field(default_factory=list)
    scalars: dict[Size, Array] = field(default_factory=dict)  # The array behind each "traced" symbol.
    launches: bool = False  # It builds a launch of its own, so it is no kernel.
    shown: dict[str, cst.CSTNode] = field(default_factory=dict)  # Backends that its own source shows.
    backend: str | None = None  # None if unknown.
    interpreted: bool = False  # It certainly runs in an interpreter.
    is_called: bool = False  # It has the sizes of one call that the project makes.
    backend_reason: str = ""
    core: Core | None = None  # For a TPU kernel; None if unknown.
    semantics: str | None = None  # For Mosaic GPU: "Lane" or "Warpgroup".
    semantics_assumed: bool = False  # It follows from a JAX version that is only assumed.
    drops_unused: bool = False
    entry: EntryPoint = field(default_factory=EntryPoint)
    memo: dict[object, Any] = field(default_factory=dict)  # See `ops.remembered`.

    @property
    def tensorcore(self) -> bool:
        return self.core is Core.TENSOR

    @property
    def sparsecore(self) -> bool:
        return self.core in (Core.SCALAR, Core.VECTOR)

    @property
    def was_skipped(self) -> bool:
        return any(doubt.reason is doubt.reason.SKIPPED for doubt in self.doubts)

    def of_type(self, kind: type[E]) -> Iterator[E]:
        return (op for op in self.ops if isinstance(op, kind))
