"""Which operations lower on which backend, read from the table that `tools/tables/generate_operations.py` writes.

A row is one call of a function, with the condition (`when`) under which it speaks for other calls. A column is a
target and a JAX release. A cell is `ok`, `missing:PRIMITIVE`, `refused` (another error that no shape avoids), `other`
(an error that may depend on shapes or layouts) or `-` (no such call in that release). After each `/` comes a variant of
a failing call that does not fail for certain: `int`, `bool`, `unit` (an axis of length 1), `vector`, `scalar`, `noop`.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pallas_lint.settings import Version, parse_version


class Unlowered(NamedTuple):
    """Calls of one function that cannot be lowered."""

    when: str
    primitive: str | None
    spares: frozenset[str]
    every_version: bool
    lowers_in: Version | None  # The first later release that is known to lower it.


class _Row(NamedTuple):
    when: str
    cells: dict[tuple[str, Version], str]


@functools.cache
def _table() -> tuple[list[Version], dict[str, list[_Row]]]:
    text = Path(__file__).with_name("operations.tsv").read_text(encoding="utf-8")
    header, *lines = (line.split("\t") for line in text.splitlines())
    columns = [(target, parse_version(version)) for target, version in map(str.split, header[3:])]
    rows: dict[str, list[_Row]] = {}
    for function, when, _, *cells in lines:
        rows.setdefault(function, []).append(_Row(when, dict(zip(columns, cells, strict=True))))
    return sorted({version for _, version in columns}), rows


def is_listed(function: str) -> bool:
    return function in _table()[1]


def _witnesses(measured: list[Version], version: Version) -> list[Version]:
    """The release itself if it was measured, else the two around it, else the two nearest."""
    if version in measured:
        return [version]
    start = min(max(sum(each < version for each in measured) - 1, 0), len(measured) - 2)
    return measured[start : start + 2]


def _fails(cell: str) -> bool:
    return cell.startswith(("missing:", "refused"))


@functools.lru_cache(maxsize=2048)
def failures(function: str, targets: Sequence[str], version: Version) -> tuple[Unlowered, ...]:
    """How `function` fails on all of `targets`, a tuple of "tpu", "triton", "Lane" and "Warpgroup"."""
    measured, table = _table()
    found = []
    for row in table.get(function, ()):
        cells = [row.cells[target, each] for target in targets for each in _witnesses(measured, version)]
        if not all(map(_fails, cells)):
            continue
        causes = {cell.split("/")[0].partition(":")[2] for cell in cells}
        lowering = (v for v in measured if v > version and all(row.cells[target, v] == "ok" for target in targets))
        everywhere = (row.cells[target, each] for target in targets for each in measured)
        found.append(
            Unlowered(
                row.when,
                primitive=(causes.pop() or None) if len(causes) == 1 else None,
                spares=frozenset(variant for cell in cells for variant in cell.split("/")[1:]),
                every_version=all(_fails(cell) or cell == "-" for cell in everywhere),
                lowers_in=next(lowering, None),
            )
        )
    return tuple(found)
