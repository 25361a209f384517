"""The public Pallas API of each JAX release, from `api.tsv`, which `tools/tables/generate_api.py` writes.

Symbols are short names (`pltpu.VMEM`, `pl.ops.gpu`, `pltpu.MemorySpace.ANY`) or keywords (`pl.kernel(out_shape=)`).
`jax.pallas`, and what differs below it from `jax.experimental.pallas`, have rows under their full paths.
"""

from __future__ import annotations

import enum
import functools
from dataclasses import dataclass
from pathlib import Path

from pallas_lint.settings import Version

_NEVER: Version = (10**6,)
_SUBMODULES = ("pl.tpu", "pl.tpu_sc", "pl.mosaic_gpu", "pl.triton", "pl.fuser")  # They have short names of their own.


class Availability(enum.Enum):
    LIVE = enum.auto()
    DEPRECATED = enum.auto()
    REMOVED = enum.auto()
    TOO_NEW = enum.auto()
    UNKNOWN = enum.auto()  # In no release that the table knows.


@dataclass(frozen=True)
class Status:
    """`since` is the release that deprecated, removed or will add the symbol."""

    state: Availability
    since: Version = ()

    @property
    def works(self) -> bool:
        return self.state in (Availability.LIVE, Availability.DEPRECATED)


@dataclass(frozen=True)
class Signature:
    positional: tuple[str, ...]
    keywords: frozenset[str]
    more_positional: bool
    more_keywords: bool


@dataclass(frozen=True)
class Advice:
    """What to write instead. With `is_rename`, `text` is a symbol or keyword that is a drop-in replacement."""

    text: str
    is_rename: bool


Ranges = tuple[tuple[Version, Version], ...]


@functools.cache
def _rows() -> dict[str, list[list[str]]]:
    """The cells after the first, by symbol: kind, releases, deprecating releases, detail."""
    rows: dict[str, list[list[str]]] = {}
    for line in Path(__file__).with_name("api.tsv").read_text(encoding="utf-8").split("\n"):
        if line and line[0] != "#":
            symbol, *cells = line.split("\t")
            rows.setdefault(symbol, []).append(cells + [""] * (4 - len(cells)))
    return rows


def _version(text: str) -> Version:
    return tuple(map(int, text.split(".")))


@functools.cache
def _ranges(text: str) -> Ranges:
    pairs = (part.split("-") for part in text.split())
    return tuple((_version(first), _version(end) if end else _NEVER) for first, end in pairs)


@functools.cache
def releases() -> tuple[Version, ...]:
    """The releases that the table was read from, oldest first."""
    return tuple(map(_version, _rows()["jax"][0][3].split()))


def newest_release() -> Version:
    return releases()[-1]


def covers(version: Version) -> bool:
    """Whether the table lists all that this version has."""
    return releases()[0] <= version <= releases()[-1]


def kind(symbol: str) -> str | None:
    """`module` and `enum` have all their contents listed; `opaque` (a module), `name` and `keyword` have none."""
    return _rows()[symbol][0][0] if symbol in _rows() else None


def _status(ranges: Ranges, deprecated: str, version: Version) -> Status:
    if any(first <= version < end for first, end in ranges):
        since = next((first for first, end in _ranges(deprecated) if first <= version < end), None)
        return Status(Availability.DEPRECATED, since) if since else Status(Availability.LIVE)
    later = min((first for first, _ in ranges if first > version), default=None)
    if later is not None:
        return Status(Availability.TOO_NEW, later)
    return Status(Availability.REMOVED, ranges[-1][1]) if ranges else Status(Availability.UNKNOWN)


@functools.lru_cache(maxsize=4096)
def status(symbol: str, version: Version) -> Status:
    """A version newer than the table gets the status of the newest release."""
    if symbol not in _rows():
        return Status(Availability.UNKNOWN)
    _, ranges, deprecated, _ = _rows()[symbol][0]
    return _status(_ranges(ranges), deprecated, version)


def exists(short_name: str, version: Version) -> bool | None:
    """Whether the version has a name such as `pltpu.roll`. None if the table cannot tell."""
    if version < releases()[0]:
        return None
    found = status(short_name, version)
    if found.state is Availability.UNKNOWN:
        owner, _, leaf = short_name.rpartition(".")
        is_submodule = short_name in _SUBMODULES
        return False if covers(version) and lists_all(owner, leaf) and not is_submodule else None
    return found.works if covers(version) or found.state is not Availability.DEPRECATED else None


