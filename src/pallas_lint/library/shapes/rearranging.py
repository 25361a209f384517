"""The same elements in another shape or order."""

from __future__ import annotations

from pallas_lint.ir import shapes
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.kinds import Spelling
from pallas_lint.ir.traced import Dims
from pallas_lint.ir.values import Value, integers, is_known_sequence
from pallas_lint.library.shapes.elementwise import advice_to_fit
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import product


def listed_sizes(site: Site) -> Value:
    """The argument of a method that takes its sizes or axes as one sequence, or one by one."""
    rest = site.call.args.values[1:]
    return rest[0] if len(rest) == 1 else tuple(rest) or None


def reshaped(site: Site, x: Operand, sizes: Value) -> Dims:
    dims = site.sizes(sizes)
    if type(dims) is not tuple:
        return dims
    total = None if x.shape is None else product(x.shape)
    rest = product([size for size in dims if size != -1])
    if dims.count(-1) > (not site.is_lax) or any(type(size) is int and size < -1 for size in dims):
        advice = "give every size" if site.is_lax else "leave just one size open, as -1"
        site.refuse(Fault.SIZE, f"but is reshaped to {show(dims)}", advice, x)
    if -1 not in dims:
        if total is not None and shapes.differ(total, rest):
            reason = f"with {show(total)} elements, but is reshaped to {show(dims)}, with {show(rest)}"
            site.refuse(Fault.SIZE, reason, "take the new sizes from its own shape, or leave one open as -1", x)
        return dims
    if isinstance(total, int) and isinstance(rest, int) and rest and total % rest:
        reason = f"but is reshaped to {show(dims)}, and {rest} does not divide its {total} elements"
        site.refuse(Fault.SIZE, reason, "take the new sizes from its own shape", x)
    missing = site.t.fresh("size") if total is None or rest == 0 else total // rest
    return tuple(missing if size == -1 else size for size in dims)


@shape_rule("jnp.reshape lax.reshape")
def _reshape(site: Site) -> Value:
    x = site.operand()
    return site.like(x, reshaped(site, x, listed_sizes(site) if site.call.spelling is Spelling.METHOD else site.get(1)))


@shape_rule("jnp.ravel jnp.flatten")
def _ravel(site: Site) -> Value:
    x = site.operand()
    return site.like(x, reshaped(site, x, -1))


@shape_rule("jnp.broadcast_to pl.broadcast_to")
def _broadcast_to(site: Site) -> Value:
    x, dims = site.operand(), site.shape(1)
    if x.shape and type(dims) is tuple:
        if not shapes.broadcasts_to(x.shape, dims):
            advice = advice_to_fit(x, dims) or "only axes of size 1 can grow, and new axes come in front"
            site.refuse(Fault.BROADCAST, f"which does not broadcast to {show(dims)}", advice, x)
        for old, new in shapes.meeting(x.shape, dims):
            site.tie(Fault.BROADCAST, old, new, x)
    return site.like(x, dims)


def _needs_tuples(site: Site, x: Operand, *names: str) -> None:
    for name in names:
        if (given := site.required(name).value) is None or type(given) is int:
            site.refuse(Fault.SIZE, f"but `{name}` is {given}", "give a tuple", x)


@shape_rule("lax.broadcast_in_dim")
def _broadcast_in_dim(site: Site) -> Value:
    x, dims, kept = site.operand(), site.shape(), integers(site.get("broadcast_dimensions"))
    _needs_tuples(site, x, "shape", "broadcast_dimensions")
    if x.shape is not None and type(dims) is tuple and kept is not None:
        reason = f"but its axes are to become {show(tuple(kept))} of {show(dims)}"
        if len(kept) != len(x.shape) or len(set(kept)) < len(kept) or not all(0 <= at < len(dims) for at in kept):
            site.refuse(Fault.AXIS, reason, "name one axis of the result for each of its own", x)
        if not shapes.broadcasts_to(x.shape, tuple(dims[at] for at in kept)):
            site.refuse(Fault.BROADCAST, reason, "name axes of the same sizes", x)
    return site.like(x, dims)


@shape_rule("lax.broadcast")
def _broadcast(site: Site) -> Value:
    x, front = site.operand(), site.shape("sizes")
    _needs_tuples(site, x, "sizes")
    return site.like(x, (*front, *x.shape) if type(front) is tuple and x.shape is not None else None)


def transposed(site: Site, x: Operand, order: Value) -> Dims:
    if x.shape is None or (order is None and not site.is_lax):
        return None if x.shape is None else x.shape[::-1]
    axes = site.axes(order, x)
    if axes is not None and len(axes) != len(x.shape):
        site.refuse(Fault.AXIS, f"but is transposed by {show(tuple(axes))}", "name each of its axes once", x)
    return None if axes is None else tuple(x.shape[axis] for axis in axes)


@shape_rule("jnp.transpose jnp.permute_dims lax.transpose")
def _transpose(site: Site) -> Value:
    x = site.operand()
    return site.like(
        x, transposed(site, x, listed_sizes(site) if site.call.spelling is Spelling.METHOD else site.get(1))
    )


@shape_rule("jnp.swapaxes jnp.matrix_transpose")
def _swap_axes(site: Site) -> Value:
    x = site.operand()
    if site.name == "jnp.matrix_transpose":
        site.ranked(x, 2)
    first, second = site.axis(site.get(1, -1), x), site.axis(site.get(2, -2), x)
    if first is None or second is None or x.shape is None:
        return site.like(x, None)
    sizes = list(x.shape)
    sizes[first], sizes[second] = sizes[second], sizes[first]
    return site.like(x, tuple(sizes))


@shape_rule("jnp.moveaxis")
def _move_axes(site: Site) -> Value:
    x = site.operand()
    sources, targets = site.axes(site.get(1), x), site.axes(site.get(2), x)
    if sources is None or targets is None or x.shape is None:
        return site.like(x, None)
    if len(sources) != len(targets):
        site.refuse(
            Fault.AXIS, f"but {len(sources)} axes are moved to {len(targets)} places", "name as many of each", x
        )
    moved, rest = dict(zip(targets, sources, strict=True)), (i for i in range(len(x.shape)) if i not in sources)
    return site.like(x, tuple(x.shape[moved[i] if i in moved else next(rest)] for i in range(len(x.shape))))


@shape_rule("jnp.expand_dims lax.expand_dims")
def _expand_dims(site: Site) -> Value:
    x, given = site.operand(), site.get(1)
    axes = site.axes(given, x, added=len(given) if is_known_sequence(given) or type(given) is range else 1)
    if axes is None or x.shape is None:
        return site.like(x, None)
    sizes = iter(x.shape)
    return site.like(x, tuple(1 if i in axes else next(sizes) for i in range(len(x.shape) + len(axes))))


@shape_rule("jnp.squeeze lax.squeeze")
def _squeeze(site: Site) -> Value:
    x, given = site.operand(), site.get(1)
    if given is None and not site.is_lax:
        is_known = x.shape is not None and all(isinstance(size, int) for size in x.shape)
        return site.like(x, tuple(size for size in x.shape or () if size != 1) if is_known else None)
    axes = site.axes(given, x)
    if axes is None or x.shape is None:
        return site.like(x, None)
    for axis in axes:
        if not shapes.may_be_one(x.shape[axis]):
            site.refuse(Fault.AXIS, f"but its axis {axis} is squeezed", "squeeze only axes of size 1, or index it", x)
    return site.like(x, tuple(size for i, size in enumerate(x.shape) if i not in axes))
