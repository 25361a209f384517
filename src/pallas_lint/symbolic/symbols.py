"""Unknown values that keep their identity, and integer algebra over them.

A SymExpr is a polynomial over atoms, kept in a normal form, so that two spellings of one size compare equal:
`(n + b - 1) // b`, `-(-n // b)` and `pl.cdiv(n, b)` are all `(n - 1) // b + 1`. Divisors are taken to be positive.
"""

from __future__ import annotations

import functools
import operator
import zlib
from typing import Any, Literal, TypeAlias, final

MAX_TERMS = 24
MAX_INTEGER = 2**128
MASK_BITS = 2048
_KEY = operator.attrgetter("key")
AXIS_BIT = 1 << MASK_BITS  # Set for every Axis.
_BITS = [1 << position for position in range(MASK_BITS)]

Monomial: TypeAlias = "tuple[Atom, ...]"
Size: TypeAlias = "int | SymExpr"
Kind: TypeAlias = Literal["size", "int", "float", "bool", "str"]  # A "size" is an array's dimension.


@functools.lru_cache(maxsize=8192)
def _text_key(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def key_of(value: object, depth: int = 3) -> int:
    """A hash of the value. Unlike `hash`, it orders symbols alike in every process."""
    kind = type(value)
    if isinstance(value, int):
        return hash((value * 4, kind is bool))  # hash(-1) == hash(-2), hence the factor.
    if isinstance(value, str):
        return _text_key(value)
    if isinstance(value, SymExpr):
        return value.key
    if isinstance(value, tuple) and depth:
        return hash(tuple([key_of(item, depth - 1) for item in value[:32]]))
    if kind is frozenset:
        return 0
    if type(getattr(value, "bits", None)) is int:  # A dtype, of which equal ones need not be one object.
        return _text_key(str(value))
    return _text_key(repr(value)) if kind is slice or kind is float or value is None else id(value)


class Atom:
    """A factor that algebra cannot split: a name, an attribute, a quotient, a comparison.

    What `args` holds depends on `op`. `kind` is None if it may be no number. One that `may_be_traced` comes from code
    inside a kernel that could not be followed. `mask` has a bit set for this atom and each one inside it, which tells
    quickly that a constraint does not bear on it.
    """

    __slots__ = ("_token", "args", "key", "kind", "mask", "may_be_traced", "op")

    def __init__(self, op: str, args: tuple[Any, ...], kind: Kind | None = None, may_be_traced: bool = False) -> None:
        self.op = op
        self.args = args
        self.kind = kind
        keys = [_text_key(op)]
        mask = 0
        for arg in args:
            if type(arg) is SymExpr:
                keys.append(arg.key)
                mask |= arg.mask
                may_be_traced = may_be_traced or (arg.may_be_traced and kind != "size")
            else:
                keys.append(_text_key(arg) if type(arg) is str else key_of(arg))
        self.key = key = hash(tuple(keys))
        self.mask: int = mask | _BITS[key % MASK_BITS] if mask else _BITS[key % MASK_BITS]
        self.may_be_traced = may_be_traced
        self._token: object = None  # Shared by atoms that were found equal, so that deep ones are compared once.

    @property
    def bit(self) -> int:
        return _BITS[self.key % MASK_BITS]

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Atom) or self.key != other.key:
            return False
        if self._token is not None and self._token is other._token:
            return True
        if self.op != other.op or self.args != other.args:
            return False
        self._token = other._token = self._token or other._token or object()
        return True


@final
class Axis(Atom):
    """The index of a grid axis or of a traced loop. It takes the values from 0 to `count - 1`."""

    __slots__ = ("count", "label")

    def __init__(self, serial: int, count: Size, label: str) -> None:
        super().__init__("axis", (serial,), "int")
        self.mask |= AXIS_BIT
        self.count = count
        self.label = label


