"""Indices, and indexing arrays."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.tracer import ATTRIBUTES, ITEM_STORES, SUBSCRIPTS, Tracer, handles
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import BOOL
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.traced import Array, At, DimIndex, Dims, Indexing, Ref, is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Native, Value
from pallas_lint.library.operands import as_size, consume, dims_of, scalar_term
from pallas_lint.symbolic.symbols import Size, SymExpr, cdiv, item

_UPDATES = ("set", "add", "subtract", "multiply", "mul", "divide", "power", "min", "max", "apply")


def _parts(index: Arg) -> list[Arg]:
    return index.items() if type(index.value) is tuple else [index]


def _from_front(bound: Size, extent: Size | None) -> Size | None:
    is_negative = bound < 0 if isinstance(bound, int) else all(factor < 0 for factor in bound.terms.values())
    return bound if not is_negative else None if extent is None else extent + bound


def _slice(t: Tracer, part: Arg, extent: Size | None, target: Value) -> DimIndex:
    bounds = (part.value.start, part.value.stop, part.value.step)
    traced = next((bound for bound in bounds if type(bound) is Array), None)
    if traced is not None:
        t.emit(ops.Coercion(part.node, traced, "slice", target))
        t.escape(bounds)
    if any(bound is not None and type(bound) not in (int, SymExpr) for bound in bounds):
        return DimIndex(IndexKind.SLICE, None, t.fresh("size"), None, traced is not None, extent, part)
    start, stop, step = bounds
    step = 1 if step is None else step
    if isinstance(extent, int) and SymExpr not in map(type, bounds) and step and extent < 2**62:
        steps = range(extent)[slice(*bounds)]
        return DimIndex(IndexKind.SLICE, steps.start, len(steps), steps.step, False, extent, part)
    first = 0 if start is None else _from_front(start, extent)
    last = extent if stop is None else _from_front(stop, extent)
    if first is None or last is None or (isinstance(step, int) and step < 1):
        return DimIndex(
            IndexKind.SLICE, first, None if bounds == (None,) * 3 else t.fresh("size"), step, False, extent, part
        )
    return DimIndex(IndexKind.SLICE, first, cdiv(last - first, step), step, False, extent, part)


def _pick(t: Tracer, part: Arg, extent: Size | None, target: Value, arrays: list[Array]) -> DimIndex:
    value = t.constraints.resolve(part.value)
    kind = type(value)
    if kind is slice:
        return _slice(t, part, extent, target)
    if kind is int or (
        kind is SymExpr and not value.may_be_traced and (value.kind in ("int", "size") or value.op in ("+", "//", "%"))
    ):
        return DimIndex(IndexKind.INT, _from_front(value, extent), 1, 1, False, extent, part)
    if kind is Array:
        arrays.append(consume(t, part, "index"))
        dims = dims_of(t, value)
        if value.dtype != BOOL and (dims == () or (value.term is not None and type(dims) is not tuple)):
            return DimIndex(IndexKind.INT, scalar_term(t, value), 1, 1, True, extent, part)
        return DimIndex(
            IndexKind.ARRAY if type(dims) is tuple else IndexKind.UNKNOWN, None, None, None, True, extent, part
        )
    if is_obj(value, "pl.ds", "pl.Slice"):
        given = [value.get("start"), value.get("size"), value.get("stride") or 1]
        arrays += [consume(t, Arg(x, part.node), "index") for x in given if type(x) is Array]
        start, size, stride = (as_size(t, x) for x in given)
        return DimIndex(IndexKind.DS, start, size, stride, Array in map(type, given), extent, part)
    t.escape(value)
    return DimIndex(IndexKind.UNKNOWN, None, None, None, False, extent, part)


def analyse(t: Tracer, target: Array | Ref, index: Arg) -> tuple[Indexing, list[Array]]:
    """What an index does to the target's dimensions, and the arrays in it."""
    dims = dims_of(t, target)
    if index.value is ... or index.value == ():
        whole = [DimIndex(IndexKind.SLICE, 0, size, 1, False, size) for size in dims] if type(dims) is tuple else []
        return Indexing(tuple(whole), type(dims) is tuple, dims), []
    parts = _parts(index)
    values = [part.value for part in parts]
    taken = sum(value is not None and value is not ... for value in values)
    # One unknown index may be a tuple of any length.
    is_open = UNKNOWN_ITEMS in values or (
        len(parts) == 1 and type(values[0]) is SymExpr and not values[0].kind and values[0].atom
    )
    aligned = type(dims) is tuple and taken <= len(dims) and not (is_open and len(dims) > 1)
    left = list(dims) if type(dims) is tuple and aligned else []
    spare = len(left) - taken
    picks: list[DimIndex] = []
    arrays: list[Array] = []
    from_back = False
    for position, part in enumerate(parts):
        if part.value is None:
            picks.append(DimIndex(IndexKind.NEW, 0, 1, 1, False, None, part))
        elif part.value is ...:
            from_back = True
            picks += [DimIndex(IndexKind.SLICE, 0, size, 1, False, size) for size in left[: max(spare, 0)]]
            left = left[max(spare, 0) :]
        else:
            place = position - len(parts) if from_back else position
            guess = item(dims, place) if isinstance(dims, SymExpr) and None not in values and not is_open else None
            picks.append(_pick(t, part, left.pop(0) if left else guess, target, arrays))
    picks += [DimIndex(IndexKind.SLICE, 0, size, 1, False, size) for size in left]
    if type(target) is Ref and type(dims) is tuple:
        given = [pick for pick in picks if pick.written and pick.kind in (IndexKind.INT, IndexKind.SLICE, IndexKind.DS)]
        t.emit(ops.RefIndex(index.node, target, len(given)))
    return Indexing(tuple(picks), aligned, _result_dims(t, dims, picks, aligned)), arrays


