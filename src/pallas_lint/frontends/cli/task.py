"""Checking, and perhaps fixing, one file that mentions Pallas."""

from __future__ import annotations

from dataclasses import dataclass, replace

from pallas_lint.engine.cached import analyse_and_keep, recall
from pallas_lint.findings import Finding, Report
from pallas_lint.fixes import fix_text
from pallas_lint.fixes.files import FileError, encode_source
from pallas_lint.frontends.cli.results import Result
from pallas_lint.frontends.config.selection import Selection
from pallas_lint.frontends.documents import Document
from pallas_lint.frontends.noqa.adding import silencers
from pallas_lint.frontends.noqa.comments import silences_file, stretches
from pallas_lint.frontends.reading import read_document
from pallas_lint.frontends.reporting import at_home, reported
from pallas_lint.frontends.syntax_errors import syntax_problem
from pallas_lint.project.cache.blocks import kept_in
from pallas_lint.project.gate import may_call_kernels
from pallas_lint.settings import Settings


@dataclass(frozen=True)
class Task:
    """With `fix` or `add_noqa` the result holds the fixed content. No file is written."""

    document: Document
    settings: Settings
    selection: Selection
    noqa: bool = True
    fix: bool = False
    unsafe: bool = False
    add_noqa: bool = False  # In place of the fixes.
    others: frozenset[str] = frozenset()  # The real paths of the files with Pallas in this run.
    cache: str | None = None  # Its folder.
    recalled: Report | None = None  # What the engine would find in the document.

    def calls_kernels(self) -> bool:
        with kept_in(self.cache):
            return may_call_kernels(self.document.text, self.document.file.path, self.others.__contains__)

    def recalling(self) -> Task:
        """With what the cache knows. A file is never changed on the word of the cache."""
        report = recall(self.document.text, self.document.file.path, self.settings, self.cache)
        changes = report and any(self.add_noqa or (self.fix and finding.fix) for finding in report.findings)
        return self if changes else replace(self, recalled=report)

    def run(self) -> Result:
        try:
            return self._run()
        except Exception as error:  # One file must not cost the others their findings.
            return self.failure(f"internal error: {type(error).__name__}: {error}")

    def _run(self) -> Result:
        if self.noqa and silences_file(self.document.text):
            return Result(self.document)
        try:
            report = self._check(self.document.text)
        except SyntaxError as error:
            return Result(self.document, errors=[syntax_problem(self.document, error)], checked=False)
        result = self._result(self.document, report)
        if report.findings and (self.fix or self.add_noqa):
            try:
                return self._fixed(report, result)
            except FileError as error:
                result.errors.insert(0, f"{self.document.name}: {error}")
        return result

    def _result(self, document: Document, report: Report) -> Result:
        findings = [replace(each, message=document.reworded(each.message)) for each in report.findings]
        return Result(document, replace(report, findings=findings), list(self.document.problems))

    def failure(self, cause: str) -> Result:
        return Result(self.document, errors=[f"{self.document.name}: {cause}"], checked=False)

    def _check(self, text: str) -> Report:
        report = self.recalled if text == self.document.text else None
        report = report or analyse_and_keep(text, self.document.file.path, self.settings, self.cache)
        report = at_home(report, self.settings, self.noqa, self.others.__contains__, self.cache)
        report = reported(report, text, self.settings, self.selection, self.noqa)
        return replace(report, findings=[self.document.savable(finding, text) for finding in report.findings])

    def _fixed(self, report: Report, unfixed: Result) -> Result:
        """Raises FileError."""
        old = self.document
        reports = {old.text: report}

        def with_changes(text: str) -> list[Finding]:
            if text not in reports:
                reports[text] = self._check(text)
            findings = reports[text].findings
            if not self.add_noqa:
                return findings
            fixes = silencers(findings, stretches(text))
            return [old.savable(replace(each, fix=fix), text) for each, fix in zip(findings, fixes, strict=True)]

        outcome = fix_text(old.text, with_changes, self.unsafe)
        if not outcome.fixed:
            return unfixed
        try:
            new = read_document(old.name, encode_source(old.file, old.content_for(outcome.text)))
        except ValueError as error:
            raise FileError(f"not fixed: {error}") from error
        result = self._result(new, reports[outcome.text])
        if self.add_noqa:
            return replace(result, silenced=outcome.fixed, original=unfixed)
        return replace(result, fixed=outcome.fixed, original=unfixed)
