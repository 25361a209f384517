"""Callers that turn out never to reach the checked file, remembered for the next file.

Callers are found by the words that they hold, so most of them lead elsewhere, and the same tests come up for every
kernel of a package. A trace depends on which file is checked only where it asks. If no answer was yes, the trace is
the same for any other file of which it did not ask, and need not be repeated.
"""

from __future__ import annotations

from collections.abc import Hashable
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


def _reads_unsaved_text(program: Program, met: Met) -> bool:
    """Whether the trace looks into the checked file, and other files' checks would find another text there."""
    own = program.resolved_path
    return own is not None and own in met.modules and disk.source(own) != program.source.text


def recall(program: Program, chunk: Chunk, case: int) -> Bypass | None:
    found = _kept.get(_key(program, chunk, case))
    if found is None or program.routes.is_among(found.met) or _reads_unsaved_text(program, found.met):
        return None
    return found if snapshots.still_hold(found.asked) else None


def keep(program: Program, chunk: Chunk, case: int, bypass: Bypass) -> None:
    with snapshots.recording() as asked:
        if chunk.source.path:
            disk.source(chunk.source.path)  # The caller's own text counts too.
        if _reads_unsaved_text(program, bypass.met):
            return
    if len(_kept) >= MAX_KEPT:
        del _kept[next(iter(_kept))]
    _kept[_key(program, chunk, case)] = bypass._replace(asked=bypass.asked | asked)
