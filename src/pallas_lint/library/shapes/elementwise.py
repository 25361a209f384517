"""Elementwise functions, and broadcasting."""

from __future__ import annotations

from collections.abc import Sequence

from pallas_lint.data.array_functions import COUNTS_BOOL, ELEMENTWISE, FLOATS_ONLY, REDUCTIONS, REFUSED_KINDS
from pallas_lint.ir import shapes
from pallas_lint.ir.dtypes import BOOL, FLOAT32, INT32, DType, ElementType
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Ref, Shape, axis_list
from pallas_lint.ir.values import Value
from pallas_lint.library.operands import any_function
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.library.shapes.terms import term_of
from pallas_lint.symbolic.algebra import show


def _with_axes_kept(x: Operand) -> tuple[str, Shape] | None:
    """The reduction that gave the operand its shape, and the shape that `keepdims=True` would have given it."""
    array = x.arg.value
    while type(array) is Array and type(call := array.op) is Call:
        if call.name in REDUCTIONS and "keepdims" not in call.args.keywords and array.parents:
            before = array.parents[0].shape
            axes = before and axis_list(call.args.get("axis", 1), len(before))
            kept = before and axes and tuple(1 if i in axes else size for i, size in enumerate(before))
            return (call.name.rpartition(".")[2], kept) if kept and not call.name.startswith("lax.") else None
        shape = array.dims
        array = next((parent for parent in array.parents if parent.dims == shape), None)
    return None


def advice_to_fit(x: Operand, other: Shape) -> str | None:
    """The small change that makes the operand broadcast with the other shape, if there is one."""
    shape = x.shape or ()
    if (reduced := _with_axes_kept(x)) and not shapes.clash(reduced[1], other):
        return f"keep the reduced axis, with `keepdims=True` in `{reduced[0]}`"
    if shape and shape == other[: len(shape)] and (missing := len(other) - len(shape)):
        return f"line up the axes, with `{x.spelt()}[{':' if len(shape) == 1 else '...'}{', None' * missing}]`"
    is_plain = all(type(size) is int or size in other for size in shape[-2:])  # An unknown size fits anything.
    if (
        len(shape) >= 2
        and len(other) >= 2
        and is_plain
        and 1 not in shape[-2:]
        and not shapes.clash(shapes.swapped(shape), other)
    ):
        return f"exchange the last two sizes of one of them, as in `{x.spelt()}.{'T' if len(shape) == 2 else 'mT'}`"
    return None


def broadcast_together(site: Site, operands: Sequence[Operand]) -> Dims:
    for position, b in enumerate(operands):
        for a in operands[:position]:
            if a.dims == b.dims or not (left := a.shape) or not (right := b.shape):
                continue
            if sizes := shapes.clash(left, right):
                advice = advice_to_fit(b, left) or advice_to_fit(a, right) or "make the sizes agree, or one of them 1"
                site.refuse(
                    Fault.BROADCAST, f"and {show(sizes[0])} does not broadcast with {show(sizes[1])}", advice, a, b
                )
            if site.is_lax and len(left) != len(right):
                advice = "add axes of size 1, or use `jnp`, which adds them in front"
                site.refuse(Fault.BROADCAST, f"but `{site.name}` needs one rank", advice, a, b)
            for x, y in shapes.meeting(left, right):
                site.tie(Fault.BROADCAST, x, y, a, b)
    return site.broadcast(operand.dims for operand in operands)


def same_shape(site: Site, operands: Sequence[Operand]) -> Dims:
    """For a function that broadcasts nothing."""
    a = next((each for each in operands if each.shape is not None), operands[0])
    for b in operands:
        if a.shape is not None and b.shape is not None:
            if shapes.shapes_differ(a.shape, b.shape):
                advice = "use `jnp.broadcast_to`" + ", or `jnp.where`" * ("select" in site.name)
                site.refuse(Fault.BROADCAST, f"but `{site.name}` does not broadcast", advice, a, b)
            for x, y in zip(a.shape, b.shape, strict=True):
                site.tie(Fault.BROADCAST, x, y, a, b)
    return next((each.dims for each in operands if each.is_firm and each.shape is not None), a.dims)


def floating(dtype: ElementType) -> ElementType:
    if not isinstance(dtype, DType):
        return None
    return dtype if dtype.kind == "float" else FLOAT32 if dtype.bits <= 32 and dtype.kind != "complex" else None


