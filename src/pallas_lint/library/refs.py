"""Reading, writing and viewing Refs."""

from __future__ import annotations

import contextlib

import libcst as cst

from pallas_lint.interpreter.calls import call_library
from pallas_lint.interpreter.python.attributes import ARRAY_METHODS
from pallas_lint.interpreter.tracer import ATTRIBUTES, ITEM_STORES, SUBSCRIPTS, Tracer, handles, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import Action, IndexKind, Role, Space, Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, At, Indexing, Ref
from pallas_lint.ir.values import Arg, Args, Native, Value
from pallas_lint.library.arrays import shape_attribute
from pallas_lint.library.indexing import analyse
from pallas_lint.library.operands import as_dtype, consume, dims_of
from pallas_lint.library.shapes.conversions import repacked
from pallas_lint.library.shapes.rearranging import listed_sizes, reshaped, transposed
from pallas_lint.library.shapes.site import Operand, Refused, Site
from pallas_lint.symbolic.symbols import SymExpr

_METHODS = ("get", "set", "swap", "addupdate", "reshape", "bitcast", "transpose")
_NOT_FOR_REFS = ARRAY_METHODS | {"add", "subtract", "multiply", "mul", "divide", "power", "apply"}

# Where each function takes its index and its value, by position. The Ref comes first.
_LOADS = {"pl.load": 1, "plgpu.load": 1, "jax.ref.get": 1, "ref.get": 1, "pltpu.load": None, "pltriton.load": None}
_STORES = {
    **dict.fromkeys(("pl.store", "pl.swap", "jax.ref.set", "jax.ref.swap", "jax.ref.addupdate"), (1, 2)),
    **dict.fromkeys(("ref.set", "ref.swap", "ref.addupdate"), (2, 1)),
    **dict.fromkeys(("pltpu.store", "pltriton.store", "plgpu.store"), (None, 1)),
}


def _view(t: Tracer, ref: Ref, index: Arg, node: cst.CSTNode) -> tuple[Ref, Indexing]:
    index = Arg(..., index.node) if index.value is None else index  # Unlike an array's.
    indexing, arrays = analyse(t, ref, index, node)
    for array in arrays:
        array.mark_used()
    return Ref(ref.buffer, indexing.dims, ref.dtype, (*ref.steps, indexing)), indexing


def load(t: Tracer, ref: Ref, index: Arg, node: cst.CSTNode, via: Call | None = None) -> Array:
    view, indexing = _view(t, ref, index, node)
    result = t.array(view.dims, view.dtype, node)
    if view.dims is None and ref.buffer.space is Space.SMEM and all(p.kind is IndexKind.INT for p in indexing.picks):
        result.dims = () if ref.buffer.role is Role.PREFETCH or ref.buffer.window else None
    result.is_leaf = ref.is_leaf or type(index.value) not in (int, slice, SymExpr) or index.value == slice(None)
    masked = via is not None and via.args.get("mask") is not None
    result.op = t.emit(ops.Load(node, ref, view, indexing, result, via, masked))
    ref.buffer.log.append(result.op)
    return result


def store(t: Tracer, ref: Ref, index: Arg, value: Arg, node: cst.CSTNode, via: Call | None = None) -> None:
    view, indexing = _view(t, ref, index, node)
    t.escape(consume(t, value, "store"))
    masked = via is not None and via.args.get("mask") is not None
    augmented = type(value.node) is cst.AugAssign
    ref.buffer.log.append(t.emit(ops.Store(node, ref, view, indexing, value, via, masked, augmented)))


def act_on(t: Tracer, value: Value, action: Action, via: str, node: cst.CSTNode) -> None:
    """Log what a library function does to a Ref, or to each Ref in a tuple of them."""
    if type(value) is Ref:
        value.buffer.log.append(t.emit(ops.Effect(node, value, action, via)))
    elif isinstance(value, (tuple, list)):
        for part in value:
            t.tick()
            act_on(t, part, action, via, node)
    else:
        t.escape(value)


