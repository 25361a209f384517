"""`pltpu.BufferedRef`: the allocations that a user makes for a pipeline, whose specs then give its body's shapes."""

from __future__ import annotations

from pallas_lint.interpreter.python.fields import field_names
from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.kinds import Role, Space
from pallas_lint.ir.launches import Launch
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Buffer, Ref, is_obj
from pallas_lint.ir.values import MODEL_FIELD, UNKNOWN_ITEMS, Arg, Args, Instance, Lib, Obj, Value, is_known_sequence
from pallas_lint.library.operands import as_dtype
from pallas_lint.library.records import record
from pallas_lint.symbolic.symbols import Size, SymExpr

BUFFERED_REF = "pltpu.BufferedRef"


@models(" ".join(f"{BUFFERED_REF}.{name}" for name in ("create", "input", "output", "input_output", "accumulator")))
def _create(t: Tracer, call: Call) -> Value:
    t.escape([arg.value for arg in call.args])
    spec, dtype = call.args.get("spec", 0), call.args.keywords.get("dtype") or call.args.arg("dtype_or_type", 1)
    block = spec.get("block_shape") if is_obj(spec, "pl.BlockSpec") else None
    sizes = [size for size in block if size is not None] if is_known_sequence(block) else [None]
    if not all(type(size) is int or (type(size) is SymExpr and size.kind) for size in sizes):
        return t.fresh()
    fields = {"shape": Arg(tuple(sizes), call.node), "dtype": dtype or Arg(None, call.node)}
    return record(BUFFERED_REF, t.fresh(), **{MODEL_FIELD: Obj("pltpu.VMEM", Args(call.node, [], fields), t.fresh())})


@models("dataclasses.fields")
def _fields(t: Tracer, call: Call) -> Value:
    owner = call.args.get("class_or_instance", 0)
    if owner == Lib(BUFFERED_REF):
        return record("Field", t.fresh(), name=MODEL_FIELD), UNKNOWN_ITEMS
    names = field_names(owner)
    return t.unknown(owner) if names is None else tuple(record("Field", t.fresh(), name=name) for name in names)


@models("builtins.vars")
def _vars(t: Tracer, call: Call) -> Value:
    owner = call.args.get("", 0)
    if type(owner) is Instance and is_allocation(owner):
        return t.made({MODEL_FIELD: owner.attributes[MODEL_FIELD], UNKNOWN_ITEMS: UNKNOWN_ITEMS})
    return t.unknown(owner)


def is_allocation(value: Value) -> bool:
    return type(value) is Instance and MODEL_FIELD in value.attributes


def block_of(t: Tracer, launch: Launch, allocation: Value, operand: Arg) -> Value:
    """The Ref that the body gets. When it is filled and written back is the allocation's own business."""
    block = allocation.attributes.get(MODEL_FIELD) if type(allocation) is Instance else None
    if type(block) is not Obj or not is_known_sequence(shape := block.get("shape")):
        return t.fresh()
    dims: tuple[Size, ...] = tuple(size for size in shape if isinstance(size, int | SymExpr))
    origin = Arg(block, operand.node)
    ref = Ref.whole(Buffer(Role.UNKNOWN, origin, launch, Space.VMEM, dims=dims, dtype=as_dtype(t, block.get("dtype"))))
    t.escape(ref)
    return ref