def lists_all(owner: str, leaf: str) -> bool:
    """Whether the table would have a row for this attribute if any release had it."""
    return not leaf.startswith("_") and (kind(owner) == "module" or (kind(owner) == "enum" and leaf[:1].isupper()))


@functools.cache
def _signature(text: str) -> Signature:
    """Reads `a / b *args c **`: as in Python, but with no commas or defaults."""
    words = text.split()
    star = next((i for i, word in enumerate(words) if word.startswith("*")), len(words))
    named = words[words.index("/") + 1 :] if "/" in words else words
    positional = tuple(word for word in words[:star] if word != "/")
    return Signature(positional, frozenset(w for w in named if w[0] != "*"), "*args" in words, "**" in words)


@functools.lru_cache(maxsize=1024)
def signatures(symbol: str) -> tuple[tuple[Version, Version, Signature], ...]:
    """Each signature that the callable has had, with its first release and the first release after it."""
    rows = [row for row in _rows().get(symbol, ()) if row[0] == "signature"]
    return tuple(sorted(((*pair, _signature(row[3])) for row in rows for pair in _ranges(row[1])), key=lambda r: r[0]))


def signature(symbol: str, version: Version) -> Signature | None:
    return next((found for first, end, found in signatures(symbol) if first <= version < end), None)


@functools.lru_cache(maxsize=4096)
def keyword_status(symbol: str, keyword: str, version: Version) -> Status:
    """Whether a callable takes the keyword. It is taken to, where the signature is open or not known."""
    current = signature(symbol, version)
    row = [each for each in _rows().get(f"{symbol}({keyword}=)", ()) if each[0] == "keyword"]
    if row and row[0][1]:
        return _status(_ranges(row[0][1]), row[0][2], version)
    if current is None or (current.more_keywords and keyword not in current.keywords):
        return Status(Availability.LIVE)
    ranges = tuple((first, end) for first, end, each in signatures(symbol) if keyword in each.keywords)
    return _status(ranges, row[0][2] if row else "", version)


def advice(symbol: str, version: Version = ()) -> Advice | None:
    """Advice that is meant for some releases only comes first, if the version is one of them."""
    for row in _rows().get(symbol, ()):
        if row[0] in ("rename", "advice") and (not row[1] or _status(_ranges(row[1]), "", version).works):
            return Advice(row[3], row[0] == "rename")
    return None


@functools.cache
def symbols() -> tuple[str, ...]:
    """Every module, name and member."""
    return tuple(symbol for symbol, rows in _rows().items() if rows[0][0] in ("module", "opaque", "enum", "name"))


def keyword_renames(symbol: str) -> dict[str, str]:
    """The callable's keywords that were only renamed: the new name of each old one."""
    old = {keyword for _, _, each in signatures(symbol) for keyword in each.keywords}
    found = {keyword: advice(f"{symbol}({keyword}=)") for keyword in sorted(old)}
    return {keyword: new.text for keyword, new in found.items() if new and new.is_rename}


def successor(symbol: str, version: Version) -> str | None:
    """The drop-in replacement that the version has, at the end of a chain of renames. A member follows its enum."""
    best = None
    for _ in range(len(releases())):
        owner, _, leaf = symbol.rpartition(".")
        own, inherited = advice(symbol), advice(owner) if kind(owner) == "enum" else None
        if own and own.is_rename:
            symbol = own.text
        elif inherited and inherited.is_rename:
            symbol = f"{inherited.text}.{leaf}"
        else:
            break
        found = status(symbol, version)
        best = symbol if found.works else best
        if found.state is Availability.LIVE:
            break
    return best


def predecessor(symbol: str, version: Version) -> str | None:
    """The older name that the version has for a symbol that came later: the one in its own module, if there is one."""
    rename, module = Advice(symbol, is_rename=True), symbol.partition(".")[0]
    older = (old for old in symbols() if status(old, version).works and advice(old) == rename)
    return min(older, key=lambda old: old.partition(".")[0] != module, default=None)
