"""One finding for all of a file's uses of a name, for when the JAX version is only a guess.

If the guess is wrong, so is every such finding, and a file's worth of them would bury the rest.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from pallas_lint.checks.base import Candidate
from pallas_lint.checks.wording import counted, qualified
from pallas_lint.findings import ALSO_HERE, Edit, Finding, Fix, Related
from pallas_lint.syntax.source import Source
from pallas_lint.versions.events import ApiName

_CODES = ("PAL6", "PAL508")
_NOQA = re.compile(r"# noqa(?::\s?((?:[A-Z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)


def folded(findings: list[Finding], candidates: list[Candidate], source: Source) -> list[Finding]:
    """The first use of each name stands for the others: it lists their places, and its fix mends them too.

    A use that a `# noqa` comment covers stays a finding of its own, for the front end to drop.
    """
    names = {source.span(c.node): c.op.symbol for c in candidates if type(c.op) is ApiName}
    groups: dict[Hashable, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.span):
        folds = finding.code.startswith(_CODES) and not _has_noqa(finding, source.lines)
        key = (finding.code, names.get(finding.span, finding.message)) if folds else finding
        groups.setdefault(key, []).append(finding)
    return [_as_one(*group) for group in groups.values()]


def _has_noqa(finding: Finding, lines: Sequence[str]) -> bool:
    last = finding.line
    while last < len(lines) and lines[last - 1].rstrip().endswith("\\"):
        last += 1
    match = _NOQA.search(lines[last - 1])
    return match is not None and (not match[1] or finding.code.startswith(tuple(re.findall(r"\w+", match[1]))))


def _as_one(first: Finding, *others: Finding) -> Finding:
    if not (repeats := [each for each in others if each != first]):
        return first
    return replace(
        first,
        message=qualified(first.message, f" (and in {counted(len(repeats), 'more place')} in this file)"),
        related=(*first.related, *(Related(each.span, ALSO_HERE) for each in repeats)),
        fix=_joined([each.fix for each in (first, *repeats) if each.fix]),
    )


def _joined(fixes: list[Fix]) -> Fix | None:
    """A fix that overlaps an earlier one, as for a call inside another, is left for the next round of fixing."""
    edits: dict[Edit, None] = {}
    for fix in fixes:
        fresh = [edit for edit in fix.edits if edit not in edits]
        if not any(new.span[:2] < old.span[2:] and old.span[:2] < new.span[2:] for new in fresh for old in edits):
            edits.update(dict.fromkeys(fresh))
    return Fix(tuple(edits), all(fix.safe for fix in fixes)) if fixes else None
