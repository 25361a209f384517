"""Matrix products."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from pallas_lint.ir import shapes
from pallas_lint.ir.contractions import TRITON_DOTS
from pallas_lint.ir.dtypes import FLOAT32, INT32, DType, ElementType, is_wide
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.traced import Dims, Shape
from pallas_lint.ir.values import Value, integers, is_known_sequence
from pallas_lint.library.operands import as_dtype
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, product


class Numbers(NamedTuple):
    """Dimension numbers: the pairs of axes that are summed over, and those that are shared."""

    summed: list[tuple[int, int]]
    batch: list[tuple[int, int]]


def _conflict(left: Shape, right: Shape, pairs: list[tuple[int, int]]) -> tuple[Size, Size] | None:
    return next(((left[i], right[j]) for i, j in pairs if shapes.differ(left[i], right[j])), None)


def _advice(a: Operand, b: Operand, left: Shape, right: Shape, numbers: Numbers) -> str:
    def fits(x: Shape, y: Shape) -> bool:
        return not _conflict(x, y, numbers.summed + numbers.batch)

    for operand, shape, is_mended in (
        (b, right, fits(left, shapes.swapped(right))),
        (a, left, fits(shapes.swapped(left), right)),
    ):
        if is_mended:
            return f"transpose one side, as in `{operand.spelt()}.{'T' if len(shape) == 2 else 'mT'}`"
    if len(left) == len(right) and fits(right, left):
        return "exchange the operands"
    return "make those sizes agree"


def _contracted(site: Site, a: Operand, b: Operand, numbers: Callable[[int, int], Numbers | None]) -> Dims:
    """`numbers` is given the two ranks."""
    left, right = a.shape, b.shape
    if left is None or right is None or (found := numbers(len(left), len(right))) is None:
        return None
    pairs = found.summed + found.batch
    for side, (x, shape) in enumerate(((a, left), (b, right))):
        axes = [pair[side] for pair in pairs]
        if len(set(axes)) < len(axes) or not all(0 <= axis < len(shape) for axis in axes):
            advice = f"name axes from 0 to {len(shape) - 1}, each at most once"
            site.refuse(Fault.PRODUCT, f"but the product names its axes {show(tuple(axes))}", advice, x)
    for verb, part in (("sums over", found.summed), ("batches", found.batch)):
        if sizes := _conflict(left, right, part):
            reason = f"and the product {verb} {show(sizes[0])} of one and {show(sizes[1])} of the other"
            site.refuse(Fault.PRODUCT, reason, _advice(a, b, left, right, found), a, b)
    for i, j in pairs:
        site.tie(Fault.PRODUCT, left[i], right[j], a, b)
    return (
        *(left[i] for i, _ in found.batch),
        *(size for i, size in enumerate(left) if i not in {pair[0] for pair in pairs}),
        *(size for j, size in enumerate(right) if j not in {pair[1] for pair in pairs}),
    )


def _matrices(left: int, right: int) -> Numbers:
    return Numbers([(left - 1, max(right - 2, 0))] if left and right else [], [])


def _pairs(site: Site, given: Value) -> list[tuple[int, int]] | None:
    sides = [integers(side) for side in given] if is_known_sequence(given) and len(given) == 2 else [None, None]
    if sides[0] is None or sides[1] is None:
        return None
    if len(sides[0]) != len(sides[1]):
        site.refuse(Fault.PRODUCT, f"The product pairs the axes {show(given)}", "name as many of each operand")
    return list(zip(sides[0], sides[1], strict=True))


def preferred(site: Site, dtype: ElementType, weak: bool = False) -> ElementType:
    return site.dtype(None if weak else dtype, "preferred_element_type")


def _accumulated(site: Site, a: Operand, b: Operand, dtype: ElementType, weak: bool = False) -> ElementType:
    """As `preferred`, which integers must fit into."""
    wanted = site.dtype(dtype, "preferred_element_type")
    inputs = [x.dtype for x in (a, b) if isinstance(x.dtype, DType) and x.dtype.is_integer and not is_wide(x.dtype)]
    is_narrower = isinstance(wanted, DType) and any(max(wanted.bits, 8) < each.bits for each in inputs)
    if len(inputs) == 2 and is_narrower and site.get("precision") is None:
        site.refuse(Fault.DTYPE, f"but their product is to be {wanted}", "set `preferred_element_type` wider", a, b)
    return preferred(site, dtype, weak)


def _unpromoted(a: Operand, b: Operand) -> ElementType:
    """The dtype of a product of `lax`, which takes the wider of two floats."""
    x, y = a.dtype, b.dtype
    if x == y or not isinstance(x, DType) or not isinstance(y, DType):
        return x if x == y and not (a.weak and b.weak) else None
    return max(x, y, key=lambda each: each.bits) if x.kind == y.kind == "float" and x.bits != y.bits else None


@shape_rule("lax.dot_general lax.dot")
def _dot_general(site: Site) -> Value:
    a, b, given = site.operand(0), site.operand(1), site.get("dimension_numbers")
    if given is None:
        for x in (a, b):
            if x.shape is not None and not 1 <= len(x.shape) <= 2:
                advice = "use `@`, or give `dimension_numbers` to `lax.dot_general`"
                site.refuse(Fault.PRODUCT, "but `lax.dot` multiplies vectors and matrices", advice, x)
        dims = _contracted(site, a, b, _matrices)
    else:
        summed, batch = (
            [_pairs(site, part) for part in given] if is_known_sequence(given) and len(given) == 2 else [None] * 2
        )
        dims = None if summed is None or batch is None else _contracted(site, a, b, lambda *_: Numbers(summed, batch))
    by_position = site.call.args.values[3:4] if site.name == "lax.dot" else []
    dtype = as_dtype(site.t, by_position[0]) if any(by_position) else _unpromoted(a, b)
    return site.result(dims, _accumulated(site, a, b, dtype))


@shape_rule("jnp.dot jnp.inner")
def _dot(site: Site) -> Value:
    a, b = site.operand(0), site.operand(1)
    numbers = _matrices if site.name == "jnp.dot" else lambda i, j: Numbers([(i - 1, j - 1)] * bool(i and j), [])
    return site.result(_contracted(site, a, b, numbers), _accumulated(site, a, b, *site.promoted([a, b])))


@shape_rule("jnp.matmul")
def _matmul(site: Site) -> Value:
    a, b = site.operand(0), site.operand(1)
    site.ranked(a, 1, fault=Fault.PRODUCT)
    site.ranked(b, 1, fault=Fault.PRODUCT)
    dims = _contracted(site, a, b, _matrices)
    left, right = a.shape or (), b.shape or ()
    if len(left) >= 2 and len(right) > 2:
        if sizes := shapes.clash(left[:-2], right[:-2]):
            reason = f"and the batch sizes {show(sizes[0])} and {show(sizes[1])} do not broadcast"
            site.refuse(Fault.PRODUCT, reason, "make those sizes agree", a, b)
        batch = site.broadcast([left[:-2], right[:-2]])
        dims = (*batch, left[-2], right[-1]) if type(batch) is tuple else None
    return site.result(dims, preferred(site, *site.promoted([a, b])))


@shape_rule(" ".join(TRITON_DOTS))
def _pallas_dot(site: Site) -> Value:
    a, b = site.operand(0), site.operand(1)
    flips = [flip for name in ("trans_a", "trans_b") if type(flip := site.get(name, False)) is bool]
    numbers = Numbers([(not flips[0], flips[1])], []) if len(flips) == 2 else None
    dims = _contracted(site, a, b, lambda *ranks: numbers if ranks == (2, 2) else None)
    dtype = site.promoted([a, b])[0]
    return site.result(dims, (INT32 if dtype.is_integer else FLOAT32) if isinstance(dtype, DType) else None)


@shape_rule("jnp.tensordot")
def _tensordot(site: Site) -> Value:
    a, b, axes = site.operand(0), site.operand(1), site.get("axes", 2)
    if is_known_sequence(axes):
        axes = [[side] if type(side) is int else side for side in axes]

    def numbers(left: int, right: int) -> Numbers | None:
        if type(axes) is int:
            return Numbers([(left - axes + i, i) for i in range(min(axes, 64))], [])
        pairs = _pairs(site, axes)
        return None if pairs is None else Numbers([(i + left * (i < 0), j + right * (j < 0)) for i, j in pairs], [])

    return site.result(_contracted(site, a, b, numbers), _accumulated(site, a, b, *site.promoted([a, b])))


@shape_rule("jnp.outer")
def _outer(site: Site) -> Value:
    operands = [site.operand(0), site.operand(1)]
    dims = tuple(site.t.fresh("size") if x.shape is None else product(x.shape) for x in operands)
    return site.result(dims, *site.promotable(operands))


@shape_rule("lax.ragged_dot")
def _ragged_dot(site: Site) -> Value:
    a, b = site.operand(0), site.operand(1)
    dims = _contracted(site, a, b, lambda *ranks: Numbers([(1, 1)], []) if ranks == (2, 3) else None)
    return site.result((dims[0], dims[2]) if type(dims) is tuple else None, preferred(site, _unpromoted(a, b)))
