"""Which call gave a value its sizes."""

from __future__ import annotations

from typing import NamedTuple

from pallas_lint.interpreter.exploration.explorer import Explorer
from pallas_lint.interpreter.watching import Sighting
from pallas_lint.ir.traced import Array
from pallas_lint.ir.values import Value
from pallas_lint.syntax.walk import code


class SizingCall(NamedTuple):
    code: str
    file: str | None  # None for the checked file.
    line: int


def _has_sizes(value: Value) -> bool:
    return type(value) is Array and bool(value.shape) and all(type(size) is int for size in value.shape or ())


def sizing_call(sighting: Sighting, explorer: Explorer) -> SizingCall | None:
    """From another file, the call that leaves it. In the checked file, the first call that passes sizes on."""
    entry, program = explorer.entry, explorer.program
    source = entry.chunk.source
    if entry.written_at:
        return SizingCall(dict(program.directives.calls)[entry.written_at], None, entry.written_at)
    chain = reversed([*sighting.frame.chain()]) if sighting.frame else ()
    frames = [frame for frame in chain if frame.is_written and source.chunk_of(frame.call)]
    if source is not program.source:
        found = [frame.call for frame in frames if frame.function.chunk.source is not source]
    else:
        found = [frame.call for frame in frames if _has_sizes(frame.first)]
        launch = sighting.trace.launch
        if entry.is_sized or (launch and launch.operands and any(map(_has_sizes, launch.operands.values))):
            found += [frame.call for frame in frames]
    span = source.span(found[0]) if found else None
    file = source.path.name if source.path and source is not program.source else None
    return span and SizingCall(code(found[0]), file, span.line)
