"""One JSON object. Lines and columns count from 1, columns are characters, and an end is excluded."""

from __future__ import annotations

import json
from typing import Any, TextIO

from pallas_lint.findings import Finding, Span
from pallas_lint.frontends.cli.results import Run
from pallas_lint.frontends.documents import Document, shown_path


def write(run: Run, stream: TextIO) -> None:
    findings = [_finding(document, finding) for document, finding in run.findings()]
    print(json.dumps({"findings": findings, **outcome(run)}, indent=2), file=stream)


def outcome(run: Run) -> dict[str, Any]:
    summary = {
        "files": run.files,
        "launches": run.launches,
        "launches_without_backend": run.launches_without_backend,
        "fixed": run.fixed,
        "silenced": run.silenced,
    }
    return {"errors": run.errors, "summary": summary}


def _finding(document: Document, finding: Finding) -> dict[str, Any]:
    fix = finding.fix and {
        "safe": finding.fix.safe,
        "edits": [{**_place(document, edit.span), "text": edit.text} for edit in finding.fix.edits],
    }
    return {
        "path": document.short_name,
        **_place(document, finding.span),
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity,
        "message": finding.message,
        "related": [{**_place(document, related.span), "label": related.label} for related in finding.related],
        "elsewhere": [
            {"path": shown_path(each.path), "line": each.span.line, "column": each.span.column + 1, "label": each.label}
            for each in finding.elsewhere
        ],
        "fix": fix,
    }


def _place(document: Document, span: Span) -> dict[str, int | None]:
    cell, line = document.locate(span.line)
    return {
        "cell": cell,
        "line": line,
        "column": span.column + 1,
        "end_line": line + span.end_line - span.line,
        "end_column": span.end_column + 1,
    }
