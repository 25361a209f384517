"""Workflow commands that GitHub Actions shows as annotations."""

from __future__ import annotations

from typing import TextIO

from pallas_lint.findings import Severity
from pallas_lint.frontends.cli.results import Run
from pallas_lint.frontends.wording import printable

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def write(run: Run, stream: TextIO) -> None:
    for document, finding in run.findings():
        span = document.file_span(finding.span)
        properties: dict[str, object] = {
            "title": f"{finding.code} {finding.name}",
            "file": document.portable_name,
            "line": span.line,
            "endLine": span.end_line,
        }
        if span.line == span.end_line:  # GitHub takes columns for one line only.
            properties |= {"col": span.column + 1, "endColumn": span.end_column + 1}
        # The log shows only the message, so it repeats the place.
        message = f"{document.short_name}:{document.position(finding.line, finding.column)}: {finding.text}"
        print(_command(finding.severity, properties, message), file=stream)
    for error in run.errors:
        print(_command(Severity.ERROR, {"title": "pallas-lint"}, error), file=stream)


def _command(severity: Severity, properties: dict[str, object], message: str) -> str:
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items())
    return printable(f"::{severity} {listed}::{message.translate(_DATA)}")
