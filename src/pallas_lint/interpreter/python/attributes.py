"""Attributes and items of unknown values, functions and constants."""

from __future__ import annotations

import contextlib

import libcst as cst

from pallas_lint.interpreter.environments import Closure
from pallas_lint.interpreter.python.captures import captured
from pallas_lint.interpreter.python.classes import annotated_method
from pallas_lint.interpreter.python.errors import fail_on_none
from pallas_lint.interpreter.tracer import ATTRIBUTES, SUBSCRIPTS, Tracer, handles
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import DType
from pallas_lint.ir.traced import Array, is_obj
from pallas_lint.ir.values import Arg, Args, Lib, Native, Partial, Value
from pallas_lint.symbolic.conditions import less
from pallas_lint.symbolic.constraints import MAX_RANK
from pallas_lint.symbolic.symbols import SymExpr, attribute, is_shape, item, length, product

_ARRAY_FACTS = ("shape", "dtype", "ndim", "size")
_STRING_METHODS = "lower upper strip split startswith endswith removeprefix removesuffix index find count".split()
_PLAIN_INDEX = (int, str, bool, SymExpr)

# Methods that only arrays and Refs have, and that give the same kind of thing as their owner.
ARRAY_METHODS = frozenset(
    "astype reshape sum max min mean prod std var any all argmax argmin cumsum cumprod transpose swapaxes squeeze "
    "ravel flatten round clip dot take repeat sort argsort view".split()
)
_SURE_METHODS = ("astype", "reshape", "ravel")


@handles(ATTRIBUTES, SymExpr)
def _unknown_attribute(t: Tracer, owner: SymExpr, name: str, node: cst.CSTNode) -> Value:
    if name == "bits" and owner.atom and owner.op in ("finfo", "iinfo"):
        return getattr(t.resolve(owner.atom.args[0]), "bits", None) or attribute(owner, name)
    if name in ("min", "max") and owner.atom and owner.op == "iinfo":
        dtype = t.resolve(owner.atom.args[0])
        if isinstance(dtype, DType) and dtype.is_integer:
            low = -(1 << dtype.bits - 1) if dtype.kind == "int" else 0
            return low if name == "min" else low + (1 << dtype.bits) - 1
    if name == "defvjp":
        return Lib("custom_vjp.defvjp")
    if not t.speculative:
        t.constraints.present.add(owner)
        if name in _ARRAY_FACTS or name in _SURE_METHODS:
            t.constraints.arrays.add(owner)
    if owner in t.annotated and (method := annotated_method(t, owner, name, node)):
        return method.value
    if name == "ndim":
        return t.apply(t.builtin("len"), node, attribute(owner, "shape"))
    if name == "size" and type(shape := t.constraints.expand(attribute(owner, "shape"))) is tuple:
        return product(shape)
    if name in _SURE_METHODS and not t.trace.is_kernel and not owner.may_be_traced and t.trace.launch is None:
        return t.attribute(t.stand_in(owner, node), name, node)
    if (name in ARRAY_METHODS or name == "T") and (array := captured(t, owner, node)):
        return t.attribute(array, name, node)
    found = t.resolve(attribute(owner, name))
    return t.expand(found) if name == "shape" else found


def _widened(t: Tracer, owner: SymExpr, parts: tuple[Value, ...], node: cst.CSTNode) -> Array | None:
    """An operand of known rank that gets another axis, as in `bias[None, :]`."""
    is_outside = not t.trace.is_kernel and t.trace.launch is None and not owner.may_be_traced
    has_rank = is_outside and None in parts and t.constraints.rank(attribute(owner, "shape"))
    return t.stand_in(owner, node) if has_rank else None


def _ends(key: slice[Value, Value, Value]) -> range | None:
    """The indices of `[:2]` or `[-2:]`. A shape that is cut so is taken to have that many sizes."""
    if key.step is None and key.start is None and type(key.stop) is int and 0 < key.stop <= MAX_RANK:
        return range(key.stop)
    is_tail = key.step is None and key.stop is None
    return range(key.start, 0) if is_tail and type(key.start) is int and -MAX_RANK <= key.start < 0 else None


