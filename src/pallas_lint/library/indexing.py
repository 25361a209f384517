"""Indices, and indexing arrays."""

from __future__ import annotations

import itertools

import libcst as cst

from pallas_lint.interpreter.tracer import ATTRIBUTES, ITEM_STORES, SUBSCRIPTS, Tracer, handles
from pallas_lint.ir import ops, shapes
from pallas_lint.ir.dtypes import BOOL
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.traced import Array, At, DimIndex, Dims, Indexing, Ref, Shape, is_float, is_obj
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Native, Value
from pallas_lint.library.operands import as_size, consume, dims_of, dtype_of, scalar_term
from pallas_lint.library.shapes.elementwise import advice_to_fit
from pallas_lint.library.shapes.site import Operand, note_invalid
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, SymExpr, cdiv, item

_UPDATES = ("set", "add", "subtract", "multiply", "mul", "divide", "power", "min", "max", "apply")


def _parts(index: Arg) -> list[Arg]:
    return index.items() if type(index.value) is tuple else [index]


def _from_front(bound: Size, extent: Size | None) -> Size | None:
    is_negative = bound < 0 if isinstance(bound, int) else all(factor < 0 for factor in bound.terms.values())
    return bound if not is_negative else None if extent is None else extent + bound


def _slice(t: Tracer, part: Arg, given: slice[Value, Value, Value], extent: Size | None, target: Value) -> DimIndex:
    bounds = (given.start, given.stop, given.step)
    traced = next((bound for bound in bounds if type(bound) is Array), None)
    if traced is not None:
        t.emit(ops.Coercion(part.node, traced, "slice", target))
        t.escape(bounds)
    known = [bound for bound in bounds if bound is None or type(bound) is int or type(bound) is SymExpr]
    if len(known) < len(bounds):
        return DimIndex(IndexKind.SLICE, None, t.fresh("size"), None, traced is not None, extent, part)
    start, stop, step = known[0], known[1], 1 if known[2] is None else known[2]
    if isinstance(extent, int) and SymExpr not in map(type, bounds) and step and extent < 2**62:
        steps = range(extent)[slice(*(bound if isinstance(bound, int) else None for bound in known))]
        return DimIndex(IndexKind.SLICE, steps.start, len(steps), steps.step, False, extent, part)
    first = 0 if start is None else _from_front(start, extent)
    last = extent if stop is None else _from_front(stop, extent)
    if first is None or last is None or (isinstance(step, int) and step < 1):
        size = None if bounds == (None,) * 3 else t.fresh("size")
        return DimIndex(IndexKind.SLICE, first, size, step, False, extent, part)
    return DimIndex(IndexKind.SLICE, first, cdiv(last - first, step), step, False, extent, part)


def _is_integer(value: SymExpr) -> bool:
    return not value.may_be_traced and (value.kind in ("int", "size") or value.op in ("+", "//", "%"))


def _pick(t: Tracer, part: Arg, extent: Size | None, target: Value, arrays: list[Array]) -> DimIndex:
    value = t.resolve(part.value)
    if type(value) is slice:
        return _slice(t, part, value, extent, target)
    if type(value) is int or (type(value) is SymExpr and _is_integer(value)):
        return DimIndex(IndexKind.INT, _from_front(value, extent), 1, 1, False, extent, part)
    if type(value) is Array:
        consume(t, part, "index")
        arrays.append(value)
        dims = dims_of(t, value)
        if value.dtype != BOOL and (dims == () or (value.term is not None and type(dims) is not tuple)):
            return DimIndex(IndexKind.INT, scalar_term(t, value), 1, 1, True, extent, part)
        kind = IndexKind.ARRAY if type(dims) is tuple else IndexKind.UNKNOWN
        return DimIndex(kind, None, None, None, True, extent, part)
    if is_obj(value, "pl.ds", "pl.Slice"):
        given = [value.get("start"), value.get("size"), value.get("stride") or 1]
        for traced in (each for each in given if type(each) is Array):
            consume(t, Arg(traced, part.node), "index")
            arrays.append(traced)
        start, size, stride = (as_size(t, x) for x in given)
        return DimIndex(IndexKind.DS, start, size, stride, Array in map(type, given), extent, part)
    t.escape(value)
    return DimIndex(IndexKind.UNKNOWN, None, None, None, False, extent, part)


