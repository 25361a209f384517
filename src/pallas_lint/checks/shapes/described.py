"""Operands in words, as in "`q` is bf16[block_q=256, 128]", and the places that set their shapes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import libcst as cst

from pallas_lint.ir.dtypes import ElementType
from pallas_lint.ir.kinds import IndexKind
from pallas_lint.ir.ops import Call, Load, Op, ValueIndex
from pallas_lint.ir.traced import Array, Dims, Indexing, Ref, is_obj
from pallas_lint.ir.type_text import type_text
from pallas_lint.ir.values import Arg, Obj, Value, is_known_sequence
from pallas_lint.symbolic.algebra import show
from pallas_lint.symbolic.symbols import Size, SymExpr, attribute
from pallas_lint.syntax.walk import code, quote

_MAX_ANCESTORS = 64
_MAX_NAME = 24
_SETS_A_SHAPE = ("zeros", "ones", "empty", "full", "reshape", "broadcast_to", "broadcast_in_dim", "broadcasted_iota")


class _Source(NamedTuple):
    """An expression that sets a shape, and its sizes."""

    node: cst.CSTNode
    sizes: list[Arg]


def _listed(shape: Arg | None) -> Iterator[_Source]:
    if shape is not None:
        yield _Source(shape.origin().node, shape.items() if is_known_sequence(shape.value) else [])


def _slices(indexing: Indexing) -> Iterator[_Source]:
    for pick in indexing.picks:
        if pick.kind is IndexKind.DS and pick.written and is_obj(piece := pick.written.value, "pl.ds"):
            yield _Source(piece.node, list(filter(None, [piece.arg("size")])))


def _of_ref(ref: Ref) -> Iterator[_Source]:
    for step in reversed(ref.steps):
        if isinstance(step, str):
            return
        yield from _slices(step)
    window, origin = ref.buffer.window, ref.buffer.origin
    if window and window.spec and not window.whole:
        yield from _listed(window.spec.arg("block_shape"))
    elif type(origin.value) is Obj:
        yield from _listed(origin.value.arg("shape"))
    elif type(origin.value) is Array:
        yield from _sources(origin.value)


def _sources(value: Value) -> Iterator[_Source]:
    """Nearest first."""
    if type(value) is Ref:
        yield from _of_ref(value)
    queue = [value] if type(value) is Array else []
    for array in queue:
        op = array.op
        if type(op) is Load:
            yield from _of_ref(op.view)
        elif type(op) is Call and op.name.rpartition(".")[2] in _SETS_A_SHAPE:
            shape = next((arg for arg in op.args if is_known_sequence(arg.value)), None)
            yield from _listed(shape) if shape else [_Source(op.node, op.args.positional[1:])]
        elif len(queue) < _MAX_ANCESTORS:
            yield from _slices(op.indexing) if type(op) is ValueIndex else ()
            queue += [parent for parent in array.parents if parent not in queue and parent.dims != ()]


def _size_names(value: Value) -> dict[Value, str]:
    """The user's name for each size that has just one."""
    names: dict[Value, set[str]] = {}
    for size in (size for source in _sources(value) for size in source.sizes if type(size.value) is int):
        is_named = size.is_written and isinstance(size.node, cst.Name | cst.Attribute)
        names.setdefault(size.value, set()).add(code(size.node) if is_named else "")
    return {size: name for size, (name, *others) in names.items() if not others and 0 < len(name) <= _MAX_NAME}


def type_of(value: Value, op: Op) -> str:
    dtype: ElementType
    dims: Dims
    if type(value) is SymExpr and not value.kind:
        dtype, dims = attribute(value, "dtype"), attribute(value, "shape")
    elif isinstance(value, Array | Ref):
        dtype, dims = value.dtype, value.dims
    else:
        return f"a Python {value.kind if type(value) is SymExpr else type(value).__name__}".replace("size", "int")
    names = _size_names(value)

    def size_text(size: Size) -> str:
        return f"{names[size]}={size}" if size in names else show(size)

    text = type_text(op.constraints.resolve(dtype), op.constraints.expand(dims), size_text)
    return (
        "a scalar"
        if text == "?[]"
        else f"a {text[1:]} {'Ref' if type(value) is Ref else 'array'}"
        if text[0] == "?"
        else text
    )


def subjects(operands: Sequence[Arg]) -> list[tuple[str, Value]]:
    """Each operand's value, with what a message calls it."""
    others = ["the operand"] if len(operands) == 1 else ["one operand", "the other"]
    pairs = zip(operands, others, strict=False)
    return [(quote(arg.node, other) if arg.is_written else other, arg.value) for arg, other in pairs]


def described(operands: Sequence[Arg], op: Op) -> str:
    text = " and ".join(f"{subject} is {type_of(value, op)}" for subject, value in subjects(operands))
    return text[0].upper() + text[1:]


def shape_sources(values: Mapping[str, Value]) -> list[tuple[cst.CSTNode, str]]:
    found = ((subject, next(_sources(value), None)) for subject, value in values.items())
    return [(source.node, f"sets the shape of {subject}") for subject, source in found if source]