@handles(SUBSCRIPTS, SymExpr)
def _unknown_item(t: Tracer, owner: SymExpr, index: Arg, node: cst.CSTNode) -> Value:
    known = t.expand(owner)
    if type(known) is not SymExpr:
        return t.subscript(known, index, node)
    key = index.value
    if not t.speculative:
        t.constraints.present.add(owner)
    parts = key if type(key) is tuple else (key,)
    is_slicing = any(type(part) not in _PLAIN_INDEX for part in parts)
    if is_slicing and (array := captured(t, owner, node, or_numpy=None in parts) or _widened(t, owner, parts, node)):
        return t.subscript(array, index, node)
    if type(key) in _PLAIN_INDEX:
        t.constraints.indexed.add(owner)
        return t.resolve(item(owner, key))
    if type(key) is slice and owner.op == "." and is_shape(owner) and (ends := _ends(key)):
        t.constraints.assume(less(length(owner), len(ends)), False)
        return tuple(t.resolve(item(owner, index)) for index in ends)
    if type(key) is slice and all(x is None or type(x) in _PLAIN_INDEX for x in (key.start, key.stop, key.step)):
        return item(owner, key)
    for part in parts:
        bounds = (part.start, part.stop) if type(part) is slice else ()
        if traced := next((bound for bound in bounds if type(bound) is Array), None):
            t.emit(ops.Coercion(index.node, traced, "slice", owner))
    by_array = any(type(part) is Array or is_obj(part, "pl.ds") for part in parts)
    is_at = owner.op == "." and owner.atom is not None and owner.atom.args[1] == "at"
    if is_at or t.trace.launches or not (by_array or (... in parts and owner.op in ("name", "."))):
        found = t.unknown(key)
        if None in parts and not is_at:
            t.constraints.arrays.add(found)
            t.constraints.indexed.add(attribute(found, "shape"))
        return found
    t.escape(key)
    result = t.array(None, attribute(owner, "dtype"), node)  # A Ref or an array, whichever it is, gives an array.
    result.is_leaf = key is ... or any(is_obj(part, "pl.ds") for part in parts)
    return result


@handles(ATTRIBUTES, type(None))
@handles(SUBSCRIPTS, type(None))
def _of_none(t: Tracer, owner: None, what: object, node: cst.CSTNode) -> Value:
    fail_on_none(t, node)


@handles(ATTRIBUTES, Closure, Partial)
def _function_attribute(t: Tracer, owner: Closure | Partial, name: str, node: cst.CSTNode) -> Value:
    if isinstance(owner, Closure) and name == "__name__":
        return owner.name
    return t.fresh() if name.startswith("__") else t.unknown(owner)


@handles(ATTRIBUTES, Native)
def _native_attribute(t: Tracer, owner: Native, name: str, node: cst.CSTNode) -> Value:
    if name in owner.attributes:
        return owner.attributes[name]
    if name in ARRAY_METHODS or name in (*_ARRAY_FACTS, "T", "at", "block_until_ready"):
        t.emit(ops.UsedAsArray(node, owner, f".{name}"))
    return t.fresh() if name.startswith("__") else t.unknown(owner)


@handles(SUBSCRIPTS, Native)
def _native_item(t: Tracer, owner: Native, index: Arg, node: cst.CSTNode) -> Value:
    t.emit(ops.UsedAsArray(node, owner, "index"))
    return t.unknown(index.value)


@handles(ATTRIBUTES, str)
def _string_method(t: Tracer, owner: str, name: str, node: cst.CSTNode) -> Value:
    def call(args: Args) -> Value:
        if name in _STRING_METHODS and not args.keywords and all(type(value) is str for value in args.values):
            with contextlib.suppress(TypeError, ValueError):
                result: Value = getattr(owner, name)(*args.values)
                return result
        return t.fresh()

    return Native(f"str.{name}", node, call)


@handles(ATTRIBUTES, slice, range)
def _bound(t: Tracer, owner: slice | range, name: str, node: cst.CSTNode) -> Value:
    return getattr(owner, name) if name in ("start", "stop", "step") else t.unknown(owner)


@handles(ATTRIBUTES, int, float)
def _number_method(t: Tracer, owner: float, name: str, node: cst.CSTNode) -> Value:
    is_known = name in ("bit_length", "bit_count", "is_integer") and hasattr(owner, name)
    return Native(f"number.{name}", node, lambda _: getattr(owner, name)()) if is_known else t.fresh()
