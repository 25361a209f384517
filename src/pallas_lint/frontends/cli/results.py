"""What a run of `check` found, as the output formats read it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from pallas_lint.findings import Finding, Report
from pallas_lint.frontends.documents import Document


@dataclass
class Result:
    """One file. `document` is the text that the findings refer to; `original` is the result before any fixes."""

    document: Document
    report: Report = field(default_factory=Report)
    errors: list[str] = field(default_factory=list)
    checked: bool = True
    fixed: int = 0
    silenced: int = 0
    original: Result | None = None


@dataclass
class Run:
    """`results` holds only the files that mention Pallas; `files` counts all that were checked."""

    results: list[Result] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    files: int = 0
    excluded: int = 0

    def findings(self) -> Iterator[tuple[Document, Finding]]:
        return ((result.document, finding) for result in self.results for finding in result.report.findings)

    @property
    def launches(self) -> int:
        return sum(result.report.launches for result in self.results)

    @property
    def launches_without_backend(self) -> int:
        return sum(result.report.launches_without_backend for result in self.results)

    @property
    def fixed(self) -> int:
        return sum(result.fixed for result in self.results)

    @property
    def silenced(self) -> int:
        return sum(result.silenced for result in self.results)


def without_repeats(results: list[Result]) -> list[Result]:
    """Of the findings that stand in for one mistake in another file, only the first stays."""
    seen = set()
    for result in results:
        for finding in [each for each in result.report.findings if each.origin]:
            if (finding.code, finding.origin) in seen:
                result.report.findings.remove(finding)
            seen.add((finding.code, finding.origin))
    return results
