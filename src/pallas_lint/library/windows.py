"""BlockSpecs: the blocks that they cut, and their index maps."""

from __future__ import annotations

import contextlib
import re

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import BlockKind, RegionKind
from pallas_lint.ir.launches import BlockDim, BlockMapping, Launch, Region, Trace
from pallas_lint.ir.objects import BLOCK_SPECS
from pallas_lint.ir.ops import Call
from pallas_lint.ir.parameters import parameters_of
from pallas_lint.ir.traced import Array, Dims, Shape, kind_of
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Obj, Value
from pallas_lint.library.bodies import call_body
from pallas_lint.library.objects import construct, is_malformed
from pallas_lint.library.operands import as_size, scalar
from pallas_lint.symbolic.symbols import SymExpr, attribute, is_shape, length, of, product
from pallas_lint.syntax.source import Source

_SUBCLASS = re.compile(r"\wBufferedRef|BufferedRef\w|class \w+\([\w.]*BufferedRef")
_SIZED = {"pl.Blocked": BlockKind.BLOCKED, "pl.Element": BlockKind.ELEMENT}


@models(" ".join(BLOCK_SPECS))
def _block_spec(t: Tracer, call: Call) -> Value:
    spec = construct(t, call.name, call.args)
    if is_malformed(spec):
        return t.fresh()
    if spec.get("index_map") is not None and not (t.in_foreign_code or t.muted):
        t.pending.append(lambda: spec in t.mapped or cut(t, None, Arg(spec, call.node), None, []))
    return spec


def _block_dim(t: Tracer, entry: Value) -> BlockDim:
    entry = t.resolve(entry)
    kind = kind_of(entry)
    if entry is None or kind in ("pl.Squeezed", "pl.squeezed"):
        return BlockDim(BlockKind.SQUEEZED, 1)
    if type(entry) is int or (
        type(entry) is SymExpr and (entry.kind or not (entry.may_be_traced or entry.op in ("call", "fresh")))
    ):
        return BlockDim(BlockKind.BLOCKED, as_size(t, entry))
    if kind in _SIZED and type(entry) is Obj and entry.get("padding") is None:
        return BlockDim(_SIZED[kind], as_size(t, entry.get("block_size")))
    return BlockDim(BlockKind.OTHER, t.fresh("size")) if type(entry) is Obj else BlockDim(BlockKind.UNKNOWN, None)


def block_dims(t: Tracer, window: BlockMapping) -> Dims:
    """The shape of the Ref that the kernel gets."""
    if window.whole:
        return window.array
    if window.block is None:
        given = window.spec and window.spec.get("block_shape")
        return given if type(given) is SymExpr and is_shape(given) else None
    sizes = [dim.size for dim in window.block if dim.kind is not BlockKind.SQUEEZED]
    return None if None in sizes else tuple(size for size in sizes if size is not None)


def _relate_sizes(t: Tracer, array: SymExpr, shape: Shape) -> None:
    """Now that it is known to be an array of this shape, say what its `len` and its `size` are."""
    for name, size in ((length(array), shape[0]), (attribute(array, "size"), product(shape))):
        t.constraints.define(name, size)


def cut(t: Tracer, launch: Launch | None, site: Arg, array: Dims, prefetched: list[Value]) -> BlockMapping:
    """The window of a BlockSpec onto an array. `prefetched` is what its index map gets after the grid's indices."""
    spec = site.value
    assert type(spec) is Obj
    window = BlockMapping(spec, site, array)
    shape = t.expand(spec.get("block_shape"))
    if shape is None:
        window.whole = True
    elif isinstance(shape, (tuple, list)) and UNKNOWN_ITEMS not in shape:
        window.block = tuple(_block_dim(t, entry) for entry in shape)
        if isinstance(array, SymExpr):
            window.array = t.assume_rank(array, len(window.block))
        if window.array_shape and isinstance(array, SymExpr) and array.op == "." and array.atom:
            _relate_sizes(t, array.atom.args[0], window.array_shape)
    index_map = spec.arg("index_map")
    if index_map is None or index_map.value is None:
        window.indices = None if window.block is None else (0,) * len(window.block)
        return window
    earlier = t.mapped.get(spec)
    if earlier is not None and earlier[0] is launch:
        window.indices, window.results = earlier[1].indices, earlier[1].results
        return _note_single_steps(t, window)
    t.mapped[spec] = launch, window
    is_inner = launch is not None and launch.is_pipeline
    with (
        contextlib.nullcontext() if is_inner else t.tracing(Trace(t.constraints, is_kernel=True, is_index_map=True)),
        t.inside(Region(RegionKind.INDEX_MAP, spec.kind, spec.node, launch=launch)),
    ):
        _trace_index_map(t, launch, window, index_map, prefetched)
    return _note_single_steps(t, window)


def _note_single_steps(t: Tracer, window: BlockMapping) -> BlockMapping:
    for dim, index, extent in zip(window.block or (), window.indices or (), window.array_shape or (), strict=False):
        if (
            type(index) is SymExpr
            and index.atom
            and dim.size is not None
            and t.constraints.less(dim.size, extent) is False
        ):
            t.constraints.single_steps.add(index.atom)
    return window


def _extends_buffered_ref(source: Source) -> bool:
    return "BufferedRef" in source.text and _SUBCLASS.search(source.code) is not None


def _trace_index_map(
    t: Tracer, launch: Launch | None, window: BlockMapping, index_map: Arg, prefetched: list[Value]
) -> None:
    node = index_map.node
    values: list[Value]
    if launch is not None and launch.map_arity is not None:
        values = [scalar(t, of(axis), node) for axis in launch.axes]
        values += [t.fresh(may_be_traced=True) for _ in range(launch.map_arity - len(values))]
    elif launch is None or launch.grid is None:
        parameters = parameters_of(index_map.value)
        values = [t.fresh(may_be_traced=True) for _ in range(parameters.least if parameters else 0)] + [UNKNOWN_ITEMS]
    else:
        values = [*(scalar(t, of(axis), node) for axis in launch.axes), *prefetched]
    result = t.expand(call_body(t, "index_map", index_map, Args.of(node, *values), launch, carries=None))
    last = t.returned
    returned = last.result if last and last.result.value is result else Arg(result, node)
    if isinstance(result, (tuple, list)):
        window.results = returned.items()
    elif type(result) in (int, float) or (type(result) is Array and result.is_leaf and result.shape is not None):
        window.results = [returned]
    else:
        t.escape(result)
        return
    t.escape(result)
    if all(arg.value is not UNKNOWN_ITEMS for arg in window.results):
        known = (int, SymExpr, Array)
        sizes = (as_size(t, a.value) if type(a.value) in known else t.fresh("int", True) for a in window.results)
        window.indices = tuple(sizes)
        if (launch is None or launch.is_pipeline) and any(map(_extends_buffered_ref, t.modules)):
            window.indices = None  # Such a subclass may make what it likes of the result.
        else:
            t.emit(ops.IndexMap(returned.node, window, returned, launch))
