"""The lines that end a run of `check`."""

from __future__ import annotations

from collections.abc import Iterator

from pallas_lint.frontends.console import count
from pallas_lint.frontends.results import Run
from pallas_lint.settings import BACKENDS


def summary(run: Run, only_diff: bool) -> Iterator[str]:
    findings = [finding for _, finding in run.findings()]
    found = count(len(findings), "finding") if findings else "no findings"
    if run.fixed:
        found = f"{run.fixed:,} {'would be fixed' if only_diff else 'fixed'}, {found} left"
    errors = f", {count(len(run.errors), 'error')}" if run.errors else ""
    yield f"Checked {count(run.launches, 'launch', 'launches')} in {count(run.files, 'file')}: {found}{errors}."

    safety = [finding.fix.safe for finding in findings if finding.fix]
    if not only_diff and (safe := safety.count(True)):
        yield f"{safe:,} can be fixed with --fix."
    if not (only_diff and run.fixed) and (unsafe := safety.count(False)):
        yield f"{unsafe:,} can be fixed with --fix --unsafe-fixes, which may change what the program means."
    if run.excluded:
        yield f"Skipped {count(run.excluded, 'named path')} that `exclude` matches."
    if unknown := run.launches_without_backend:
        yield (
            f"Backend rules were skipped for {count(unknown, 'launch', 'launches')} whose backend is not known. "
            f"Pass --backend {'|'.join(BACKENDS)}, or set `backend` under [tool.pallas-lint] in pyproject.toml."
        )
