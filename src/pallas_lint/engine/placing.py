"""Turning confirmed candidates into findings: one for each mistake, at a position in the file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from pallas_lint.checks.base import Caller, Candidate
from pallas_lint.checks.stages import Stage
from pallas_lint.checks.wording import qualified
from pallas_lint.engine.dispatch import Dispatcher
from pallas_lint.engine.poison import launches_of
from pallas_lint.findings import Finding, Place, Related, Severity, Span
from pallas_lint.interpreter.exploration.entries import Entry
from pallas_lint.interpreter.program import Program
from pallas_lint.ir.invalid import Invalid
from pallas_lint.ir.ops import Op
from pallas_lint.project.imports import project_root
from pallas_lint.syntax.source import Source


class _Placed(NamedTuple):
    span: Span
    message: str
    origin: Place | None = None


def _find(node: cst.CSTNode, program: Program) -> tuple[Source, Span] | None:
    sources = (program.source, *(source for source, _ in program.others.values()))
    return next(((source, span) for source in sources if (span := source.span(node))), None)


def caller(candidate: Candidate, entry: Entry, program: Program) -> Caller | None:
    """The call in another file, or the comment, that gave a candidate's operation its sizes."""
    source = entry.chunk.source
    if entry.written_at:
        return Caller(source, entry.written_at, is_comment=True)
    frames = candidate.op.frames if isinstance(candidate.op, Op) else []
    leaving = next((frame for frame in reversed(frames) if frame.function.chunk.source is not source), None)
    span = leaving and source.span(leaving.call)
    return Caller(source, span.line) if span and (entry.is_sized or candidate.op.trace.is_called) else None


def _home(candidate: Candidate, program: Program) -> tuple[Source, Span] | None:
    """Where the mistake is. A size that a caller wrote is wrong for the spec or the operation that takes it."""
    found, op = _find(candidate.node, program), candidate.op
    if not isinstance(op, Op) or (found and (candidate.caller is None or found[0] is not candidate.caller.source)):
        return found
    home = _find(op.node, program)
    if found and (home is None or home[0] is found[0]):
        return found
    window = (candidate.about and candidate.about.window) or getattr(getattr(op, "buffer", None), "window", None)
    nodes = [*([window.spec.node] if window and window.spec else []), *(node for node, _ in candidate.related)]
    return next((each for node in nodes if (each := _find(node, program)) and home and each[0] is home[0]), home)


def _ways_in(candidate: Candidate, program: Program) -> Iterator[cst.CSTNode]:
    """Where this file may lead to a mistake in another: a call in its kernel, its launch, or a call before that."""
    op = candidate.op
    if isinstance(op, Op):
        launches = launches_of(candidate)
        applications = [launch.operands.node for launch in launches if launch.operands]
        calls = [frame.call for frame in op.frames]
        yield from takewhile(lambda call: call not in applications, calls if op.in_kernel else ())
        yield from (launch.kernel.node for launch in launches)
        if candidate.caller and (program.imports_pallas or candidate.caller.source is program.source):
            yield from calls


def _shown(path: Path) -> str:
    root = project_root(path.parent)
    return (path.relative_to(root) if root else Path(path.name)).as_posix()


def _with_caller(candidate: Candidate, program: Program) -> str:
    source, line, is_comment = candidate.caller or (program.source, 0, False)
    if is_comment:
        return qualified(candidate.message, f" (for the call in line {line})")
    if source is program.source or source.path is None:
        return candidate.message
    return qualified(candidate.message, f" (called from {_shown(source.path)}, line {line})")


def _place(candidate: Candidate, program: Program) -> _Placed | None:
    home, message = _home(candidate, program), _with_caller(candidate, program)
    if home is None or home[0] is program.source:
        return home and _Placed(home[1], message)
    other, there = home
    span = next(filter(None, map(program.source.span, _ways_in(candidate, program))), None)
    if span is None or other.path is None:
        return None
    # A kernel that does not fit a launch in this file may fit others, so the launch is what must change.
    is_launch = candidate.rule.stage <= Stage.BINDING and any(
        program.source.span(x.node) for x in launches_of(candidate)
    )
    origin = None if is_launch else Place(other.path, there)
    return _Placed(span, f"In {other.path.name}, line {there.line}: {message}", origin)


def _related(candidate: Candidate, span: Span, source: Source) -> tuple[Related, ...]:
    places = [*candidate.related, *((launch.node, "launched here") for launch in launches_of(candidate)[-1:])]
    found = [Related(at, label) for node, label in places if (at := source.span(node))]
    return tuple(
        place
        for place in found
        if not place.span.line <= span.line <= place.span.end_line or place.label != "launched here"
    )


def _elsewhere(candidate: Candidate, program: Program) -> tuple[Place, ...]:
    found = ((_find(node, program), label) for node, label in candidate.related)
    return tuple(
        Place(at[0].path, at[1], label) for at, label in found if at and at[0].path and at[0] is not program.source
    )


def findings(candidates: list[Candidate], dispatcher: Dispatcher, program: Program) -> list[Finding]:
    placed = [(candidate, *place) for candidate in candidates if (place := _place(candidate, program))]
    result = []
    seen: set[tuple[str, object]] = set()
    for candidate, span, message, origin in placed:
        name = candidate.rule.name
        # Repeats on a line are dropped, but not those that each bring a fix or a message of their own.
        keys: set[tuple[str, object]] = {
            (name, candidate.node),
            (name, (span.line, message) if candidate.fix is None else span),
        }
        keys |= {(name, ("once", candidate.dedupe_key))} if candidate.dedupe_key is not None else set()
        keys |= {("refusal", candidate.node)} if type(candidate.op) is Invalid else set()  # Whatever the caller.
        if seen.isdisjoint(keys):
            try:
                fix, severity = dispatcher.uses.fix_for(candidate), dispatcher.severities.of(candidate)
            except Exception as error:
                fix, severity = None, Severity.ERROR
                dispatcher.faults.setdefault(name, (error, candidate.node))
            text, related = " ".join(message.split()), _related(candidate, span, program.source)
            elsewhere = (
                *([origin._replace(label="the mistake is here")] if origin else []),
                *_elsewhere(candidate, program),
            )
            result.append(Finding(candidate.rule.code, name, span, text, related, fix, severity, elsewhere, origin))
        seen |= keys
    return result
