"""Callers that turn out never to reach the checked file, remembered for the next file.

Callers are found by the words that they hold, so most of them lead elsewhere, and the same tests come up for every
kernel of a package. A trace depends on which file is checked only where it asks. If no answer was yes, the trace is
the same for any other file of which it did not ask, and need not be repeated.
"""

from __future__ import annotations

from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from pallas_lint.interpreter.program import Program
from pallas_lint.interpreter.routes import Met
from pallas_lint.project import disk, snapshots
from pallas_lint.syntax.source import Chunk

MAX_KEPT = 4000


class Bypass(NamedTuple):
    steps: int
    cases: int  # How many its test has.
    met: Met
    asked: dict[snapshots.Question, object]


_kept: dict[Hashable, Bypass] = {}


def _key(program: Program, chunk: Chunk, case: int) -> Hashable:
    return chunk.source.path, chunk.first_line, case, program.jax, program.device, program.backend_setting


def _reads_own_text(program: Program, met: Met) -> Path | None:
    """The checked file, if the trace took a constant or a class from it."""
    return program.resolved_path if program.resolved_path in met.modules else None


def recall(program: Program, chunk: Chunk, case: int) -> Bypass | None:
    found = _kept.get(_key(program, chunk, case))
    if found is None or program.routes.is_among(found.met):
        return None
    if (own := _reads_own_text(program, found.met)) and disk.source(own) != program.source.text:
        return None
    return found if snapshots.still_hold(found.asked) else None


def keep(program: Program, chunk: Chunk, case: int, bypass: Bypass) -> None:
    with snapshots.recording() as asked:
        disk.source(chunk.source.path) if chunk.source.path else None
        if (own := _reads_own_text(program, bypass.met)) and disk.source(own) != program.source.text:
            return
    if len(_kept) >= MAX_KEPT:
        del _kept[next(iter(_kept))]
    _kept[_key(program, chunk, case)] = bypass._replace(asked=bypass.asked | asked)
