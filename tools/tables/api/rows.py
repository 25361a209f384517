"""The rows of the table, from the releases and the notes."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator
from pathlib import Path

from pallas_lint.settings import parse_version
from pallas_lint.syntax.names import shorten
from tools.tables.api.release import Entry

HEADER = """\
# Written by tools/tables/generate_api.py from JAX's wheels and tools/tables/api/notes.tsv. Do not edit.
# symbol, kind, releases that have it (first-end, the end excluded), releases that deprecate it, detail
"""
_ADVICE_FROM = "advice from "
Api = dict[str, Entry]
Note = tuple[str, str, str]


def read_notes(path: Path) -> list[Note]:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]
    return [(symbol, kind, text) for symbol, kind, text in (line.split("\t") for line in lines)]


def table(releases: dict[str, Api], notes: list[Note]) -> str:
    """Raises ValueError if a note speaks of a symbol that no release has."""
    order = sorted(releases, key=parse_version)
    apis = {version: _by_symbol(releases[version]) for version in order}
    for symbol, kind, text in notes:
        if kind == "forwards":
            _forward(apis, symbol, text.split())
    symbols = {symbol for api in apis.values() for symbol in api}
    absent = {
        f"jax.pallas{path.removeprefix('jax.experimental.pallas')}"
        for api in releases.values()
        for path in api
        if path.startswith("jax.experimental.")
        and (other := path.replace("jax.experimental.", "jax.", 1)) not in api
        and other.rpartition(".")[0] in api
    }
    rows = [("jax", "releases", "", "", " ".join(order))]
    for symbol in sorted(symbols | absent | {note[0] for note in notes}):
        own = {kind: text for name, kind, text in notes if name == symbol}
        if symbol in absent:
            rows.append((symbol, "name", _ranges(order, [v for v in order if symbol in releases[v]]), "", ""))
        elif symbol in symbols:
            rows += _symbol_rows(symbol, {v: apis[v][symbol] for v in order if symbol in apis[v]}, order, own)
        elif first := next((version for version in order if _takes(apis[version], symbol)), None):
            live = f"{first}-{own['removed']}" if "removed" in own else ""
            deprecated = f"{own['deprecated']}-" if "deprecated" in own else ""
            rows += [(symbol, "keyword", live, deprecated, "")] if live or deprecated else []
        else:
            raise ValueError(f"notes.tsv speaks of {symbol}, which no release has")
        later = {kind.removeprefix(_ADVICE_FROM): text for kind, text in own.items() if kind.startswith(_ADVICE_FROM)}
        rows += [(symbol, "advice", f"{v}-", "", later[v]) for v in sorted(later, key=parse_version, reverse=True)]
        rows += [(symbol, kind, "", "", own[kind]) for kind in ("rename", "advice") if kind in own]
    return HEADER + "".join("\t".join(row).rstrip("\t") + "\n" for row in rows)


def _by_symbol(api: Api) -> Api:
    found = {shorten(path): entry for path, entry in api.items() if path.startswith("jax.experimental.")}
    for path, entry in api.items():
        if path == "jax.pallas" or shorten(path) not in found:
            found[path] = entry
    return found


def _takes(api: Api, keyword: str) -> bool:
    symbol, _, name = keyword.removesuffix("=)").partition("(")
    parameters = api[symbol].parameters if symbol in api else None
    return parameters is not None and name in (*parameters.positional, *parameters.keyword_only)


def _forward(apis: dict[str, Api], symbol: str, targets: list[str]) -> None:
    """Put the keywords of the callable that receives a signature's `**keywords` in their place."""
    for api in apis.values():
        if symbol in api and (parameters := api[symbol].parameters) and parameters.more_keywords:
            target = next(found for name in targets if name in api and (found := api[name].parameters))
            added = {*parameters.keyword_only, *target.positional, *target.keyword_only} - {*parameters.positional}
            parameters = dataclasses.replace(parameters, keyword_only=tuple(added), more_keywords=False)
            api[symbol] = dataclasses.replace(api[symbol], parameters=parameters)


def _symbol_rows(
    symbol: str, entries: dict[str, Entry], order: list[str], notes: dict[str, str]
) -> Iterator[tuple[str, str, str, str, str]]:
    kinds = {entry.kind for entry in entries.values()}
    kind = next(kind for kind in ("opaque", "name", "module", "enum") if kind in kinds)
    deprecated = _ranges(order, [version for version, entry in entries.items() if entry.deprecated])
    yield symbol, kind, _ranges(order, entries), f"{notes['deprecated']}-" if "deprecated" in notes else deprecated, ""
    signatures: dict[str, list[str]] = {}
    for version, entry in entries.items():
        if entry.parameters is not None:
            signatures.setdefault(str(entry.parameters), []).append(version)
    for text, versions in signatures.items():
        yield symbol, "signature", _ranges(order, versions), "", text


def _ranges(order: list[str], versions: Collection[str]) -> str:
    text, inside = "", False
    for version in order:
        if (version in versions) != inside:
            inside = not inside
            text += f" {version}-" if inside else version
    return text.strip()
