"""The types that SparseCore's vector functions give."""

from __future__ import annotations

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.dtypes import BOOL, INT32, ElementType
from pallas_lint.ir.kinds import Action
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Ref
from pallas_lint.ir.values import Value
from pallas_lint.library.operands import as_dtype, dims_of, dtype_of
from pallas_lint.library.refs import act_on


def _result(t: Tracer, call: Call, dims: Dims, dtype: ElementType) -> Array:
    values = [arg.value for arg in call.args]
    t.escape([value for value in values if not isinstance(value, (Array, Ref))])
    result = t.array(dims, dtype, call.node, values)
    result.op = call
    return result


def _type_of(t: Tracer, value: Value) -> tuple[Dims, ElementType]:
    return (dims_of(t, value), dtype_of(t, value)[0]) if type(value) is Array else (None, None)


@models("plsc.load_gather")
def _load_gather(t: Tracer, call: Call) -> Value:
    ref, indices = call.args.get("ref", 0), call.args.get("indices", 1)
    act_on(t, ref, Action.READ, call.name, call.node)
    first = indices[0] if isinstance(indices, (tuple, list)) and indices else None
    return _result(t, call, _type_of(t, first)[0], ref.dtype if type(ref) is Ref else None)


@models("plsc.cumsum plsc.cummax")
def _scan(t: Tracer, call: Call) -> Value:
    return _result(t, call, *_type_of(t, call.args.get("x", 0)))


@models("plsc.scan_count")
def _scan_count(t: Tracer, call: Call) -> Value:
    dims, _ = _type_of(t, call.args.get("x", 0))
    return _result(t, call, dims, INT32), _result(t, call, dims, BOOL)


@models("plsc.all_reduce_population_count plsc.all_reduce_ffs")
def _all_reduce(t: Tracer, call: Call) -> Value:
    dims, _ = _type_of(t, call.args.get("x", 0))
    return _result(t, call, dims if call.args.get("reduce", None, 1) == 1 else None, INT32)


@models("plsc.sort_key_val")
def _sort(t: Tracer, call: Call) -> Value:
    if call.args.get("mask") is not None:
        return t.unknown([arg.value for arg in call.args])
    keys, values = call.args.get("keys", 0), call.args.get("values", 1)
    return _result(t, call, *_type_of(t, keys)), _result(t, call, *_type_of(t, values))


@models("plsc.bitcast")
def _bitcast(t: Tracer, call: Call) -> Value:
    return _result(t, call, None, as_dtype(t, call.args.get("dtype", 1)))


@models("plsc.pack pltpu.to_pallas_key")
def _opaque(t: Tracer, call: Call) -> Value:
    return _result(t, call, None, None)
