"""Turning confirmed candidates into findings: one for each mistake, at a position in the file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

import libcst as cst

from pallas_lint.checks.base import Candidate, Context
from pallas_lint.checks.uses import meetings
from pallas_lint.engine.poison import launches_of
from pallas_lint.engine.safety import Use, is_safe
from pallas_lint.engine.severity import Severities
from pallas_lint.findings import Finding, Fix, Related, Severity, Span
from pallas_lint.interpreter.program import Program
from pallas_lint.ir.ops import Op
from pallas_lint.syntax.code_index import CodeIndex
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.proposal import Proposal


def _ways_in(candidate: Candidate) -> Iterator[cst.CSTNode]:
    """Where this file may lead to a mistake that lies in another file: its launch, or a call inside its kernel."""
    op = candidate.op
    if isinstance(op, Op):
        launches = launches_of(candidate)
        applications = [launch.operands.node for launch in launches if launch.operands]
        calls = (frame.call for frame in op.frames if op.in_kernel)
        yield from takewhile(lambda call: call not in applications, calls)
        for launch in launches:
            yield launch.kernel.node


def _place(candidate: Candidate, context: Context, program: Program) -> tuple[Span, str] | None:
    if span := context.source.span(candidate.node):
        return span, candidate.message
    span = next(filter(None, map(context.source.span, _ways_in(candidate))), None)
    for other, _ in program.others.values():
        if span and other.path and (there := other.span(candidate.node)):
            return span, f"In {other.path.name}, line {there.line}: {candidate.message}"
    return None


def _proposal(candidate: Candidate, context: Context, code: CodeIndex) -> Proposal | None:
    if candidate.fix is None or context.source.span(candidate.node) is None:
        return None
    editor = Editor(code, context.jax, near=candidate.node)
    candidate.fix(editor)
    return editor.result()


def _fix(candidate: Candidate, context: Context, code: CodeIndex) -> Fix | None:
    proposal = _proposal(candidate, context, code)
    if proposal is None:
        return None
    uses = None
    if isinstance(candidate.op, Op):
        home = code.top_level_line(proposal.changes[0].span)
        uses = [
            Use(
                None if other is None else proposal if other is candidate else _proposal(other, context, code),
                is_mistake=other is not None,
                is_general=path.covers == home,
            )
            for path, other in meetings(candidate, context.paths)
        ]
    return Fix(proposal.edits, is_safe(proposal, uses, code, context.jax.assumed and candidate.rule.depends_on_version))


def _related(candidate: Candidate, span: Span, context: Context) -> tuple[Related, ...]:
    places = [*candidate.related, *((launch.node, "launched here") for launch in launches_of(candidate)[-1:])]
    found = [Related(at, label) for node, label in places if (at := context.source.span(node))]
    return tuple(
        place
        for place in found
        if not place.span.line <= span.line <= place.span.end_line or place.label != "launched here"
    )


def findings(
    candidates: list[Candidate], context: Context, program: Program, faults: dict[str, tuple[Exception, cst.CSTNode]]
) -> list[Finding]:
    placed = [(candidate, *place) for candidate in candidates if (place := _place(candidate, context, program))]
    result, code, severities = [], CodeIndex(context.source), Severities(context)
    seen: set[tuple[str, object]] = set()
    for candidate, span, message in placed:
        name = candidate.rule.name
        # Repeats on a line are dropped, but not those that each bring a fix or a message of their own.
        keys: set[tuple[str, object]] = {
            (name, candidate.node),
            (name, (span.line, message) if candidate.fix is None else span),
        }
        keys |= {(name, ("once", candidate.dedupe_key))} if candidate.dedupe_key is not None else set()
        if seen.isdisjoint(keys):
            try:
                fix, severity = _fix(candidate, context, code), severities.of(candidate)
            except Exception as error:
                fix, severity = None, Severity.ERROR
                faults.setdefault(name, (error, candidate.node))
            text, related = " ".join(message.split()), _related(candidate, span, context)
            result.append(Finding(candidate.rule.code, name, span, text, related, fix, severity))
        seen |= keys
    return result