def _result_dims(t: Tracer, dims: Dims, picks: list[DimIndex], aligned: bool) -> Dims:
    if not aligned:
        return dims if all(pick.is_whole for pick in picks) and type(dims) is SymExpr else None
    gathers = [pick for pick in picks if pick.kind is IndexKind.ARRAY]
    if any(pick.kind is IndexKind.UNKNOWN for pick in picks) or (
        gathers and any(pick.kind is IndexKind.INT for pick in picks)
    ):
        return None
    if len(gathers) > 1 or any(pick.written and pick.written.value.dtype == BOOL for pick in gathers):
        return None
    result: list[Size] = []
    for pick in picks:
        if pick.kind is IndexKind.ARRAY and pick.written:
            result += pick.written.value.shape
        elif pick.kind is not IndexKind.INT:
            result.append(t.fresh("size") if pick.size is None else pick.size)
    return tuple(result)


@handles(SUBSCRIPTS, Array)
def _index_array(t: Tracer, array: Array, index: Arg, node: cst.CSTNode) -> Value:
    if type(index.value) is str:
        result = t.array(None, None, node, [array])
        result.is_leaf, result.trace = False, array.trace
        return result if not array.is_leaf else t.unknown(array)
    indexing, arrays = analyse(t, array, index)
    if array.numpy:
        for traced in arrays:
            if not traced.numpy:
                t.emit(ops.Coercion(index.node, traced, "index", array))
        if not indexing.dims or type(indexing.dims) is not tuple:
            return t.fresh(may_be_traced=False) if indexing.dims == () and not arrays else t.unknown(arrays)
        result = t.array(indexing.dims, array.dtype, node, [array])
        result.numpy = True
        return result
    consume(t, Arg(array, node.value if type(node) is cst.Subscript else node), "index")
    result = t.array(indexing.dims, array.dtype, node, [array, *arrays])
    result.weak = array.weak
    if array.is_leaf or array.source in t.constraints.arrays:
        result.op = t.emit(ops.ValueIndex(node, array, indexing, result))
    else:
        result.dims, result.dtype = None, None
        result.is_leaf = type(index.value) not in (int, slice, SymExpr)
        if type(array.op) is ops.Load:
            t.escape(array)
    return result


@handles(ITEM_STORES, Array, At)
def _assign_item(t: Tracer, target: Array | At, index: Arg, value: Arg, node: cst.CSTNode) -> None:
    if isinstance(target, At) or (target.is_leaf and not target.numpy):
        t.emit(ops.ItemAssignment(node, target))
    t.escape(target, index.value, value.value)


@handles(SUBSCRIPTS, At)
def _index_at(t: Tracer, at: At, index: Arg, node: cst.CSTNode) -> Value:
    target = at.target
    indexing, arrays = analyse(t, target, index)
    if isinstance(target, Array):
        return At(target, indexing, tuple(arrays))
    for array in arrays:
        array.mark_used()
    return Ref(target.buffer, indexing.dims, target.dtype, (*target.steps, indexing))


@handles(ATTRIBUTES, At)
def _update(t: Tracer, at: At, name: str, node: cst.CSTNode) -> Value:
    array, indexing = at.target, at.indexing
    if indexing is None or not isinstance(array, Array) or name not in (*_UPDATES, "get"):
        return t.unknown(at)

    def call(args: Args) -> Value:
        operands = [consume(t, arg, f".at[].{name}") for arg in [Arg(array, node), *args.positional[:1]]]
        result = t.array(
            indexing.dims if name == "get" else array.dims,
            None if array.weak else array.dtype,
            args.node,
            [*operands, *at.indices],
        )
        if name == "get":
            result.op = t.emit(ops.ValueIndex(args.node, array, indexing, result))
        else:
            result.op = t.emit(ops.ValueUpdate(args.node, array, indexing, name, result))
        return result

    return Native("method", node, call, (array,))
