"""From all that the engine finds to what a front end reports."""

from __future__ import annotations

from dataclasses import replace

from pallas_lint.findings import Finding, Report, Severity, Span
from pallas_lint.frontends.config.selection import UNUSED_NOQA, Selection
from pallas_lint.frontends.noqa import may_name_codes
from pallas_lint.frontends.noqa.comments import without_silenced
from pallas_lint.settings import Settings


def settings_finding(problem: str) -> Finding:
    """For a front end that must go on, and has no other way to say it."""
    message = f"The settings were not applied: {problem}"
    return Finding("PAL004", "invalid-directive", Span(1, 0, 1, 0), message, severity=Severity.WARNING)


def reported(report: Report, text: str, settings: Settings, selection: Selection, noqa: bool) -> Report:
    """With the findings of the selected rules only, and with `noqa` only those that no comment silences."""
    findings = [finding for finding in report.findings if selection.wants(finding.code)]
    if selection.wants(UNUSED_NOQA) and may_name_codes(text):
        from pallas_lint.frontends.noqa.unused import unused_noqa

        findings = sorted([*findings, *unused_noqa(text, report, settings)], key=lambda finding: finding.span)
    return replace(report, findings=without_silenced(findings, text) if noqa else findings)