@handles(SUBSCRIPTS, Ref)
def _read(t: Tracer, ref: Ref, index: Arg, node: cst.CSTNode) -> Value:
    return t.unknown(ref) if type(index.value) is str else load(t, ref, index, node)


@handles(ITEM_STORES, Ref)
def _write(t: Tracer, ref: Ref, index: Arg, value: Arg, node: cst.CSTNode) -> None:
    store(t, ref, index, value, node)


@handles(ATTRIBUTES, Ref)
def _attribute(t: Tracer, ref: Ref, name: str, node: cst.CSTNode) -> Value:
    if name in ("shape", "ndim", "size", "dtype"):
        return shape_attribute(t, ref, name)
    if name == "at":
        return At(ref)
    first = Args(node, [Arg(ref, node.value, is_written=True) if isinstance(node, cst.Attribute) else Arg(ref, node)])
    if name == "T":
        return call_library(t, "ref.transpose", first, Spelling.METHOD)
    if name in _METHODS:
        return Native(
            "method", node, lambda args: call_library(t, f"ref.{name}", args.after(first), Spelling.METHOD), (ref,)
        )
    is_called = name in ARRAY_METHODS and t.callee is node  # A tree may have such a field, but hardly such a method.
    if is_called or (name in _NOT_FOR_REFS and ref.is_leaf):
        t.emit(ops.UsedAsArray(node, ref, f".{name}"))
    return t.fresh() if ref.is_leaf and name in ("memory_space", "sharding") else t.unknown(ref)


def _arguments(t: Tracer, call: Call, position: int | None) -> tuple[Value, Arg]:
    """The Ref and the index of a call that loads or stores."""
    for name in ("mask", "other"):
        t.escape(call.args.get(name))
    index = call.args.arg("idx", position) if position else None
    whole = index is None or index.value is None
    return next((arg.value for arg in call.args), None), Arg(..., call.node) if whole or not index else index


@models(" ".join(_LOADS))
def _load(t: Tracer, call: Call) -> Value:
    ref, index = _arguments(t, call, _LOADS[call.name])
    if type(ref) is Ref:
        return load(t, ref, index, call.node, call)
    t.escape(call.args.values)
    return t.array(None, None, call.node)


@models(" ".join(_STORES))
def _store(t: Tracer, call: Call) -> Value:
    index_at, value_at = _STORES[call.name]
    ref, index = _arguments(t, call, index_at)
    value = call.args.keywords.get("val") or call.args.keywords.get("x") or call.args.arg("value", value_at)
    if type(ref) is not Ref or value is None:
        t.escape([arg.value for arg in call.args])
        return t.fresh() if call.name.endswith("swap") else None
    old = load(t, ref, index, call.node, call) if call.name.endswith(("swap", "addupdate")) else None
    if call.name.endswith("addupdate"):
        added = value.value
        value = Arg(t.array(dims_of(t, added), getattr(added, "dtype", None), call.node, [old, added]), value.node)
    store(t, ref, index, value, call.node, call)
    return old if call.name.endswith("swap") else None


@models("ref.reshape ref.bitcast ref.transpose plgpu.transpose_ref")
def _rearrange(t: Tracer, call: Call) -> Value:
    first, *rest = list(call.args) or [Arg(None, call.node)]
    ref, step = first.value, "transpose" if "transpose" in call.name else call.name.removeprefix("ref.")
    if type(ref) is not Ref:
        return t.unknown(ref)
    site, whole = Site(t, call), Operand.of(t, first)
    given = rest[0].value if len(rest) == 1 else listed_sizes(site)
    dims, dtype = None, as_dtype(t, given) if step == "bitcast" else ref.dtype
    with contextlib.suppress(Refused):
        if step == "bitcast":
            dims = repacked(site, whole, dtype, -2 if whole.shape is None or len(whole.shape) > 1 else None)
        else:
            dims = (reshaped if step == "reshape" else transposed)(site, whole, given)
    return Ref(ref.buffer, dims, dtype, (*ref.steps, step))
