"""`--statistics`: in place of the findings, how many each rule has."""

from __future__ import annotations

import json
from typing import NamedTuple, TextIO

from pallas_lint.findings import Finding
from pallas_lint.frontends.cli.formats.json import outcome
from pallas_lint.frontends.cli.results import Run


class CodeCount(NamedTuple):
    code: str
    name: str
    findings: int
    fixable: int  # With a safe fix.


def write(run: Run, stream: TextIO, as_json: bool) -> None:
    counts = _counts(run)
    if as_json:
        print(json.dumps({"statistics": [each._asdict() for each in counts], **outcome(run)}, indent=2), file=stream)
        return
    for each in counts:
        fixable = f"  ({each.fixable} with --fix)" if each.fixable else ""
        print(f"{each.findings:>{len(str(counts[0].findings))}}  {each.code}  {each.name}{fixable}", file=stream)


def _counts(run: Run) -> list[CodeCount]:
    """The most frequent first."""
    by_code: dict[str, list[Finding]] = {}
    for _, finding in run.findings():
        by_code.setdefault(finding.code, []).append(finding)
    counts = (
        CodeCount(code, found[0].name, len(found), sum(each.fix is not None and each.fix.safe for each in found))
        for code, found in by_code.items()
    )
    return sorted(counts, key=lambda each: (-each.findings, each.code))