@final
class SymExpr:
    """A value that the source does not fix, as `of` or `polynomial` makes it. Equal ones stand for the same value."""

    __slots__ = ("_terms", "atom", "key", "kind", "mask", "may_be_traced", "op")

    _terms: dict[Monomial, int] | None
    atom: Atom | None  # If it is just that.
    key: int
    kind: Kind | None
    mask: int
    may_be_traced: bool
    op: str

    @property
    def terms(self) -> dict[Monomial, int]:
        """Those of a single atom are made on demand, since most unknown values never meet any algebra."""
        if self._terms is None:
            assert self.atom is not None
            self._terms = {(self.atom,): 1}
        return self._terms

    @property
    def constant(self) -> int:
        return self._terms.get((), 0) if self._terms else 0

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        if type(other) is not SymExpr or self.key != other.key:
            return False
        return self is other or (self.atom == other.atom if self.atom else self._terms == other._terms)

    def __repr__(self) -> str:
        return f"<unknown {self.key}>"

    def __add__(self, other: Size) -> Size:
        return self._plus(other, 1)

    def __sub__(self, other: Size) -> Size:
        return self._plus(other, -1)

    def _plus(self, other: Size, sign: int) -> Size:
        if type(other) is not SymExpr:
            return polynomial({**self.terms, (): self.constant + sign * int(other)}) if other else self
        if sign < 0 and other == self:
            return 0
        terms = self.terms.copy()
        for monomial, factor in other.terms.items():
            terms[monomial] = terms.get(monomial, 0) + sign * factor
        return polynomial(terms)

    def __mul__(self, other: Size) -> Size:
        return self if type(other) is int and other == 1 else polynomial(times(self.terms, other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> SymExpr:
        return _sum({monomial: -factor for monomial, factor in self.terms.items()})

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return floordiv(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return floordiv(other, self)

    def __mod__(self, other: Size) -> Size:
        return mod(self, other)

    def __rmod__(self, other: Size) -> Size:
        return mod(other, self)


def of(atom: Atom) -> SymExpr:
    value = SymExpr()
    value._terms = None
    value.atom = atom
    value.key = atom.key
    value.op = atom.op
    value.kind = atom.kind
    value.mask = atom.mask
    value.may_be_traced = atom.may_be_traced
    return value


def symbol(op: str, *args: object, kind: Kind | None = None, may_be_traced: bool = False) -> SymExpr:
    return of(Atom(op, args, kind, may_be_traced))


def _terms(size: Size) -> dict[Monomial, int]:
    return size.terms if isinstance(size, SymExpr) else {(): int(size)}


def times(terms: dict[Monomial, int], size: Size) -> dict[Monomial, int]:
    """The terms of a product."""
    if not isinstance(size, SymExpr):
        return {monomial: factor * size for monomial, factor in terms.items()}
    result: dict[Monomial, int] = {}
    for right, b in size.terms.items():
        for left, a in terms.items():
            monomial = tuple(sorted(left + right, key=_KEY)) if left and right else left or right
            result[monomial] = result.get(monomial, 0) + a * b
    return result if len(result) <= MAX_TERMS else _terms(polynomial(result))


def _sum(terms: dict[Monomial, int]) -> SymExpr:
    """The terms must have an atom among them, and no factor of zero."""
    key = mask = 0
    kind: Kind | None = "int"
    may_be_traced = False
    is_too_large = len(terms) > MAX_TERMS
    for monomial, factor in terms.items():
        if factor == 1 and len(terms) == 1 == len(monomial):
            return of(monomial[0])
        keys = [factor * 4]
        for part in monomial:
            keys.append(part.key)
            mask = mask | part.mask if mask else part.mask  # A mask is large, so it is shared where it can be.
            may_be_traced = may_be_traced or part.may_be_traced
            if kind != "float" and part.kind in (None, "float"):
                kind = part.kind
        key += hash(tuple(keys))
        if len(monomial) > MAX_TERMS or abs(factor) > MAX_INTEGER:
            is_too_large = True
    if is_too_large:
        return symbol("opaque", hash(key), frozenset(terms.items()), may_be_traced=True)
    value = SymExpr()
    value._terms, value.atom, value.op = terms, None, "+"
    value.key, value.kind, value.mask, value.may_be_traced = hash(key), kind, mask, may_be_traced
    return value


def polynomial(terms: dict[Monomial, int]) -> Size:
    if 0 in terms.values():
        terms = {monomial: factor for monomial, factor in terms.items() if factor}
    return _sum(terms) if any(terms) else terms.get((), 0)


def _kind(a: Size, b: Size) -> Kind | None:
    kinds = a.kind if isinstance(a, SymExpr) else "int", b.kind if isinstance(b, SymExpr) else "int"
    return "float" if "float" in kinds else None if None in kinds else "int"


def _split(a: Size, b: Size) -> tuple[Size, Size]:
    """`(q, r)` with `a == q * b + r`, where `q` takes each term that `b` plainly divides."""
    divisor = _terms(b)
    if len(divisor) != 1:
        rest = a - b
        return (1, rest) if len(_terms(rest)) < len(_terms(a)) or rest == 0 else (0, a)
    ((atoms, by),) = divisor.items()
    whole: dict[Monomial, int] = {}
    left: dict[Monomial, int] = {}
    for monomial, factor in _terms(a).items():
        if factor % by == 0 and (not atoms or all(monomial.count(atom) >= atoms.count(atom) for atom in atoms)):
            others = list(monomial)
            for atom in atoms:
                others.remove(atom)
            whole[tuple(others)] = factor // by
        else:
            left[monomial] = factor
    return (polynomial(whole), polynomial(left)) if whole else (0, a)


def floordiv(a: Size, b: Size) -> Size:
    if type(b) is int and b == 1:
        return a
    if isinstance(a, int) and isinstance(b, int) and b:
        return a // b
    if b == 0 or _kind(a, b) == "float" or all(factor < 0 for factor in _terms(b).values()):
        return symbol("opaque//", a, b, kind=_kind(a, b))
    whole, rest = _split(a, b)
    if isinstance(rest, int):
        if rest == 0 or isinstance(b, int):
            return whole + (rest // b if rest else 0)
        if rest == -1:
            return whole - 1
    elif all(factor < 0 for monomial, factor in rest.terms.items() if monomial):
        return whole - floordiv(-rest - 1, b) - 1
    elif isinstance(b, int):
        carried = -(-rest.constant // b)
        whole, rest = whole + carried, rest - carried * b
    return whole + symbol("//", rest, b, kind=_kind(a, b))


def mod(a: Size, b: Size) -> Size:
    if b == 0 or _kind(a, b) == "float":
        return symbol("opaque%", a, b, kind=_kind(a, b))
    rest = a if isinstance(a, int) and isinstance(b, int) else _split(a, b)[1]
    if isinstance(rest, int) and (rest == 0 or isinstance(b, int)):
        return rest % b if rest else 0
    if isinstance(rest, SymExpr) and isinstance(b, int):
        rest = rest - rest.constant + rest.constant % b
    return symbol("%", rest, b, kind=_kind(a, b))


def cdiv(a: Size, b: Size) -> Size:
    return floordiv(a - 1, b) + 1


def extreme(op: str, a: Size, b: Size) -> Size:
    """The "min" or the "max" of two sizes."""
    difference = a - b
    if isinstance(difference, int):
        return a if (difference < 0) == (op == "min") else b
    return symbol(op, *sorted((a, b), key=key_of), kind=_kind(a, b))


def product(sizes: tuple[Size, ...] | list[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total = total * size
        if isinstance(total, int) and abs(total) > MAX_INTEGER:
            return symbol("opaque", tuple(sizes), kind="int")
    return total


@functools.lru_cache(maxsize=4096)  # Every path counts from zero again.
def numbered(op: str, serial: int, kind: Kind | None, may_be_traced: bool) -> SymExpr:
    return symbol(op, serial, kind=kind, may_be_traced=may_be_traced)


def attribute(owner: SymExpr, name: str) -> SymExpr:
    return symbol(".", owner, name, kind="int" if name in ("size", "itemsize", "bits") else None)


def is_shape(value: SymExpr) -> bool:
    """Whether it is an array's shape, or a slice of one."""
    atom = value.atom
    if atom and atom.op == "[]" and type(atom.args[1]) is slice:
        return is_shape(atom.args[0])
    return atom is not None and atom.op == "." and atom.args[1] == "shape"


def item(owner: SymExpr, index: object) -> SymExpr:
    atom = Atom("[]", (owner, index), "size" if is_shape(owner) and type(index) is not slice else None)
    if type(index) is int and index < 0:
        atom.mask |= length(owner).mask  # Its length tells which item this is.
    return of(atom)


def length(owner: SymExpr) -> SymExpr:
    return symbol("len", owner, kind="int")
