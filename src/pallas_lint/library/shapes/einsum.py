"""`jnp.einsum`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pallas_lint.ir import shapes
from pallas_lint.ir.invalid import Fault
from pallas_lint.ir.traced import Dims, Shape
from pallas_lint.ir.values import UNKNOWN_ITEMS, Value
from pallas_lint.library.operands import any_function
from pallas_lint.library.shapes.products import preferred
from pallas_lint.library.shapes.site import Operand, Site, shape_rule
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->({_TERM}))?")

Label = str | int  # A letter, or the place of an axis under `...`, counted from the back.


def _labels(term: str, rank: int) -> list[Label]:
    front, dots, back = term.partition("...")
    return [*front, *range(len(front + back) - rank if dots else 0, 0), *back]


def _sizes(site: Site, terms: Sequence[str], operands: Sequence[Operand]) -> dict[Label, Size]:
    found: dict[Label, tuple[Size, Operand]] = {}
    for term, x in zip(terms, operands, strict=True):
        shape: Shape = x.shape or ()
        labels = _labels(term, len(shape))
        if x.shape is not None and len(labels) != len(shape):
            site.refuse(Fault.PRODUCT, f"but its subscripts are '{term}'", "give one letter for each axis", x)
        for label, size in zip(labels, shape, strict=False):
            earlier, owner = found.get(label, (1, x))
            if shapes.clash((earlier,), (size,)):
                name = f"'{label}'" if isinstance(label, str) else "an axis of '...'"
                reason = f"and {name} stands for both {show(earlier)} and {show(size)}"
                site.refuse(Fault.PRODUCT, reason, "give the letters in the order of the axes", owner, x)
            if earlier != 1 and size != 1:
                site.tie(Fault.PRODUCT, earlier, size, owner, x)
            if labels.count(label) > 1 and size != shape[labels.index(label)]:
                found[label] = site.t.fresh("size"), x
            elif earlier == 1 or (isinstance(size, int) and size != 1):
                found[label] = size, x
    return {label: size for label, (size, _) in found.items()}


def _result(site: Site, inputs: str, output: str | None, operands: Sequence[Operand]) -> Dims:
    terms = inputs.split(",")
    if len(terms) != len(operands):
        reason = f"`einsum` gets {len(terms)} subscripts and {len(operands)} operands"
        site.refuse(Fault.PRODUCT, reason, "give as many of each")
    if output is None:
        output = "..." + "".join(sorted(letter for letter in inputs if letter.isalpha() and inputs.count(letter) == 1))
    for letter in filter(str.isalpha, output):
        if letter not in inputs or output.count(letter) > 1:
            reason = f"The result of `einsum` is '{output}' for the operands '{inputs}'"
            site.refuse(Fault.PRODUCT, reason, "use each letter once, and only those of the operands")
    sizes = _sizes(site, terms, operands)
    unranked = "".join(term for term, x in zip(terms, operands, strict=True) if x.shape is None)
    if "..." in unranked and "..." in output:
        return None
    rank = len(output.replace("...", "")) + sum(isinstance(label, int) for label in sizes)
    return tuple(
        site.t.fresh("size") if label not in sizes or (sizes[label] == 1 and str(label) in unranked) else sizes[label]
        for label in _labels(output, rank)
    )


@shape_rule("jnp.einsum")
def _einsum(site: Site) -> Value:
    equation, args = site.get(0), site.call.args
    match = _EQUATION.fullmatch(equation.replace(" ", "")) if type(equation) is str else None
    if not match or len(args.positional) < 2 or UNKNOWN_ITEMS in args.values:
        result = any_function(site.t, site.call)
        result.dtype = preferred(site, None)
        return result
    operands = [site.take(arg) for arg in args.positional[1:]]
    return site.result(_result(site, match[1], match[2], operands), preferred(site, *site.promoted(operands)))
