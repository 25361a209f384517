"""Library objects that only hold their arguments: specs, compiler params, meshes, types of memory, layouts."""

from __future__ import annotations

import libcst as cst

from pallas_lint.interpreter.calls import call_library, unknown_call
from pallas_lint.interpreter.tracer import ATTRIBUTES, CALLABLES, Tracer, handles, models
from pallas_lint.ir import ops
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.objects import BLOCK_SPECS, GRID_SPECS, MEMORY_TYPES, MESH, SEMAPHORES
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import UNKNOWN_ITEMS, Arg, Args, Lib, Native, Obj, Partial, Value, function_of
from pallas_lint.library.operands import as_dims, as_dtype
from pallas_lint.symbolic.symbols import attribute, product, symbol

_GRID_SPEC = "grid in_specs out_specs scratch_shapes"
# The parameters that may be passed by position.
_POSITIONAL = {
    **dict.fromkeys((*MEMORY_TYPES, "jax.ShapeDtypeStruct", "jax.core.ShapedArray"), "shape dtype"),
    **dict.fromkeys(SEMAPHORES, "shape"),
    **dict.fromkeys(("pl.ds", "pl.Slice"), "start size stride"),
    **dict.fromkeys(("pl.Blocked", "pl.Element", "pl.BoundedSlice"), "block_size padding"),
    "pl.BlockSpec": "block_shape index_map pipeline_mode",
    "plgpu.BlockSpec": "block_shape index_map pipeline_mode transforms delay_release",
    "lax.GatherDimensionNumbers": "offset_dims collapsed_slice_dims start_index_map operand_batching_dims",
    "pl.GridSpec": _GRID_SPEC,
    "pltpu.PrefetchScalarGridSpec": f"num_scalar_prefetch {_GRID_SPEC}",
    "pl.Buffered": "buffer_count use_lookahead revisit",
    "pltpu.CompilerParams": "dimension_semantics allow_input_fusion vmem_limit_bytes collective_id",
    "pltpu.TensorCoreMesh": "axis_name devices num_cores",
    "pl.CostEstimate": "flops transcendentals bytes_accessed remote_bytes_transferred",
    "plgpu.Barrier": "num_arrivals num_barriers",
    "plgpu.TilingTransform": "tiling",
    "plgpu.SwizzleTransform": "swizzle",
    "plgpu.TransposeTransform": "permutation",
}


def construct(t: Tracer, kind: str, args: Args) -> Obj:
    keywords = dict(args.keywords)
    is_open = False
    for name, arg in zip(_POSITIONAL.get(kind, "").split(), args.positional, strict=False):
        is_open = is_open or arg.value is UNKNOWN_ITEMS
        if not is_open:
            keywords.setdefault(name, arg)
    obj = Obj(kind, Args(args.node, args.positional, keywords, is_open or args.open), t.fresh(may_be_traced=False))
    if kind != "pl.ds":
        t.emit(ops.Construct(args.node, obj))
    return obj


@models(" ".join(_POSITIONAL.keys() - {"pl.ds", *BLOCK_SPECS, *GRID_SPECS}))
def _construct(t: Tracer, call: Call) -> Value:
    return construct(t, call.name, call.args)


@models("pl.ds")
def _ds(t: Tracer, call: Call) -> Value:
    if call.args.get("size", 1) is not None:
        return construct(t, call.name, call.args)
    size = call.args.arg("start", 0)
    if size is None or size.value is None:
        return slice(None)
    if type(size.value) is Array and (
        unset := call.args.arg("size", 1)
    ):  # An optional size, which code before has used.
        return construct(t, call.name, Args(call.node, [size, unset.with_value(t.fresh("size"))]))
    return construct(t, call.name, Args(call.node, [Arg(0, call.node), size]))


@models(" ".join(f"{kind}.like" for kind in (*MEMORY_TYPES, "jax.ShapeDtypeStruct")))
def _like(t: Tracer, call: Call) -> Value:
    model = call.args.get("x", 0)
    parts = [t.attribute(model, name, call.node) for name in ("shape", "dtype")]
    args = Args.of(call.node, *parts)
    args.keywords["manual_axis_type"] = Arg(t.fresh(), call.node)
    return construct(t, call.name.removesuffix(".like"), args)


def is_malformed(spec: Obj) -> bool:
    """Whether a BlockSpec has its index map where its shape belongs."""
    return function_of(spec.args.get("", 0)) is not None


@models("pl.* pltpu.* plsc.* plgpu.* pltriton.*")
def _other(t: Tracer, call: Call) -> Value:
    """A class gives an Obj. Any other function may do anything with the Refs that it is given."""
    leaf = call.name.partition(".")[2]
    if leaf[:1].isupper() and not leaf.startswith(("BufferedRef", "RefUnion")):
        obj = construct(t, call.name, call.args)
        t.escape([arg.value for arg in call.args if type(arg.value) is not Obj])
        return obj
    return unknown_call(t, symbol("name", call.name), call.args, known=not call.name.startswith("pl.ops."))


@handles(ATTRIBUTES, Obj)
def _attribute(t: Tracer, obj: Obj, name: str, node: cst.CSTNode) -> Value:
    if name == "shape" and obj.kind == MESH:
        return obj.get("sizes_by_name")
    if name in ("shape", "ndim", "size") and "shape" in obj.args.keywords:
        dims = as_dims(t, obj.get("shape"))
        if type(dims) is tuple:
            return dims if name == "shape" else len(dims) if name == "ndim" else product(dims)
        return dims if name == "shape" and dims else t.fresh()
    if name == "dtype" and name in obj.args.keywords:
        return as_dtype(t, obj.get(name)) or t.fresh()
    if name in obj.args.keywords:
        return t.resolve(obj.get(name))
    if name in ("replace", "update"):
        return Partial(Lib("dataclasses.replace"), Args.of(node, obj))
    if obj.kind.startswith("plgpu.Layout."):
        first = Args.of(node, obj)
        return Native(
            "method", node, lambda args: call_library(t, f"{obj.kind}.{name}", args.after(first), Spelling.METHOD)
        )
    if any(type(arg.value) is Array for arg in obj.args):
        return t.unknown(obj)
    return attribute(obj.unknown, name)


@handles(CALLABLES, Obj)
def _call(t: Tracer, obj: Obj, args: Args) -> Value:
    t.emit(ops.Call(args.node, f"{obj.kind}.__call__", args))
    return unknown_call(t, obj, args)
