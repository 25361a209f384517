"""Element types and their promotion."""

from __future__ import annotations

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


def promote(a: ElementType, a_weak: bool, b: ElementType, b_weak: bool) -> tuple[ElementType, bool]:
    """The type of an arithmetic result and whether it is weak; None where JAX's rules need more than is known."""
    if a == b and a is not None:
        return a, a_weak and b_weak
    if (a, a_weak) == (FLOAT32, False) or (b, b_weak) == (FLOAT32, False):
        wider = any(isinstance(x, DType) and (x.bits > 32 or x.kind == "complex") for x in (a, b))
        return None if wider else FLOAT32, False
    if not isinstance(a, DType) or not isinstance(b, DType):
        return None, False
    if a.is_integer and b.is_integer:
        if a_weak or b_weak:
            return (b, b_weak) if a_weak else (a, False)
        return (max(a, b, key=lambda x: x.bits) if a.kind == b.kind else None), False
    if a.kind != b.kind:
        return (a, a_weak) if _KINDS.index(a.kind) > _KINDS.index(b.kind) else (b, b_weak)
    if a_weak != b_weak:
        return (b if a_weak else a), False
    return (FLOAT32 if a.bits == b.bits == 16 else None), False
