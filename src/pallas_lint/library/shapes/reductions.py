"""Functions that work along axes: reductions, scans and sorts."""

from __future__ import annotations

from pallas_lint.data.array_functions import ALONG_AXES, FLATTENS, FLOATS_ONLY, REDUCTIONS
from pallas_lint.ir.dtypes import BOOL, INT32, DType, ElementType, named
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.traced import Dims
from pallas_lint.ir.values import Value
from pallas_lint.library.shapes.elementwise import broadcast_together, check_kind, floating
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import SymExpr, product


def _reduced_type(site: Site, x: Operand, rule: str) -> ElementType:
    check_kind(site, x.dtype, [x])
    if site.get("dtype") is not None:
        dtype = site.dtype()
        is_refused = dtype == BOOL or (site.name == "jnp.std" and isinstance(dtype, DType) and dtype.is_integer)
        if rule == "float" and is_refused:
            site.refuse(Fault.DTYPE, f"but {site.written} cannot give {dtype}", "ask for a float", x)
        return dtype if rule != "float" or floating(dtype) == dtype else None
    if rule in ("bool", "index"):
        return BOOL if rule == "bool" else INT32
    if x.weak or (site.name in FLOATS_ONLY and x.kind != "float"):
        return None
    if rule == "sum" and x.kind not in ("float", "complex"):
        if site.arg("promote_integers") or not isinstance(x.dtype, DType) or not 8 <= x.dtype.bits <= 32:
            return None
        is_widened = site.name in REDUCTIONS or x.kind == "bool"
        return (named("uint32") if x.kind == "uint" else INT32) if is_widened else x.dtype
    return floating(x.dtype) if rule == "float" else x.dtype


def _masked(site: Site, x: Operand) -> Dims:
    """The operand's shape, once a `where` argument has been broadcast with it."""
    mask = site.arg("where")
    if mask is None or mask.value is None or mask not in site.call.args:
        return x.dims
    dims = broadcast_together(site, [x, site.take(mask)])
    return x.dims if dims == x.dims else None


@shape_rule(" ".join(REDUCTIONS))
def _reduction(site: Site) -> Value:
    x = site.operand()
    axis, keep = site.get("axes" if site.is_lax else "axis"), site.get("keepdims") or False
    if site.name.startswith("jnp.arg"):
        site.axis(axis, x)
    axes = None if axis is None else site.axes(axis, x)
    if site.is_lax and isinstance(axis, tuple) and any(type(each) is int and each < 0 for each in axis):
        axes = None
    shape = _masked(site, x)
    dims: Dims = () if axis is None and keep is False else None
    if keep and shape == ():
        dims = None
    elif type(shape) is tuple and type(keep) is bool and (axis is None or axes is not None):
        gone = range(len(shape)) if axes is None else axes
        dims = tuple(1 if i in gone else size for i, size in enumerate(shape) if keep or i not in gone)
    if site.get("return_sign") or site.get("b") is not None:
        return site.t.unknown(site.taken)
    return site.result(dims, _reduced_type(site, x, REDUCTIONS[site.name]))


@shape_rule("lax.argmax lax.argmin")
def _index_of_extreme(site: Site) -> Value:
    x = site.operand()
    axis = site.axis(site.get("axis"), x)
    dims = None if axis is None or x.shape is None else (*x.shape[:axis], *x.shape[axis + 1 :])
    return site.result(dims, site.dtype(key="index_dtype"))


@shape_rule(" ".join(ALONG_AXES))
def _along_axes(site: Site) -> Value:
    x = site.operand()
    rule, default = ALONG_AXES[site.name]
    axis, dims = site.get("dimensions" if site.name == "lax.rev" else "axis", default), x.dims
    if site.name in FLATTENS and (axis is None or type(axis) is SymExpr):
        dims = (product(dims),) if axis is None and type(dims) is tuple else None
    elif site.name.startswith("jnp.cum") and site.call.spelling is Spelling.CALL and dims == () and axis == -1:
        dims = (1,)
    elif site.name in FLATTENS or (site.is_lax and site.name != "lax.rev"):
        site.axis(axis, x)
    elif site.name == "jnp.roll":
        for each in axis if isinstance(axis, tuple | list) else [axis]:
            site.axis(each, x)
    elif axis is not None:
        site.axes(axis, x)
    if rule == "same":
        check_kind(site, x.dtype, [x])
        return site.result(dims, x.dtype, x.weak)
    return site.result(_masked(site, x) if site.arg("where") else dims, _reduced_type(site, x, rule))


@shape_rule("jnp.tril jnp.triu")
def _triangle(site: Site) -> Value:
    x = site.operand()
    site.ranked(x, 2)
    return site.like(x, x.dims)


@shape_rule("lax.top_k")
def _top_k(site: Site) -> Value:
    x = site.operand()
    check_kind(site, x.dtype, [x])
    count, axis = site.size(site.get("k")), site.axis(site.get("axis", -1), x)
    dims: Dims = None
    if axis is not None and x.shape:
        if isinstance(excess := count - x.shape[axis], int) and excess > 0:
            site.refuse(
                Fault.SIZE, f"but `top_k` is asked for {show(count)} elements", "ask for no more than it has", x
            )
        dims = (*x.shape[:axis], count, *x.shape[axis + 1 :])
    return site.t.made([site.result(dims, x.dtype, x.weak), site.result(dims, INT32)])
