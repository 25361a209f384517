"""Workflow commands that GitHub Actions shows as annotations."""

from __future__ import annotations

from typing import TextIO

from pallas_lint.frontends.cli.results import Run
from pallas_lint.frontends.wording import printable

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def write(run: Run, stream: TextIO) -> None:
    for document, finding in run.findings():
        span = finding.span
        properties: dict[str, object] = {
            "title": f"{finding.code} {finding.name}",
            "file": document.portable_name,
            "line": document.file_line(span.line),
            "endLine": document.file_line(span.end_line),
        }
        if span.line == span.end_line and not document.is_notebook:  # GitHub takes columns for one line only.
            properties |= {"col": span.column + 1, "endColumn": span.end_column + 1}
        # The log shows only the message, so it repeats the place.
        message = f"{document.short_name}:{document.position(span.line, span.column)}: {finding.text}"
        print(_command(properties, message), file=stream)
    for error in run.errors:
        print(_command({"title": "pallas-lint"}, error), file=stream)


def _command(properties: dict[str, object], message: str) -> str:
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items())
    return printable(f"::error {listed}::{message.translate(_DATA)}")
