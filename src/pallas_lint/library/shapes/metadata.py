"""Functions with which wrappers prepare a kernel's operands, such as offsets of groups. Only results are modelled."""

from __future__ import annotations

from pallas_lint.ir.dtypes import BOOL, INT32
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Arg, Value, is_known_sequence
from pallas_lint.library.shapes.elementwise import broadcast_together
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.library.trees import map_leaves
from pallas_lint.symbolic.symbols import SymExpr, product


def _float_type(x: Operand) -> Operand:
    """With no dtype, unless it is a float that the result keeps."""
    return Operand(x.arg, x.dims, x.dtype if x.kind == "float" and not x.weak else None, False, x.is_firm)


@shape_rule("lax.optimization_barrier lax.reduce_precision lax.sort lax.associative_scan")
@shape_rule("jax.ad_checkpoint.checkpoint_name pltpu.with_memory_space_constraint")
def _same_types(site: Site) -> Value:
    is_scan = site.name == "lax.associative_scan"
    tree = site.required(int(is_scan))
    if is_scan:
        site.t.escape(site.get(0))

    def leaf(value: Value) -> Value:
        if type(value) is SymExpr and value in site.t.constraints.declared:
            value = site.t.stand_in(value, tree.node)
        if type(value) is not Array or not value.is_leaf:
            return site.t.unknown(value)
        x = site.take(Arg(value, tree.node))
        return site.result(x.dims, None if is_scan or x.weak else x.dtype)

    result = map_leaves(site.t, leaf, tree.value)
    return tuple(result) if site.name == "lax.sort" and type(result) is list else result


@shape_rule("lax.sort_key_val")
def _sort_by_keys(site: Site) -> Value:
    return tuple(site.result(x.dims, None if x.weak else x.dtype) for x in (site.operand(0), site.operand(1)))


@shape_rule("jnp.atleast_1d jnp.atleast_2d lax.broadcast_to_rank")
def _at_least(site: Site) -> Value:
    rank = site.get("rank") if site.is_lax else int(site.name[-2])
    if type(rank) is not int or not 0 <= rank <= 32 or (not site.is_lax and len(site.call.args.positional) != 1):
        site.give_up()
    x = site.operand()
    return site.like(x, None if x.shape is None else (1,) * (rank - len(x.shape)) + x.shape)


@shape_rule("lax.collapse")
def _collapse(site: Site) -> Value:
    x, start, stop = site.operand(), site.get(1), site.get(2)
    if x.shape is None or type(start) is not int or not (stop is None or type(stop) is int):
        return site.like(x, None)
    low, high, _ = slice(start, stop).indices(len(x.shape))
    return site.like(x, (*x.shape[:low], product(x.shape[low:high]), *x.shape[high:]))


@shape_rule("jnp.cumulative_sum")
def _cumulative_sum(site: Site) -> Value:
    x, initial = site.operand(), site.get("include_initial", False)
    axis = site.axis(site.get("axis") or 0, x)
    sizes = enumerate(x.shape or ())
    dims = None if axis is None or type(initial) is not bool else tuple(n + (initial and i == axis) for i, n in sizes)
    is_kept = not x.weak and (x.kind == "float" or x.dtype == INT32)
    return site.result(dims, site.dtype(x.dtype if is_kept else None))


@shape_rule("jnp.linalg.norm")
def _norm(site: Site) -> Value:
    x, given, keep = _float_type(site.operand()), site.get("axis"), site.get("keepdims", False)
    axes = range(len(x.shape or ())) if given is None else site.axes(given, x)
    if x.shape is None or axes is None or type(keep) is not bool:
        return site.result(None, x.dtype)
    return site.result(tuple(1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes), x.dtype)


@shape_rule("jnp.linalg.inv jnp.linalg.cholesky")
def _of_a_square(site: Site) -> Value:
    x = _float_type(site.operand())
    return site.result(x.dims, x.dtype)


@shape_rule("jnp.diag")
def _diag(site: Site) -> Value:
    x = site.operand()
    if site.get("k", 0) != 0 or not x.shape or len(set(x.shape)) > 1:
        return site.result(None, None)
    return site.result(x.shape * 2 if len(x.shape) == 1 else x.shape[:1], None if x.weak else x.dtype)


@shape_rule("jnp.isin")
def _is_in(site: Site) -> Value:
    x = site.operand()
    site.t.escape(site.get(1))
    return site.result(x.dims, BOOL)


@shape_rule("jnp.histogram")
def _histogram(site: Site) -> Value:
    bins = site.get("bins", 10)
    if type(bins) is not int and not (type(bins) is SymExpr and bins.kind in ("int", "size")):
        site.give_up()
    site.operand()
    return site.result((bins,), None), site.result((bins + 1,), None)


@shape_rule("jax.ops.segment_sum jax.ops.segment_max jax.ops.segment_min")
def _segments(site: Site) -> Value:
    x, ids, count = site.operand(0), site.operand(1), site.get("num_segments")
    is_known = count is not None and x.shape and ids.shape is not None and len(ids.shape) == 1
    return site.result((site.size(count), *x.shape[1:]) if is_known and x.shape else None, None if x.weak else x.dtype)


@shape_rule("jnp.nonzero jnp.flatnonzero")
def _nonzero(site: Site) -> Value:
    if site.get("size") is None or site.is_numpy:
        site.give_up()
    x, dims = site.operand(), (site.size(site.get("size")),)
    if site.name == "jnp.flatnonzero":
        return site.result(dims, INT32)
    return tuple(site.result(dims, INT32) for _ in x.shape) if x.shape else site.t.unknown(site.taken)


@shape_rule("jnp.broadcast_arrays")
def _broadcast_arrays(site: Site) -> Value:
    if not is_known_sequence(site.call.args.values):
        site.give_up()
    operands = list(map(site.take, site.call.args.positional))
    dims = broadcast_together(site, operands)
    return site.t.made([site.result(dims, None if x.weak else x.dtype) for x in operands])
