"""Attributes and methods of arrays and dtypes, and the array functions that have no shape rule."""

from __future__ import annotations

import functools

import libcst as cst

from pallas_lint.data.array_functions import COMPUTES, NOT_ARRAYS
from pallas_lint.interpreter.calls import call_library, unknown_call
from pallas_lint.interpreter.python.attributes import ARRAY_METHODS
from pallas_lint.interpreter.python.builtins import coerce
from pallas_lint.interpreter.tracer import ATTRIBUTES, CALLABLES, Tracer, handles, models
from pallas_lint.ir import ops
from pallas_lint.ir.dtypes import DType, promote
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, At, Ref
from pallas_lint.ir.values import Arg, Args, Lib, Native, Value
from pallas_lint.library.operands import any_function, as_dtype, dims_of, dtype_of
from pallas_lint.symbolic.symbols import SymExpr, attribute, length, product, symbol

_ARRAY_MODULES = ("jnp.", "lax.", "jax.nn.", "jax.scipy.", "jax.random.", "jax.ops.")
_KINDS = {
    "floating": ("float",),
    "inexact": ("float", "complex"),
    "complexfloating": ("complex",),
    "integer": ("int", "uint"),
    "signedinteger": ("int",),
    "unsignedinteger": ("uint",),
}


def shape_attribute(t: Tracer, owner: Array | Ref, name: str) -> Value:
    """`shape`, `ndim`, `size` or `dtype`."""
    if owner.source is not None and not t.speculative:
        t.constraints.present.add(owner.source)
    if name == "dtype":
        dtype: DType | SymExpr = t.constraints.resolve(owner.dtype or t.fresh(may_be_traced=False))
        owner.dtype = dtype
        return dtype
    dims = dims_of(t, owner)
    if type(dims) is tuple:
        return dims if name == "shape" else len(dims) if name == "ndim" else product(dims)
    assert isinstance(dims, SymExpr)
    return dims if name == "shape" else length(dims) if name == "ndim" else symbol("prod", dims, kind="int")


