"""Changing an array's dtype."""

from __future__ import annotations

from pallas_lint.ir.dtypes import INT32, DType, ElementType, is_wide
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.traced import Array, Dims
from pallas_lint.ir.values import Value
from pallas_lint.library.shapes.site import Key, Operand, Site, shape_rule
from pallas_lint.symbolic.symbols import SymExpr


def converted(site: Site, x: Operand, key: Key) -> Value:
    is_kept = site.get(key) is None and site.name != "jnp.astype"
    dtype = x.dtype if is_kept else site.dtype(key=key)
    value = x.arg.value
    if is_kept and type(value) is Array and value.numpy and is_wide(dtype) and not site.is_numpy:
        dtype = None
    result = site.result(x.dims, dtype, x.weak and is_kept)
    if type(result) is Array and isinstance(dtype, DType) and dtype.is_integer and x.dtype == INT32:
        result.term = value.term if type(value) is Array else value if isinstance(value, int | SymExpr) else None
    return result


@shape_rule("jnp.astype lax.convert_element_type")
def _astype(site: Site) -> Value:
    x = site.operand()
    site.needs_dtype(1)
    return converted(site, x, 1)


def repacked(site: Site, x: Operand, new: ElementType, axis: Value) -> Dims:
    """The shape once the elements along one axis are packed into wider ones, or unpacked into narrower."""
    old = x.dtype
    if not isinstance(old, DType) or not isinstance(new, DType) or is_wide(old) or is_wide(new):
        return tuple(site.t.fresh("size") for _ in x.shape) if x.shape else None
    if old.bits == new.bits or x.shape is None:
        return x.dims if old.bits == new.bits else None
    site.ranked(x, -axis if type(axis) is int and axis < 0 else 1, fault=Fault.SIZE)
    if (at := site.axis(axis, x)) is None:
        return None
    bits = x.shape[at] * old.bits
    if isinstance(bits, int) and bits % new.bits:
        advice = f"give axis {at} a size that is a multiple of {new.bits // old.bits}"
        site.refuse(Fault.SIZE, f"and {x.shape[at]} of its elements fill no whole number of {new}", advice, x)
    return (*x.shape[:at], bits // new.bits, *x.shape[at + 1 :])


@shape_rule("jnp.view pltpu.bitcast")
def _repack(site: Site) -> Value:
    x, new = site.operand(), site.dtype(key=1)
    dims = repacked(site, x, new, -1 if site.name == "jnp.view" else site.get("dim", -2))
    return site.result(dims, None if x.weak else new)


@shape_rule("lax.bitcast_convert_type")
def _bitcast(site: Site) -> Value:
    x, new = site.operand(), site.dtype(key=1)
    site.needs_dtype(1)
    old = x.dtype
    dims: Dims = None
    if isinstance(old, DType) and isinstance(new, DType) and not is_wide(old) and not is_wide(new):
        if old != new and {old.kind, new.kind} & {"bool", "complex"}:
            site.refuse(Fault.DTYPE, f"whose bits cannot be read as {new}", "convert with `astype`", x)
        if old.bits == new.bits or x.shape is None:
            dims = x.dims if old.bits == new.bits else None
        elif old.bits > new.bits:
            dims = (*x.shape, old.bits // new.bits)
        elif (last := x.shape[-1] if x.shape else 1) != (ratio := new.bits // old.bits) and isinstance(last, int):
            site.refuse(Fault.SIZE, f"but {ratio} of its elements make one {new}", f"end its shape with {ratio}", x)
        else:
            dims = x.shape[:-1]
    return site.result(dims, new)