def _flaw(t: Tracer, target: Array | Ref, parts: list[Arg]) -> tuple[str, str, list[Arg]] | None:
    """What makes the index malformed, the advice, and the parts of it that the message names."""
    values = [part.value for part in parts]
    if values.count(...) > 1:
        return "but its index holds `...` twice", "keep one, and write `:` for the other axes", []
    if type(target) is Ref and target.is_leaf and None in values and len(values) > 1:
        return "but a Ref's index cannot add an axis", "load first, and index the value with `None`", []
    taken = sum(value is not None and value is not ... and value is not UNKNOWN_ITEMS for value in values)
    is_sure = type(target) is Array and all(type(value) is not bool for value in values)  # Refs have their own rule.
    if is_sure and target.shape is not None and taken > len(target.shape) and SymExpr not in map(type, values[-1:]):
        return f"but gets {taken} indices", "give it at most one for each axis", []
    for part in parts:
        if type(target) is Array and is_float(part.value):
            return "but only integers can be indices", "divide with `//`, or convert with `astype`", [part]
        if (
            type(mask := part.value) is Array
            and mask.dtype == BOOL
            and mask.shape
            and mask.trace is t.trace
            and t.in_launch
            and not mask.numpy
        ):
            return "but a traced mask cannot be an index", "select with `jnp.where`", [part]
    arrays = [(part, shape) for part in parts if type(part.value) is Array and (shape := part.value.shape)]
    for (a, left), (b, right) in itertools.combinations(arrays, 2):
        if shapes.clash(left, right) and BOOL not in (dtype_of(t, a.value)[0], dtype_of(t, b.value)[0]):
            return "but index arrays must broadcast", "give each an axis of its own, as in `[i[:, None], j]`", [a, b]
    return None


def analyse(t: Tracer, target: Array | Ref, index: Arg, node: cst.CSTNode) -> tuple[Indexing, list[Array]]:
    """What an index does to the target's dimensions, and the arrays in it. `node` is the whole expression."""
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
    if (flaw := _flaw(t, target, parts)) and not (type(target) is Array and target.numpy):
        named = flaw[2] or [
            Arg(target, node.value if type(node) is cst.Subscript else node, type(node) is cst.Subscript)
        ]
        note_invalid(t, node, Fault.INDEX, flaw[0], flaw[1], *(Operand.of(t, each) for each in named))
        return Indexing(tuple(picks), False, None), arrays
    return Indexing(tuple(picks), aligned, _result_dims(t, dims, picks, aligned, ... in values and not spare)), arrays


def _result_dims(t: Tracer, dims: Dims, picks: list[DimIndex], aligned: bool, has_empty_gap: bool) -> Dims:
    """Beside an index array, integers are index arrays too. Their shape goes where they are, or, if apart, in front."""
    if not aligned:
        return dims if all(pick.is_whole for pick in picks) and type(dims) is SymExpr else None
    kinds = [pick.kind for pick in picks]
    if IndexKind.UNKNOWN in kinds:
        return None
    advanced = [i for i, kind in enumerate(kinds) if kind is IndexKind.INT or kind is IndexKind.ARRAY]
    sizes = [t.fresh("size") if p.size is None else p.size for i, p in enumerate(picks) if i not in advanced]
    if IndexKind.ARRAY not in kinds:
        return tuple(sizes)
    arrays = [value for i in advanced if (written := picks[i].written) and type(value := written.value) is Array]
    if any(array.dtype == BOOL for array in arrays) or (has_empty_gap and len(advanced) > 1):
        return None
    gathered = (t.fresh("size") if n is None else n for n in shapes.broadcast([each.shape or () for each in arrays]))
    at = advanced[0] if advanced[-1] - advanced[0] < len(advanced) else 0
    return (*sizes[:at], *gathered, *sizes[at:])


@handles(SUBSCRIPTS, Array)
def _index_array(t: Tracer, array: Array, index: Arg, node: cst.CSTNode) -> Value:
    if type(index.value) is str:
        result = t.array(None, None, node, [array])
        result.is_leaf, result.trace = False, array.trace
        return result if not array.is_leaf else t.unknown(array)
    indexing, arrays = analyse(t, array, index, node)
    if array.numpy:
        for traced in arrays:
            if not traced.numpy:
                t.emit(ops.Coercion(index.node, traced, "index", array))
        if not indexing.dims or type(indexing.dims) is not tuple:
            return t.fresh(may_be_traced=False) if indexing.dims == () and not arrays else t.unknown(*arrays)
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
    indexing, arrays = analyse(t, target, index, node)
    if isinstance(target, Array):
        return At(target, indexing, tuple(arrays))
    for array in arrays:
        array.mark_used()
    return Ref(target.buffer, indexing.dims, target.dtype, (*target.steps, indexing))


def _check_update(t: Tracer, value: Operand, place: Shape, node: cst.CSTNode) -> None:
    if not shapes.broadcasts_to(value.shape or (), place):
        reason = f"which does not broadcast to the shape {show(place)} of its place"
        note_invalid(t, node, Fault.BROADCAST, reason, advice_to_fit(value, place) or "make the sizes agree", value)


@handles(ATTRIBUTES, At)
def _update(t: Tracer, at: At, name: str, node: cst.CSTNode) -> Value:
    array, indexing = at.target, at.indexing
    if indexing is None or not isinstance(array, Array) or name not in (*_UPDATES, "get"):
        return t.unknown(at)

    def call(args: Args) -> Value:
        operands = [consume(t, arg, f".at[].{name}") for arg in [Arg(array, node), *args.positional[:1]]]
        if name not in ("get", "apply") and args.positional and type(place := indexing.dims) is tuple:
            _check_update(t, Operand.of(t, args.positional[0]), place, args.node)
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
