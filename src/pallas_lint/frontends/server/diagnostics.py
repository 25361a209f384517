"""Findings as the protocol's diagnostics."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from pallas_lint.findings import Finding, Severity
from pallas_lint.frontends.server.view import FileView
from pallas_lint.frontends.wording import printable
from pallas_lint.records import records_folder

_SEVERITIES = {Severity.ERROR: types.DiagnosticSeverity.Error, Severity.WARNING: types.DiagnosticSeverity.Warning}


def diagnostics(view: FileView, uri: str) -> Iterator[tuple[Finding, types.Diagnostic]]:
    """Those of one buffer."""
    lines, records = view.lines(uri), records_folder()
    for finding in view.checked.findings:
        place = view.place(finding.span)
        if place is None or place[0] != uri:
            continue
        span = place[1]
        if span[:2] == span[2:]:  # A finding about the check itself has only a line.
            span = span._replace(end_column=len(lines.line(span.line)))
        related = [
            types.DiagnosticRelatedInformation(location, printable(each.label))
            for each in finding.related
            if (location := view.location(each.span))
        ]
        for path, (line, *_), label in finding.elsewhere:
            start = types.Position(line - 1, 0)
            related.append(
                types.DiagnosticRelatedInformation(
                    types.Location(path.as_uri(), types.Range(start, start)), printable(label)
                )
            )
        diagnostic = types.Diagnostic(
            range=lines.range(span),
            message=printable(finding.message),
            severity=_SEVERITIES[finding.severity],
            code=finding.code,
            code_description=types.CodeDescription((records / f"{finding.code}-{finding.name}.md").as_uri()),
            source="pallas-lint",
            related_information=related or None,
        )
        yield finding, diagnostic
