"""Convolutions and pooling."""

from __future__ import annotations

from collections.abc import Sequence

from pallas_lint.ir import shapes
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.traced import Dims, Shape
from pallas_lint.ir.values import Value, is_known_sequence
from pallas_lint.library.shapes.products import preferred
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, cdiv


def _for_each_axis(site: Site, x: Operand, key: str, count: int) -> Shape | None:
    """Strides or dilations, which are 1 if they are not given."""
    given = site.get(key)
    sizes = (1,) * count if given is None else site.sizes(given)
    if type(sizes) is tuple and len(sizes) != count:
        site.refuse(Fault.SIZE, f"but `{key}` is {show(sizes)}", f"give {count} numbers", x)
    return sizes if type(sizes) is tuple else None


def _positions(site: Site, x: Operand, sizes: Shape, window: Shape, keys: Sequence[str]) -> list[Size] | None:
    """How often the window fits along each axis. `keys` name the strides, and the dilations of operand and window."""
    strides, spread, dilation = (_for_each_axis(site, x, key, len(sizes)) for key in keys)
    padding = site.get("padding", "VALID")
    if strides is None or spread is None or dilation is None or 0 in (*strides, *sizes):
        return None
    if type(padding) is str and padding.upper().startswith("SAME"):
        return list(map(cdiv, sizes, strides)) if set(spread) <= {1} else None
    pairs: Value = ((0, 0),) * len(sizes) if padding == "VALID" else padding
    widths = [site.sizes(pair) for pair in pairs] if is_known_sequence(pairs) else []
    added = [pair[0] + pair[1] for pair in widths if type(pair) is tuple and len(pair) == 2]
    if len(added) != len(sizes):
        return None
    found = [
        ((size - 1) * gap + more - (width - 1) * step) // stride + 1
        for size, gap, more, width, step, stride in zip(sizes, spread, added, window, dilation, strides, strict=True)
    ]
    return [max(size, 0) if isinstance(size, int) else size for size in found]


def _layouts(site: Site, rank: int) -> list[str] | None:
    """The letters of the operand's axes, the filter's and the result's."""
    given = site.get("dimension_numbers")
    if given is None:
        space = "0123456789"[: rank - 2]
        return [f"NC{space}", f"OI{space}", f"NC{space}"]
    layouts = [each for each in given if type(each) is str] if is_known_sequence(given) else []
    letters = [set(each) ^ set(marks) for each, marks in zip(layouts, ("NC", "OI", "NC"), strict=False)]
    is_proper = len(layouts) == 3 and letters[0] == letters[1] == letters[2] and len(letters[0]) + 2 == len(layouts[0])
    return layouts if is_proper and len({*map(len, layouts)}) == 1 else None


def _convolved(site: Site, x: Operand, weights: Operand) -> Dims:
    if x.shape is None or weights.shape is None or not (layouts := _layouts(site, max(len(x.shape), 2))):
        return None
    if not len(x.shape) == len(weights.shape) == len(layouts[0]):
        advice = f"give both the rank {len(layouts[0])}"
        site.refuse(Fault.PRODUCT, f"but the convolution's layout is {layouts[0]}", advice, x, weights)
    image, kernel = dict(zip(layouts[0], x.shape, strict=True)), dict(zip(layouts[1], weights.shape, strict=True))
    groups = site.size(site.get("feature_group_count", 1))
    if shapes.differ(image["C"], kernel["I"] * groups):
        reason = f"and the filter takes {show(kernel['I'] * groups)} channels where there are {show(image['C'])}"
        site.refuse(Fault.PRODUCT, reason, "make them agree, or name the layouts in `dimension_numbers`", x, weights)
    space = [letter for letter in layouts[1] if letter not in "OI"]
    sizes, window = tuple(image[letter] for letter in space), tuple(kernel[letter] for letter in space)
    found = _positions(site, x, sizes, window, ("window_strides", "lhs_dilation", "rhs_dilation"))
    result = dict(zip(space, found or [site.t.fresh("size") for _ in space], strict=True))
    result |= {"N": image["N"] // site.size(site.get("batch_group_count", 1)), "C": kernel["O"]}
    return tuple(result[letter] for letter in layouts[2])


@shape_rule("lax.conv lax.conv_general_dilated lax.conv_with_general_padding")
def _convolution(site: Site) -> Value:
    x, weights = site.operand(0), site.operand(1)
    dims = _convolved(site, x, weights)
    return site.result(dims, preferred(site, *site.same_dtype([x, weights])))


@shape_rule("lax.reduce_window")
def _reduce_window(site: Site) -> Value:
    site.t.escape(site.get("computation"))
    if isinstance(site.get(0), tuple | list | dict):
        return site.t.unknown(site.get(0))
    x = site.operand()
    window = None if x.shape is None else _for_each_axis(site, x, "window_dimensions", len(x.shape))
    keys = ("window_strides", "base_dilation", "window_dilation")
    found = _positions(site, x, x.shape, window, keys) if x.shape and window else None
    return site.result(None if found is None else tuple(found), None if x.weak else x.dtype)
