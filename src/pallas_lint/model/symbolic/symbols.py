"""Unknown values that keep their identity, and integer algebra over them.

An `Unknown` is a polynomial over atoms, kept in a normal form, so that two spellings of one size compare equal:
`(n + b - 1) // b`, `-(-n // b)` and `pl.cdiv(n, b)` are all `(n - 1) // b + 1`. Divisors are taken to be positive.
"""

from __future__ import annotations

import functools
import zlib
from typing import Any, TypeAlias

MAX_TERMS = 24
MAX_INTEGER = 2**128
MASK_BITS = 2048

Monomial: TypeAlias = "tuple[Atom, ...]"
Size: TypeAlias = "int | Unknown"


@functools.lru_cache(maxsize=8192)
def _text_key(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))


def key_of(value: object, depth: int = 3) -> int:
    """A hash that stands for the value's identity. Unlike `hash`, it orders symbols alike in every process."""
    kind = type(value)
    if isinstance(value, Unknown):
        return value.key
    if isinstance(value, int):
        return hash((value * 4, kind is bool))  # hash(-1) == hash(-2), hence the factor.
    if isinstance(value, str):
        return _text_key(value)
    if isinstance(value, tuple) and depth:
        return hash(tuple([key_of(item, depth - 1) for item in value[:32]]))
    return _text_key(repr(value)) if kind is slice or kind is float or value is None else id(value)


class Atom:
    """A factor that algebra cannot split: a name, an attribute, a quotient, a comparison.

    `kind` is "size" (an array's dimension), "int", "float", "bool" or None. A `murky` atom comes from code inside a
    kernel that the model could not follow, so it may be a traced array. `mask` has a bit set for this atom and each
    one inside it, which tells quickly that a fact does not bear on it.
    """

    __slots__ = ("args", "key", "kind", "mask", "murky", "op")

    def __init__(self, op: str, args: tuple[Any, ...], kind: str | None = None, murky: bool = False) -> None:
        self.op = op
        self.args = args
        self.kind = kind
        keys = [_text_key(op)]
        mask = 0
        for arg in args:
            if type(arg) is Unknown:
                keys.append(arg.key)
                mask |= arg.mask
                murky = murky or (arg.murky and kind != "size")
            else:
                keys.append(key_of(arg))
        self.key = hash(tuple(keys))
        self.mask: int = mask | 1 << self.key % MASK_BITS
        self.murky = murky

    @property
    def bit(self) -> int:
        return 1 << self.key % MASK_BITS

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.key == other.key


class Axis(Atom):
    """The index of a grid axis or of a traced loop. It takes the values from 0 to `count - 1`."""

    __slots__ = ("count", "label")

    def __init__(self, serial: int, count: Size, label: str) -> None:
        super().__init__("axis", (serial,), "int")
        self.count = count
        self.label = label


class Unknown:
    """A value that the source does not fix. Equal instances stand for the same value."""

    __slots__ = ("atom", "key", "kind", "mask", "murky", "op", "terms")

    key: int
    mask: int
    murky: bool

    def __init__(self, terms: dict[Monomial, int], atom: Atom | None = None) -> None:
        self.terms = terms
        if atom is None and len(terms) == 1:
            ((monomial, factor),) = terms.items()
            atom = monomial[0] if factor == 1 and len(monomial) == 1 else None
        self.atom = atom
        if atom is not None:
            self.key, self.op, self.kind, self.mask, self.murky = atom.key, atom.op, atom.kind, atom.mask, atom.murky
            return
        key = mask = 0
        kind: str | None = "int"
        murky = False
        for monomial, factor in terms.items():
            key += hash((factor * 4, *[part.key for part in monomial]))
            for part in monomial:
                mask |= part.mask
                murky = murky or part.murky
                if kind != "float" and part.kind in (None, "float"):
                    kind = part.kind
        self.key, self.op, self.kind, self.mask, self.murky = hash(key), "+", kind, mask, murky

    @property
    def constant(self) -> int:
        return self.terms.get((), 0)

    def __hash__(self) -> int:
        return self.key

    def __eq__(self, other: object) -> bool:
        return type(other) is Unknown and self.key == other.key

    def __repr__(self) -> str:
        return f"<unknown {self.key}>"

    def __add__(self, other: Size) -> Size:
        if type(other) is int and not other:
            return self
        terms = dict(self.terms)
        for monomial, factor in _terms(other).items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return _polynomial(terms)

    def __mul__(self, other: Size) -> Size:
        if type(other) is int and other == 1:
            return self
        terms: dict[Monomial, int] = {}
        for right, b in _terms(other).items():
            for left, a in self.terms.items():
                monomial = tuple(sorted(left + right, key=hash)) if left and right else left or right
                terms[monomial] = terms.get(monomial, 0) + a * b
        return _polynomial(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Unknown:
        return Unknown({monomial: -factor for monomial, factor in self.terms.items()})

    def __sub__(self, other: Size) -> Size:
        return self + -other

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


def of(atom: Atom) -> Unknown:
    return Unknown({(atom,): 1}, atom)


def symbol(op: str, *args: object, kind: str | None = None, murky: bool = False) -> Unknown:
    atom = Atom(op, args, kind, murky)
    return Unknown({(atom,): 1}, atom)


def _terms(size: Size) -> dict[Monomial, int]:
    return size.terms if isinstance(size, Unknown) else {(): int(size)}


def _polynomial(terms: dict[Monomial, int]) -> Size:
    if 0 in terms.values():
        terms = {monomial: factor for monomial, factor in terms.items() if factor}
    if not any(terms):
        return terms.get((), 0)
    result = Unknown(terms)
    if max(len(terms), *map(len, terms)) > MAX_TERMS or max(map(abs, terms.values())) > MAX_INTEGER:
        return symbol("opaque", result.key, murky=True)
    return result


def _kind(*sizes: Size) -> str | None:
    kinds = {size.kind for size in sizes if isinstance(size, Unknown)}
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
        others = list(monomial)
        if factor % by == 0 and all(monomial.count(atom) >= atoms.count(atom) for atom in atoms):
            for atom in atoms:
                others.remove(atom)
            whole[tuple(others)] = factor // by
        else:
            left[monomial] = factor
    return _polynomial(whole), _polynomial(left)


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
    if isinstance(rest, Unknown) and isinstance(b, int):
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


def attribute(owner: Unknown, name: str) -> Unknown:
    return symbol(".", owner, name, kind="int" if name in ("size", "itemsize", "bits") else None)


def is_shape(value: Unknown) -> bool:
    """Whether it is an array's shape, or a slice of one."""
    atom = value.atom
    if atom and atom.op == "[]" and type(atom.args[1]) is slice:
        return is_shape(atom.args[0])
    return atom is not None and atom.op == "." and atom.args[1] == "shape"


def item(owner: Unknown, index: object) -> Unknown:
    atom = Atom("[]", (owner, index), "size" if is_shape(owner) and type(index) is not slice else None)
    if type(index) is int and index < 0:
        atom.mask |= length(owner).mask  # Its length tells which item this is.
    return of(atom)


def length(owner: Unknown) -> Unknown:
    return symbol("len", owner, kind="int")
