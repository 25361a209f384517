"""The lines that end a run of `check`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from pallas_lint.frontends.cli.results import Run
from pallas_lint.frontends.wording import count, printable
from pallas_lint.settings import BACKENDS, JaxVersion, Version, show_version

MAX_GUESSES = 3
_IN_THE_TABLE = "under [tool.pallas-lint] in pyproject.toml"


def summary(run: Run, only_diff: bool) -> Iterator[str]:
    findings = [finding for _, finding in run.findings()]
    found = count(len(findings), "finding") if findings else "no findings"
    for changed, how in ((run.fixed, "fixed"), (run.silenced, "silenced")):
        if changed:
            found = f"{changed:,} {'would be ' if only_diff else ''}{how}, {found} left"
    errors = f", {count(len(run.errors), 'error')}" if run.errors else ""
    yield f"Checked {count(run.launches, 'launch', 'launches')} in {count(run.files, 'file')}: {found}{errors}."

    safety = [finding.fix.safe for finding in findings if finding.fix]
    if not only_diff and (safe := safety.count(True)):
        yield f"{safe:,} can be fixed with --fix."
    if not (only_diff and run.fixed) and (unsafe := safety.count(False)):
        yield f"{unsafe:,} can be fixed with --fix --unsafe-fixes, which may change what the program means."
    if run.excluded:
        yield f"Skipped {count(run.excluded, 'named path')} that `exclude` matches."
    if unchecked := [result for result in run.results if result.report.unchecked]:
        places = count(
            sum(len(result.report.unchecked) for result in unchecked), "launch or branch", "launches or branches"
        )
        first = printable(unchecked[0].document.short_name)
        yield f"Did not reach {places} in {count(len(unchecked), 'file')}. `pallas-lint inspect {first}` shows where."
    if unknown := run.launches_without_backend:
        yield (
            f"Backend rules were skipped for {count(unknown, 'launch', 'launches')} whose backend is not known. "
            f"Pass --backend {'|'.join(BACKENDS)}, or set `backend` {_IN_THE_TABLE}."
        )
    yield from dict.fromkeys(note for result in run.results for note in result.report.notes)
    if versions := [result.report.jax for result in run.results if result.report.jax]:
        yield from _guesses(versions)
        yield from _beyond_the_tables({jax.number for jax in versions})


def _guesses(versions: list[JaxVersion]) -> Iterator[str]:
    guesses = Counter(jax for jax in versions if jax.assumed).most_common()
    for jax, files in guesses[:MAX_GUESSES]:
        yield f"Assumed JAX {show_version(jax.number)} for {count(files, 'file')}: {printable(jax.origin)}."
    if others := guesses[MAX_GUESSES:]:
        files = sum(files for _, files in others)
        yield f"Assumed JAX {_listed({jax.number for jax, _ in others})} for {count(files, 'other file')}."
    if guesses:
        yield f"If that is wrong, pin JAX, pass --jax-version X.Y.Z, or set `jax-version` {_IN_THE_TABLE}."


def _beyond_the_tables(numbers: set[Version]) -> Iterator[str]:
    from pallas_lint.data.api import releases

    oldest, newest = releases()[0], releases()[-1]
    if newer := {number for number in numbers if number > newest}:
        yield (
            f"JAX {_listed(newer)} is newer than this pallas-lint knows: the results are true of JAX "
            f"{show_version(newest)}. Upgrade pallas-lint to check what changed since."
        )
    if older := {number for number in numbers if number < oldest}:
        yield f"JAX {_listed(older)} is older than {show_version(oldest)}, so the names of Pallas were not checked."


def _listed(numbers: set[Version]) -> str:
    return " or ".join(map(show_version, sorted(numbers)))
