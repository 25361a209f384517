"""Element types and their promotion."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, final

from pallas_lint.symbolic.symbols import SymExpr

DTypeKind: TypeAlias = Literal["bool", "uint", "int", "float", "complex"]
_KINDS: tuple[DTypeKind, ...] = ("bool", "uint", "int", "float", "complex")  # In the order of promotion.


@final
@dataclass(frozen=True, slots=True)
class DType:
    name: str
    kind: DTypeKind
    bits: int
    module: str = field(default="", compare=False)  # "jnp" or "np", if the user named it as a scalar type of theirs.

    def __str__(self) -> str:
        return self.name

    @property
    def is_integer(self) -> bool:
        return self.kind in ("int", "uint")


ElementType: TypeAlias = "DType | SymExpr | None"

BOOL, INT32, FLOAT32 = DType("bool", "bool", 8), DType("int32", "int", 32), DType("float32", "float", 32)

SCALAR_TYPES = {float: FLOAT32, int: INT32, bool: BOOL}  # Of Python's own numbers.

_NAME = re.compile(r"b?(float|int|uint|complex)(2|4|6|8|16|32|64|128)(?:_e\dm\d\w*)?")
_ALIASES = {"bool": BOOL, "bool_": BOOL, "single": FLOAT32, "half": DType("float16", "float", 16)}


def named(name: str) -> DType | None:
    match = _NAME.fullmatch(name)
    if match is None:
        return _ALIASES.get(name)
    return DType(name, next(kind for kind in _KINDS if kind == match[1]), int(match[2]))


# JAX's promotion lattice: the types that each promotes to in one step. A `~` marks the weak type of a kind.
_ABOVE = {
    "bool": "~int",
    "~int": "uint8 int8 uint4 int4 uint2 int2",
    **{f"uint{bits}": f"uint{bits * 2} int{bits * 2}" for bits in (8, 16, 32)},
    **{f"int{bits}": f"int{bits * 2}" for bits in (8, 16, 32)},
    **dict.fromkeys(("uint64", "int64"), "~float"),
    "~float": "bfloat16 float16 ~complex narrow",
    **dict.fromkeys(("bfloat16", "float16"), "float32"),
    "float32": "float64 complex64",
    "~complex": "complex64",
    **dict.fromkeys(("float64", "complex64"), "complex128"),
}


@functools.cache
def _bounds(node: str) -> frozenset[str]:
    """The type and all that it promotes to. "narrow" stands for any float of 8 bits or fewer."""
    return frozenset({node}).union(*map(_bounds, _ABOVE.get(node, "").split()))


@functools.cache
def join(a: DType, a_weak: bool, b: DType, b_weak: bool) -> tuple[DType, bool] | None:
    """The least type that both promote to, and whether it is weak. None if JAX refuses to promote them."""
    is_narrow = [each.kind == "float" and each.bits <= 8 for each in (a, b)]
    nodes = [
        "bool" if dtype == BOOL else f"~{dtype.kind.lstrip('u')}" if weak else "narrow" if narrow else dtype.name
        for dtype, weak, narrow in zip((a, b), (a_weak, b_weak), is_narrow, strict=True)
    ]
    common = _bounds(nodes[0]) & _bounds(nodes[1])
    least = next((node for node in common if _bounds(node) >= common), None)
    if least is None or (all(is_narrow) and a != b):
        return None
    if least in nodes:
        return (a, a_weak) if least == nodes[0] else (b, b_weak)
    return named(least) or FLOAT32, least[0] == "~"


def is_wide(dtype: ElementType) -> bool:
    """Whether it is a 64-bit type, which stands for a 32-bit one unless a setting of JAX says otherwise."""
    return isinstance(dtype, DType) and dtype.bits > (64 if dtype.kind == "complex" else 32)


def promote(a: ElementType, a_weak: bool, b: ElementType, b_weak: bool) -> tuple[ElementType, bool]:
    """The type of an arithmetic result and whether it is weak; None where JAX's rules need more than is known."""
    if a == b and a is not None:
        return a, a_weak and b_weak
    if is_wide(a) or is_wide(b):
        return None, False
    if isinstance(a, DType) and isinstance(b, DType):
        found = join(a, a_weak, b, b_weak)
        return (None, False) if found is None or is_wide(found[0]) else found
    is_complex = any(isinstance(each, DType) and each.kind == "complex" for each in (a, b))
    return FLOAT32 if (FLOAT32, False) in ((a, a_weak), (b, b_weak)) and not is_complex else None, False
