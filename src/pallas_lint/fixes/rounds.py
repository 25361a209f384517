"""Fixing a text in rounds, until no fix is left."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pallas_lint.findings import Edit, Finding, Fix
from pallas_lint.fixes.edits import apply_edits, overlap

MAX_ROUNDS = 50


@dataclass(frozen=True)
class FixResult:
    """The new text, how many findings were fixed, and the findings of the new text."""

    text: str
    fixed: int
    remaining: list[Finding]


def applicable(finding: Finding, unsafe: bool) -> bool:
    """Whether the finding has a fix that `--fix` applies."""
    return finding.fix is not None and (finding.fix.safe or unsafe)


def choose_fixes(findings: Iterable[Finding], unsafe: bool) -> list[Fix]:
    """The fixes that can be applied together. One that overlaps an earlier one waits for the next round."""
    chosen: list[Fix] = []
    by_line: dict[int, list[Edit]] = {}
    for finding in findings:
        if finding.fix is None or not applicable(finding, unsafe):
            continue
        places = [(n, edit) for edit in finding.fix.edits for n in range(edit.span.line, edit.span.end_line + 1)]
        if not any(overlap(edit, other) for line, edit in places for other in by_line.get(line, ())):
            chosen.append(finding.fix)
            for line, edit in places:
                if edit not in by_line.setdefault(line, []):
                    by_line[line].append(edit)
    return chosen


def _compiles(text: str, flags: int) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            compile(text.removeprefix("\ufeff"), "<fixed>", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, True)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
    return True


def _attempt(text: str, fixes: list[Fix], flags: int) -> str | None:
    try:
        new = apply_edits(text, [edit for fix in fixes for edit in fix.edits])
    except ValueError:
        return None
    return new if _compiles(new, flags) else None


def _round(text: str, findings: list[Finding], unsafe: bool) -> tuple[str, int]:
    fixes = choose_fixes(findings, unsafe)
    if not fixes:
        return text, 0
    # The compiler also sees a repeated keyword or parameter, which the parser does not.
    flags = 0 if _compiles(text, 0) else ast.PyCF_ONLY_AST
    if (new := _attempt(text, fixes, flags)) is not None:
        return new, len(fixes)
    # A fix breaks the text, alone or beside another: keep those that do not.
    kept: list[Fix] = []
    new = text
    for finding in findings:
        if finding.fix and applicable(finding, unsafe) and (more := _attempt(text, [*kept, finding.fix], flags)):
            kept.append(finding.fix)
            new = more
    return new, len(kept)


def fix_text(text: str, check: Callable[[str], list[Finding]], unsafe: bool = False) -> FixResult:
    """Apply the fixes of what `check` finds, and of what it then finds, and so on. The result always parses."""
    findings, fixed = check(text), 0
    seen = {text: FixResult(text, 0, findings)}
    for _ in range(MAX_ROUNDS):
        new, count = _round(text, findings, unsafe)
        if new in seen:  # Nothing changed, or fixes undo each other: stop where the circle began.
            return seen[new]
        text, findings, fixed = new, check(new), fixed + count
        seen[text] = FixResult(text, fixed, findings)
    return seen[text]
