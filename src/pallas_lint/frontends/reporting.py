"""From all that the engine finds to what a front end reports."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pallas_lint.engine.cached import recall_or_analyse
from pallas_lint.findings import Finding, Report, Severity, Span
from pallas_lint.frontends.config.selection import UNUSED_NOQA, Selection
from pallas_lint.frontends.noqa import may_name_codes
from pallas_lint.frontends.noqa.comments import silences_file, without_silenced
from pallas_lint.project import disk, snapshots
from pallas_lint.settings import Settings


def settings_finding(problem: str) -> Finding:
    """For a front end that must go on, and has no other way to say it."""
    message = f"The settings were not applied: {problem}"
    return Finding("PAL004", "invalid-directive", Span(1, 0, 1, 0), message, severity=Severity.WARNING)


@functools.lru_cache(maxsize=8)
def _found_in(text: str, path: Path, settings: Settings, cache: str | None, snapshot: object) -> set[tuple[str, int]]:
    return {(finding.code, finding.line) for finding in recall_or_analyse(text, path, settings, cache).findings}


def _is_dealt_with(
    finding: Finding, settings: Settings, noqa: bool, is_checked: Callable[[str], bool], cache: str | None
) -> bool:
    """Whether the file where it must be mended silences it, or reports it in this run."""
    origin = finding.origin
    if origin is None or (text := disk.source(origin.path)) is None:
        return False
    if noqa and (silences_file(text) or not without_silenced([replace(finding, span=origin.span)], text)):
        return True
    return is_checked(str(origin.path)) and (finding.code, origin.span.line) in _found_in(
        text, origin.path, settings, cache, snapshots.current()
    )


def at_home(
    report: Report, settings: Settings, noqa: bool, is_checked: Callable[[str], bool], cache: str | None = None
) -> Report:
    """Without the findings that stand in for one in another file, where that file has its say."""
    kept = [each for each in report.findings if not _is_dealt_with(each, settings, noqa, is_checked, cache)]
    return replace(report, findings=kept)


def reported(report: Report, text: str, settings: Settings, selection: Selection, noqa: bool) -> Report:
    """With the findings of the selected rules only, and with `noqa` only those that no comment silences."""
    findings = [finding for finding in report.findings if selection.wants(finding.code)]
    if selection.wants(UNUSED_NOQA) and may_name_codes(text):
        from pallas_lint.frontends.noqa.unused import unused_noqa

        findings = sorted([*findings, *unused_noqa(text, report, settings)], key=lambda finding: finding.span)
    return replace(report, findings=without_silenced(findings, text) if noqa else findings)
