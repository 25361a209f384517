"""`einops` and `pltpu.einshape`, whose patterns name the axes: `b (h d) -> b h d`."""

from __future__ import annotations

import re
import string

from pallas_lint.interpreter.tracer import Tracer, models
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.ops import Call
from pallas_lint.ir.traced import Array, Dims, Shape
from pallas_lint.ir.values import Arg, Args, Value
from pallas_lint.library.shapes.site import SHAPE_RULES, Operand, Site, apply_rule, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, SymExpr, product

Groups = list[list[str]]  # The names in each axis. A number is its own size.

_REST = "..."
_GROUP = re.compile(r"\([\w\s.]*\)|\w+|\.\.\.")
_NAME = re.compile(r"\w+|\.\.\.")
_KEEP_THE_DTYPE = ("min", "max")
_OPTIONS = ("tensor", "pattern", "reduction", "equation", "assert_is_tile_preserving")  # Other keywords are sizes.


def _groups(side: str) -> Groups | None:
    return None if _GROUP.sub("", side).strip() else [_NAME.findall(group) for group in _GROUP.findall(side)]


def _spread(side: str, count: int) -> str:
    """With so many names in place of `...`."""
    return side.replace(_REST, " ".join(["", *(f"_rest{number}" for number in range(count)), ""]))


def _sizes(site: Site, x: Operand, shape: Shape, groups: Groups) -> dict[str, Size]:
    if len(groups) != len(shape):
        site.refuse(Fault.SIZE, f"but the pattern has {len(groups)} groups on its left", "give one for each axis", x)
    sizes = {name: site.size(arg.value) for name, arg in site.call.args.keywords.items() if name not in _OPTIONS}
    for group, size in zip(groups, shape, strict=True):
        given = product([int(name) if name.isdecimal() else sizes.get(name, 1) for name in group])
        left, written = [name for name in group if name not in sizes and not name.isdecimal()], " ".join(group)
        if isinstance(size, int) and isinstance(given, int) and given and (size % given if left else size != given):
            reason = f"and ({written}) cannot split its size {size}"
            site.refuse(Fault.SIZE, reason, "give sizes that multiply to it", x)
        if len(left) > 1:
            reason = f"and nothing says how ({written}) splits its size {show(size)}"
            site.refuse(Fault.SIZE, reason, f"pass all of those sizes but one, as in `{left[0]}=...`", x)
        sizes.update(dict.fromkeys(left, size // given) if given != 0 else {})
    return sizes


def _result(site: Site, x: Operand, pattern: Value) -> Dims:
    if type(pattern) is not str or pattern.count("->") != 1 or site.call.args.open:
        return None
    left, right = pattern.split("->")
    if (before := _groups(left)) is None:
        return None
    if type(x.dims) is SymExpr and _REST not in left:
        x.dims = site.t.assume_rank(x.dims, len(before))
    if x.shape is None:
        return None
    count = max(len(x.shape) - len(before) + 1, 0) if _REST in left else 0
    before, after = _groups(_spread(left, count)), _groups(_spread(right, count))
    if before is None or after is None:
        return None
    sizes = _sizes(site, x, x.shape, before)
    sizes |= {name: int(name) for group in after for name in group if name.isdecimal()}
    is_known = all(name in sizes for group in after for name in group)
    return tuple(product([sizes[name] for name in group]) for group in after) if is_known else None


@shape_rule("pltpu.einshape")
def _einshape(site: Site) -> Value:
    x, equation = site.operand(1), site.get(0)
    return site.like(x, _result(site, x, re.sub(r"(\w)", r" \1 ", equation) if type(equation) is str else None))


def _rearranged(site: Site) -> Value:
    x = site.operand()
    dims = _result(site, x, site.get("pattern"))
    if site.name != "einops.reduce" or site.get("reduction") in _KEEP_THE_DTYPE:
        return site.result(dims, None if x.weak else x.dtype)
    is_kept = x.kind == "float" and not x.weak and site.get("reduction") in ("sum", "mean", "prod")
    return site.result(dims, x.dtype if is_kept else None)


SHAPE_RULES.update(dict.fromkeys(("einops.rearrange", "einops.repeat", "einops.reduce"), _rearranged))


def _is_jax_array(t: Tracer, value: Value) -> bool:
    """`einops` gives back what it gets, which may be another library's array, and it stacks a list."""
    if type(value) is Array:
        return value.is_leaf and not value.numpy
    return type(value) is SymExpr and value in t.constraints.declared


@models("einops.rearrange einops.repeat einops.reduce")
def _einops(t: Tracer, call: Call) -> Value:
    is_known = _is_jax_array(t, call.args.get("tensor", 0))
    return apply_rule(t, call) if is_known else t.unknown([arg.value for arg in call.args])


@models("einops.einsum")
def _einsum(t: Tracer, call: Call) -> Value:
    """As `jnp.einsum`, with a letter for each name."""
    *operands, last = call.args.positional or [Arg(None, call.node)]
    pattern = last.value
    names = list(dict.fromkeys(re.findall(r"\w+", pattern))) if type(pattern) is str and "->" in pattern else []
    is_known = 0 < len(names) <= len(string.ascii_letters) and all(_is_jax_array(t, arg.value) for arg in operands)
    if type(pattern) is not str or not is_known:
        return t.unknown([arg.value for arg in call.args])
    equation = re.sub(r"\w+", lambda name: string.ascii_letters[names.index(name[0])], pattern)
    result = apply_rule(t, Call(call.node, "jnp.einsum", Args(call.node, [last.with_value(equation), *operands])))
    if type(result) is Array:
        result.op = call
    return result