@handles(ATTRIBUTES, Array)
def _attribute(t: Tracer, owner: Array, name: str, node: cst.CSTNode) -> Value:
    if name in ("shape", "ndim", "size", "dtype"):
        if owner.source is not None:
            t.constraints.arrays.add(owner.source)
        return shape_attribute(t, owner, name)
    if name in ("itemsize", "nbytes") and isinstance(dtype := t.resolve(owner.dtype), DType) and dtype.bits >= 8:
        count = 1 if name == "itemsize" else shape_attribute(t, owner, "size")
        return count * (dtype.bits // 8) if isinstance(count, int | SymExpr) else t.fresh("int")
    receiver = Arg(owner, node.value, is_written=True) if isinstance(node, cst.Attribute) else Arg(owner, node)
    if name in ("T", "mT"):
        return call_library(
            t, "jnp.transpose" if name == "T" else "jnp.matrix_transpose", Args(node, [receiver]), Spelling.METHOD
        )
    if name in ARRAY_METHODS:
        first = Args(node, [receiver])
        return Native(
            "method", node, lambda args: call_library(t, f"jnp.{name}", args.after(first), Spelling.METHOD), (owner,)
        )
    if name == "at" and (owner.is_leaf or owner.source is not None) and not owner.numpy:
        return At(owner)
    if name == "block_until_ready":
        return Native("method", node, lambda _: owner, (owner,))
    if name in ("item", "tolist"):
        t.emit(ops.Coercion(node, owner, name))
    t.escape(owner)
    return t.fresh() if owner.source is None else attribute(owner.source, name)


@handles(ATTRIBUTES, DType)
def _dtype_attribute(t: Tracer, owner: DType, name: str, node: cst.CSTNode) -> Value:
    known: dict[str, Value] = {"itemsize": max(owner.bits // 8, 1), "name": owner.name, "dtype": owner, "type": owner}
    return known.get(name) or symbol(".", owner.name, name)


@handles(CALLABLES, DType)
def _scalar_type(t: Tracer, dtype: DType, args: Args) -> Value:
    """`jnp.float32(x)` makes a JAX array and `np.float32(x)` a NumPy scalar, though the two dtypes are equal."""
    module = Lib(dtype.module) if args.positional else None
    if module == Lib("jnp"):
        return call_library(t, "jnp.asarray", Args(args.node, [args.positional[0], Arg(dtype, args.node)]))
    if module == Lib("np") and not coerce(t, Call(args.node, "", args), f"np.{dtype}"):
        value = args.values[0]
        is_number = dtype.is_integer and type(value) in (int, float, SymExpr)
        return t.apply(t.builtin("int"), args.node, value) if is_number else t.fresh()
    return t.unknown(args.values)


@models("jnp.dtype np.dtype jax.dtypes.canonicalize_dtype")
def _dtype(t: Tracer, call: Call) -> Value:
    return as_dtype(t, call.args.get("dtype", 0)) or t.fresh()


@models("jax.dtypes.itemsize_bits jax.dtypes.bit_width jax._src.dtypes.itemsize_bits jax._src.dtypes.bit_width")
def _bits(t: Tracer, call: Call) -> Value:
    dtype = as_dtype(t, call.args.get("dtype", 0))
    return dtype.bits if isinstance(dtype, DType) else symbol("bits", dtype or t.fresh(), kind="int")


@models("jnp.issubdtype np.issubdtype jax.dtypes.issubdtype")
def _issubdtype(t: Tracer, call: Call) -> Value:
    dtype, family = as_dtype(t, call.args.get("arg1", 0)), call.args.get("arg2", 1)
    kinds = _KINDS.get(family.name.rpartition(".")[2]) if type(family) is Lib else None
    if isinstance(dtype, DType) and kinds and call.name != "np.issubdtype":
        return dtype.kind in kinds
    return symbol("issubdtype", dtype or t.fresh(), family, kind="bool")


@models("jnp.finfo jnp.iinfo np.finfo np.iinfo")
def _limits(t: Tracer, call: Call) -> Value:
    return symbol(call.name[-5:], as_dtype(t, call.args.get("dtype", 0)) or t.fresh(may_be_traced=False))


@models("jnp.* lax.* jax.*")
def _other_function(t: Tracer, call: Call) -> Value:
    last = call.name.rpartition(".")[2]
    if (
        call.name in NOT_ARRAYS
        or not call.name.startswith(_ARRAY_MODULES)
        or not last.islower()
        or "initial" in call.name
    ):
        return unknown_call(t, symbol("name", call.name), call.args, known=True)
    result = any_function(t, call)
    result.is_leaf = call.name in COMPUTES  # Any other may give a tuple.
    return result


@models("jnp.shape jnp.ndim jnp.size np.shape np.ndim np.size")
def _property(t: Tracer, call: Call) -> Value:
    x = call.args.get("a", 0)
    known = type(x) in (Array, Ref, SymExpr) and len(list(call.args)) == 1
    return t.attribute(x, call.name.partition(".")[2], call.node) if known else t.fresh()


@models("jax.typeof")
def _typeof(t: Tracer, call: Call) -> Value:
    x = call.args.get("x", 0)
    if type(x) is not Array or not x.is_leaf:
        return t.unknown(x)
    return t.apply(
        Lib("jax.core.ShapedArray"), call.node, *(shape_attribute(t, x, name) for name in ("shape", "dtype"))
    )


@models("jnp.result_type jnp.promote_types")
def _result_type(t: Tracer, call: Call) -> Value:
    types = [dtype_of(t, x) if type(x) in (Array, Ref) else (as_dtype(t, x), False) for x in call.args.values]
    dtype = functools.reduce(lambda a, b: promote(*a, *b), types)[0] if types else None
    is_known = len(set(types)) == 1 or all(isinstance(each, DType) for each, _ in types)
    return dtype if dtype and is_known else t.fresh()
