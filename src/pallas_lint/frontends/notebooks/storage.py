"""A notebook's JSON. A changed cell is spliced into the text, so that every other byte stays as it was."""

from __future__ import annotations

import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from typing import Any

_SEPARATORS = re.compile(r"[\s,:]*")
_STRING = re.compile(rb'"((?:[^"\\]|\\.)*+)"')
_CHARACTER = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.[\x80-\xbf]*", re.IGNORECASE)
_NOT_ASCII = re.compile(rb"[\x80-\xff][\x80-\xff]*")
_DECODER = json.JSONDecoder()


def _as_ascii(data: bytes) -> str:
    """The same JSON. One emoji would make Python take four bytes for each character of the images too."""
    if not data.isascii():
        data = _NOT_ASCII.sub(_escaped, data.removeprefix(BOM_UTF8))
    return data.decode("ascii")


def _escaped(run: re.Match[bytes]) -> bytes:
    start = run.start()
    while run.string[start - 1 : start] == b"\\":
        start -= 1
    return b"?" if (run.start() - start) % 2 else json.dumps(run[0].decode())[1:-1].encode()  # A bad escape stays bad.


def code_cells(data: bytes) -> dict[int, str]:
    """The source of each Python cell, by its number among all cells from 1. Raises ValueError."""
    try:
        notebook = json.loads(_as_ascii(data), object_hook=lambda each: each | {"outputs": None, "attachments": None})
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON ({error})") from error
    cells = _get(notebook, "cells")
    if not isinstance(cells, list):
        raise ValueError("it has no list of cells, as notebook format 4 has")
    metadata = _get(notebook, "metadata")
    language = _get(metadata, "language_info", "name") or _get(metadata, "kernelspec", "language") or "python"
    if "python" not in str(language).lower():
        return {}
    sources = {}
    for number, cell in enumerate(cells, 1):
        if _get(cell, "cell_type") is None:
            raise ValueError(f"cell {number} has no cell_type")
        if cell["cell_type"] == "code" and _get(cell, "metadata", "vscode", "languageId") in (None, "python"):
            source = cell.get("source")
            parts = source if isinstance(source, list) else [source]
            if not all(isinstance(part, str) for part in parts):
                raise ValueError(f"the source of cell {number} is not text")
            sources[number] = "".join(parts)
    return sources


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def source_ranges(text: str) -> dict[int, tuple[int, int]]:
    """Where each cell's `source` value starts and ends in the text of a valid notebook."""
    cells = _members(text, text.index("{"))["cells"]
    members = (_members(text, start) for _, start, _ in _values(text, cells[0]))
    return {number: each["source"] for number, each in enumerate(members, 1) if "source" in each}


def offset_in_json(data: bytes, source_range: tuple[int, int], offset: int, is_end: bool) -> int:
    """Where an offset into a cell's source lies in the notebook's bytes. An end stays with the character before it."""
    strings = _STRING.finditer(data, *source_range)
    characters = (each for string in strings for each in _CHARACTER.finditer(data, *string.span(1)))
    end = source_range[0]
    for index, character in enumerate(characters):
        if index == offset:
            return end if is_end and index else character.start()
        end = character.end()
    return end


def _values(text: str, start: int) -> Iterator[tuple[Any, int, int]]:
    """Each value, with its range, directly inside the array or object that opens at `start`. Keys count as values."""
    end = start + 1
    while (gap := _SEPARATORS.match(text, end)) and text[gap.end()] not in "]}":
        value, end = _DECODER.raw_decode(text, gap.end())
        yield value, gap.end(), end


def _members(text: str, start: int) -> dict[str, tuple[int, int]]:
    values = _values(text, start)
    return {key[0]: value[1:] for key, value in zip(values, values, strict=True)}


def with_sources(text: str, sources: Mapping[int, str]) -> str:
    """The notebook with new sources for some cells, each laid out as the old one was."""
    ranges = source_ranges(text)
    for number in sorted(sources, reverse=True):
        start, end = ranges[number]
        text = text[:start] + _dump(sources[number], text[start:end]) + text[end:]
    return text


def _dump(source: str, old: str) -> str:
    if not old.startswith("["):
        return json.dumps(source, ensure_ascii=old.isascii())
    if not source:
        return "[]"
    inside = old[1:-1]
    before, after = inside[: len(inside) - len(inside.lstrip())], inside[len(inside.rstrip()) :]
    lines = (json.dumps(line, ensure_ascii=old.isascii()) for line in io.StringIO(source, newline=""))
    return f"[{before}{(',' + (before or ' ')).join(lines)}{after}]"
