"""The rule for a code in a `# noqa` comment that silences nothing, or names no rule."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pallas_lint.findings import Edit, Finding, Fix, Report, Severity
from pallas_lint.frontends.config.selection import UNUSED_NOQA
from pallas_lint.frontends.noqa.comments import Stretch, stretches
from pallas_lint.records import Record, all_records
from pallas_lint.settings import BACKENDS, Settings

_GAVE_UP = ("PAL001", "PAL002", "PAL003")


def unused_noqa(text: str, report: Report, settings: Settings) -> Iterator[Finding]:
    """`report` holds all findings of the text, whichever rules are selected."""
    by_line, records = stretches(text), all_records()
    skipped = tuple(record.code for record in records if not _has_run(record, report, settings))
    for stretch in dict.fromkeys(by_line.values()):
        if not (ours := [code for code in stretch.codes() if code[0].upper().startswith("PAL")]):
            continue
        needed = [*skipped, *(each.code for each in report.findings if by_line.get(each.line) is stretch)]
        unused = [code for code in ours if not any(each.startswith(code[0]) for each in needed)]
        if unused and stretch.is_in_comment(ours[0].start()):
            fix = Fix((_removal(stretch, unused),), safe=True)
            for code in unused:
                span, message = stretch.span(*code.span()), _message(code[0], records, settings)
                yield Finding(UNUSED_NOQA, "unused-noqa", span, message, fix=fix, severity=Severity.WARNING)


def _has_run(record: Record, report: Report, settings: Settings) -> bool:
    """Whether the rule's silence shows that it has nothing to say of this file."""
    return not (
        record.code == UNUSED_NOQA
        or (record.tier == "strict" and not settings.strict)
        or (report.launches_without_backend and set(record.backends) != set(BACKENDS))
        or any(finding.code in _GAVE_UP for finding in report.findings)
    )


def _message(code: str, records: Sequence[Record], settings: Settings) -> str:
    meant = [record for record in records if record.code.startswith(code.upper())]
    if not meant:
        return f"`# noqa: {code}` names no rule; remove it, or write a code that `pallas-lint rules` lists"
    if not code.isupper():
        return f"`# noqa: {code}` silences nothing, as codes are in upper case; remove it, or write `{code.upper()}`"
    condition = "" if settings.strict or all(record.tier == "default" for record in meant) else " without `strict`"
    return f"`# noqa: {code}` silences nothing on this line{condition}; remove it"


def _removal(stretch: Stretch, unused: Sequence[re.Match[str]]) -> Edit:
    text, codes, directive = stretch.text, stretch.codes(), stretch.directive()
    assert directive is not None
    gone = {code.start() for code in unused}
    if kept := [code[0] for code in codes if code.start() not in gone]:
        separator = text[codes[0].end() : codes[1].start()]
        return Edit(stretch.span(codes[0].start(), codes[-1].end()), separator.join(kept))
    # Without any code the comment would silence everything, so it goes. What follows it stays a comment.
    rest = text[codes[-1].end() :].lstrip(" \t,:;-")
    if rest:
        return Edit(stretch.span(directive.start(), len(text) - len(rest)), "" if rest.startswith("#") else "# ")
    return Edit(stretch.span(len(text[: directive.start()].rstrip(" \t")), len(text)), "")
