"""For people: each finding with its source underlined, related places and the rewrite."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TextIO

from pallas_lint.findings import Finding, Fix
from pallas_lint.frontends.cli.console import Painter
from pallas_lint.frontends.cli.formats.excerpts import Excerpts
from pallas_lint.frontends.cli.results import Run
from pallas_lint.frontends.documents import Document, shown_path
from pallas_lint.frontends.wording import printable, split_advice


def write(run: Run, stream: TextIO) -> None:
    paint = Painter(stream)
    for document, finding in run.findings():
        print(*_lines(document, finding, paint), "", sep="\n", file=stream)


def _lines(document: Document, finding: Finding, paint: Painter) -> Iterator[str]:
    problem, advice = split_advice(printable(finding.message))
    place = printable(f"{document.short_name}:{document.position(finding.line, finding.column)}:")
    yield f"{paint('bold', place)} {paint('red', finding.code)} {paint('bold', problem)}"

    spans = [finding.span, *(related.span for related in finding.related)]
    excerpts = Excerpts(document, spans, paint)
    yield excerpts.row()
    yield from excerpts.underlined(finding.span, "^", "red")
    for related in finding.related:
        yield excerpts.gap(related.span, finding.span)
        yield from excerpts.underlined(related.span, "-", "blue", printable(related.label))
    yield excerpts.row()
    for other in finding.elsewhere:
        yield excerpts.note("see", printable(f"{shown_path(other.path)}:{other.span.line}: {other.label}"))
    if advice:
        yield excerpts.note("help", advice)
    if finding.fix:
        yield excerpts.note("fix", "safe, with --fix" if finding.fix.safe else "unsafe, with --fix --unsafe-fixes")
        for old, new in _changes(document, finding.fix):
            yield from excerpts.change(old, new)
    yield excerpts.note("more", f"pallas-lint explain {finding.name}")


def _changes(document: Document, fix: Fix) -> Iterator[tuple[list[str], list[str]]]:
    """The old and new lines for each run of edits on the same or neighbouring lines."""
    edits = sorted(fix.edits, key=lambda edit: edit.span)
    while edits:
        first = line = edits[0].span.line
        column, text = 0, ""
        while edits and edits[0].span.line <= line + 1:
            edit = edits.pop(0)
            if edit.span.line > line:
                text += document.line(line)[column:] + "\n"
                line, column = line + 1, 0
            text += document.line(line)[column : edit.span.column] + edit.text
            line, column = edit.span.end_line, edit.span.end_column
        old = [document.line(number) for number in range(first, line + 1)]
        new = (text + document.line(line)[column:]).split("\n")
        for end in (-1, 0):
            while old and new and old[end] == new[end]:
                del old[end], new[end]
        yield old, new