def check_kind(site: Site, dtype: ElementType, operands: Sequence[Operand]) -> None:
    if isinstance(dtype, DType) and dtype.kind in REFUSED_KINDS.get(site.name, ()):
        is_logical = dtype == BOOL and site.call.spelling is Spelling.OPERATOR
        advice = "use `~`, `&` or `^`, or convert with `astype`" if is_logical else "convert with `astype` first"
        site.refuse(Fault.DTYPE, f"but {site.written} takes no {dtype}", advice, *operands)


def _result_type(site: Site, rule: str, operands: Sequence[Operand]) -> tuple[ElementType, bool]:
    is_strict = site.is_lax and site.name != "lax.pow"
    if is_strict:
        dtype, weak = site.same_dtype(operands)
    else:
        dtype, weak = site.promoted(operands) if "logical" in site.name else site.promotable(operands)
    check_kind(site, dtype, operands)
    if site.name == "lax.pow" and (operands[0].kind in ("bool", "int", "uint") or operands[1].kind == "bool"):
        site.refuse(Fault.DTYPE, "but `lax.pow` raises floats to numbers", "use `jnp.power`", *operands)
    kind = dtype.kind if isinstance(dtype, DType) else None
    if rule == "bool":
        return BOOL, False
    if kind == "complex" or (site.name in FLOATS_ONLY and (weak or kind != "float")):
        return None, False
    if site.is_lax and not is_strict and (operands[0].dtype != dtype or (weak and not operands[1].weak)):
        return None, False
    if site.name == "jnp.round" and site.call.spelling is Spelling.OPERATOR:  # Python's `round` gives integers.
        return None, False
    if (
        site.name in ("jnp.power", "jnp.pow")
        and (weak or kind != "float")
        and not (type(site.taken[-1]) is int and operands[0].kind != "bool")
    ):
        return None, False
    if rule == "float":
        return floating(dtype), weak
    return INT32 if kind == "bool" and site.name in COUNTS_BOOL else dtype, weak


def _with_term(site: Site, result: Value, count: int) -> Value:
    if type(result) is Array and not (result.known_dtype and result.known_dtype.kind == "float"):
        terms = [x.term is not None or x.dims == () for x in site.taken if type(x) is Array]
        is_scalar = result.dims == () or (result.shape is None and bool(terms) and all(terms))
        if is_scalar and len(site.taken) == count:
            result.term = term_of(site.t, site.name, site.taken)
    return result


@shape_rule(" ".join(ELEMENTWISE))
def _elementwise(site: Site) -> Value:
    count, rule = ELEMENTWISE[site.name]
    args = [site.required(0), *map(site.arg, range(1, count))]
    if site.name == "lax.stop_gradient" and type(tree := site.get(0)) is not Array:
        return tree if type(tree) in (Ref, tuple, list, dict) else any_function(site.t, site.call)
    if site.name == "jnp.clip":
        args += [site.arg("a_min"), site.arg("a_max")]
    elif None in args:
        return any_function(site.t, site.call)
    operands = [site.take(arg) for arg in args if arg and arg.value is not None]
    if len(operands) < (3 if rule == "select" else 1):
        return site.result(None, None)
    dims = broadcast_together(site, operands)
    dtype, weak = _result_type(site, rule, operands[rule == "select" :])
    return _with_term(site, site.result(dims, dtype, weak), count)


@shape_rule("lax.select lax.select_n")
def _select(site: Site) -> Value:
    args = site.call.args
    which = site.operand(0)
    cases = [site.operand(i) for i in range(1, 3 if site.name == "lax.select" else max(len(args.positional), 2))]
    dims = same_shape(site, cases)
    if which.shape:
        dims = same_shape(site, [which, *cases])
    dtype, weak = site.same_dtype(cases)
    if which.kind in ("float", "complex"):
        site.refuse(Fault.DTYPE, f"but `{site.name}` selects by booleans or integers", "compare it first", which)
    result = site.result(dims, dtype, weak)
    return _with_term(site, result, 3) if site.name == "lax.select" else result


@shape_rule("lax.clamp")
def _clamp(site: Site) -> Value:
    low, x, high = map(site.operand, range(3))
    dims = same_shape(site, [x, *(bound for bound in (low, high) if bound.shape)])
    return _with_term(site, site.result(dims, *site.same_dtype([low, x, high])), 3)
