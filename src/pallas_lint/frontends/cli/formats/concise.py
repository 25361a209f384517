"""One line for each finding, the same that flake8 prints."""

from __future__ import annotations

from typing import TextIO

from pallas_lint.frontends.cli.results import Run
from pallas_lint.frontends.wording import printable


def write(run: Run, stream: TextIO) -> None:
    for document, finding in run.findings():
        print(
            printable(f"{document.name}:{document.position(finding.line, finding.column)}: {finding.text}"), file=stream
        )
