"""Turning confirmed claims into findings: one for each mistake, at a position in the file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

import libcst as cst

from pallas_lint.checks.base import Claim, Context
from pallas_lint.checks.poison import launches_of
from pallas_lint.checks.safety import Use, is_safe
from pallas_lint.checks.uses import meetings
from pallas_lint.findings import Finding, Fix, Related, Span
from pallas_lint.model.events import Event
from pallas_lint.model.program import Program
from pallas_lint.syntax.code_index import CodeIndex
from pallas_lint.syntax.editor import Editor
from pallas_lint.syntax.proposal import Proposal


def _ways_in(claim: Claim) -> Iterator[cst.CSTNode]:
    """Where this file may lead to a mistake that lies in another file: its launch, or a call inside its kernel."""
    event = claim.event
    if isinstance(event, Event):
        launches = launches_of(claim)
        applications = [launch.operands.node for launch in launches if launch.operands]
        calls = (frame.call for frame in event.frames if event.in_kernel)
        yield from takewhile(lambda call: call not in applications, calls)
        for launch in launches:
            yield launch.kernel.node


def _place(claim: Claim, context: Context, program: Program) -> tuple[Span, str] | None:
    if span := context.source.span(claim.node):
        return span, claim.message
    span = next(filter(None, map(context.source.span, _ways_in(claim))), None)
    for other, _ in program.others.values():
        if span and other.path and (there := other.span(claim.node)):
            return span, f"In {other.path.name}, line {there.line}: {claim.message}"
    return None


def _proposal(claim: Claim, context: Context, code: CodeIndex) -> Proposal | None:
    if claim.fix is None or context.source.span(claim.node) is None:
        return None
    editor = Editor(code, context.jax, near=claim.node)
    claim.fix(editor)
    return editor.result()


def _fix(claim: Claim, context: Context, code: CodeIndex) -> Fix | None:
    proposal = _proposal(claim, context, code)
    if proposal is None:
        return None
    uses = None
    if isinstance(claim.event, Event):
        home = code.top_level_line(proposal.changes[0].span)
        uses = [
            Use(
                None if other is None else proposal if other is claim else _proposal(other, context, code),
                is_mistake=other is not None,
                is_general=path.covers == home,
            )
            for path, other in meetings(claim, context.paths)
        ]
    return Fix(proposal.edits, is_safe(proposal, uses, code, context.jax.assumed and claim.rule.depends_on_version))


def _related(claim: Claim, span: Span, context: Context) -> tuple[Related, ...]:
    places = [*claim.related, *((launch.node, "launched here") for launch in launches_of(claim)[-1:])]
    found = [Related(at, label) for node, label in places if (at := context.source.span(node))]
    return tuple(
        place
        for place in found
        if not place.span.line <= span.line <= place.span.end_line or place.label != "launched here"
    )


def findings(
    claims: list[Claim], context: Context, program: Program, faults: dict[str, tuple[Exception, cst.CSTNode]]
) -> list[Finding]:
    placed = [(claim, *place) for claim in claims if (place := _place(claim, context, program))]
    result, code = [], CodeIndex(context.source)
    seen: set[tuple[str, object]] = set()
    for claim, span, message in placed:
        name = claim.rule.name
        # Repeats on a line are dropped, but not those that each bring a fix or a message of their own.
        keys: set[tuple[str, object]] = {
            (name, claim.node),
            (name, (span.line, message) if claim.fix is None else span),
        }
        keys |= {(name, ("once", claim.once))} if claim.once is not None else set()
        if seen.isdisjoint(keys):
            try:
                fix = _fix(claim, context, code)
            except Exception as error:
                fix = None
                faults.setdefault(name, (error, claim.node))
            text = " ".join(message.split())
            result.append(Finding(claim.rule.code, name, span, text, _related(claim, span, context), fix))
        seen |= keys
    return result
