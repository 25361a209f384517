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

MAX_FILES = 100


class Bypass(NamedTuple):
    steps: int
    cases: int  # How many its test has.
    met: Met


class _OfAFile(NamedTuple):
    bypasses: dict[Hashable, Bypass]
    asked: dict[snapshots.Question, object]  # By any of them: a file's tests read much the same.


_kept: dict[Path | None, _OfAFile] = {}  # The latest to have grown come last.
snapshots.forget_with_the_project(_kept.clear)


def _key(program: Program, chunk: Chunk, case: int) -> Hashable:
    return chunk.first_line, case, program.jax, program.device, program.backend_setting


def _reads_unsaved_text(program: Program, met: Met) -> bool:
    """Whether the trace looks into the checked file, and other files' checks would find another text there."""
    own = program.resolved_path
    return own is not None and own in met.modules and disk.source(own) != program.source.text


def recall(program: Program, chunk: Chunk, case: int) -> Bypass | None:
    bypasses, asked = _kept.get(chunk.source.path, ({}, {}))
    found = bypasses.get(_key(program, chunk, case))
    if found is None or program.routes.is_among(found.met) or _reads_unsaved_text(program, found.met):
        return None
    return found if snapshots.still_hold(asked) else None


def keep(program: Program, chunk: Chunk, case: int, bypass: Bypass, asked: dict[snapshots.Question, object]) -> None:
    path = chunk.source.path
    with snapshots.recording() as read:
        if path:
            disk.source(path)  # The caller's own text counts too.
        if _reads_unsaved_text(program, bypass.met):
            return
    before = _kept.pop(path, None)
    _kept[path] = kept = before if before and snapshots.still_hold(before.asked) else _OfAFile({}, {})
    kept.bypasses[_key(program, chunk, case)] = bypass
    kept.asked.update(asked | read)
    if len(_kept) > MAX_FILES:
        del _kept[next(iter(_kept))]
