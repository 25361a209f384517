"""The edits that silence findings. Other comments and codes stay as they are."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from pallas_lint.findings import ALSO_HERE, Edit, Finding, Fix
from pallas_lint.frontends.config.selection import UNUSED_NOQA
from pallas_lint.frontends.noqa.comments import Stretch


def silencers(findings: Sequence[Finding], by_line: Mapping[int, Stretch]) -> list[Fix | None]:
    """For each finding, the fix that silences it, if there is one. Findings on one line share their edit."""
    places = [_places(finding, by_line) for finding in findings]
    codes: dict[Stretch, set[str]] = {}
    for finding, its_places in zip(findings, places, strict=True):
        for stretch in its_places:
            codes.setdefault(stretch, set()).add(finding.code)
    edits = {stretch: edit for stretch in codes if (edit := _edit(stretch, codes[stretch]))}
    fixes = (tuple(edits[stretch] for stretch in its_places if stretch in edits) for its_places in places)
    return [Fix(each, safe=True) if each else None for each in fixes]


def _places(finding: Finding, by_line: Mapping[int, Stretch]) -> list[Stretch]:
    if finding.code == UNUSED_NOQA:  # Such a comment is to be removed, not to be excused by another.
        return []
    lines = [finding.line, *(each.span.line for each in finding.related if each.label == ALSO_HERE)]
    return list(dict.fromkeys(by_line[line] for line in lines if line in by_line))


def _edit(stretch: Stretch, codes: Collection[str]) -> Edit | None:
    listed = ", ".join(sorted(codes))
    if stretch.last_line == 1 and stretch.text.startswith("#!"):
        return None
    if stretch.directive() is None:
        end = len(stretch.text.rstrip())
        return Edit(stretch.span(end, len(stretch.text)), f"{'  ' if end else ''}# noqa: {listed}")
    present = stretch.codes()
    if not present or not stretch.is_in_comment(present[0].start()):
        return None
    # To flake8 a word of the explanation, as in `E501 v5e only`, may look like one more code.
    end = next((code for code in reversed(present) if code[0].isupper()), present[0]).end()
    return Edit(stretch.span(end, end), f", {listed}")
