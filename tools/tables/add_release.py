"""Take in a JAX release: rewrite the tables, and list what has changed since the release before it.

    python -m tools.tables.add_release X.Y.Z [--keep-tables] [--changed]

It adds the release to the tables of names and of operations, and prints the cells of operations, the TPUs and the
warnings in Pallas's source that differ, and its new errors that no record lists. Then it runs every fixture in both
releases, and lists each one whose verdict changed, and each one on which the linter does not follow the new release.
Exit status 1 if there is one of the latter.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tools import ROOT

sys.path.insert(0, str(ROOT / "tests"))

from cases import Case, all_cases
from pallas_lint.data.devices import devices_of
from pallas_lint.settings import TPU, parse_version
from tools.proofs.case_header import shorten
from tools.proofs.jax_envs import SetupError, python_for
from tools.proofs.prove import Outcome, Prover
from tools.tables import generate_operations
from verdicts import disagreement


def _run(python: Path, tool: str, *arguments: str) -> str:
    done = subprocess.run(
        [python, "-m", f"tools.tables.{tool}", *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        raise SetupError(f"{tool} failed")
    return done.stdout


def changed_operations(table: generate_operations.Table, old: str, new: str) -> Iterator[str]:
    """The calls that lower in just one of the releases. A backend that is gone gets one line."""
    for target in generate_operations.TARGETS:
        if f"{target} {new}" not in next(iter(table.values())):
            continue
        rows = [(call, cells[f"{target} {old}"], cells[f"{target} {new}"]) for (_, _, call), cells in table.items()]
        changed = [f"{target}: {call}: {a} -> {b}" for call, a, b in rows if (a == "ok") != (b == "ok")]
        yield from [f"{target}: gone"] if changed and all(b == "-" for _, _, b in rows) else changed


def changed_devices(python: Path) -> Iterator[str]:
    """The TPUs of which JAX says something else than `devices.py`."""
    listed = {each.name: (each.smem, each.vmem, each.sublanes) for each in devices_of(TPU, None)}
    for name, said in json.loads(_run(python, "measure_devices")).items():
        if (sizes := (said["smem"], said["vmem"], said["sublanes"])) != listed.get(name):
            yield f"{name}: SMEM, VMEM and sublanes are {sizes}; the table has {listed.get(name)}"


def outcomes(cases: Sequence[Case], old: str, new: str, reuse: bool) -> list[tuple[Case, Outcome, Outcome]]:
    """What each of the two releases does with each case."""
    with Prover(changed=reuse) as prover:
        futures = [[prover.submit(case.path, release) for case in cases] for release in (old, new)]
        return [(case, a.result(), b.result()) for case, a, b in zip(cases, *futures, strict=True)]


def changed_verdicts(results: Iterable[tuple[Case, Outcome, Outcome]]) -> Iterator[str]:
    """An error counts as changed if just one of the two is the one that the header expects."""
    for case, old, new in results:
        if old.verdict != new.verdict or old.agrees != new.agrees:
            yield f"{case}: {shorten(old.got)[:80]} -> {shorten(new.got)[:160]}"


def _section(title: str, lines: Iterable[str]) -> int:
    found = list(lines)
    print(f"\n{title}: {len(found)}", *(f"  {line}" for line in found), sep="\n", flush=True)
    return len(found)


def take_in(new: str, keep_tables: bool, reuse: bool) -> int:
    python, table = python_for(new), generate_operations.read_table()
    earlier = [each for each in generate_operations.versions(table) if parse_version(each) < parse_version(new)]
    if not earlier:
        raise SetupError(f"no release before {new} has been measured, so there is none to compare it with")
    old = earlier[-1]
    if not keep_tables:  # Before the first check of a fixture, which reads them once.
        print(_run(python, "generate_api", "--add", new), end="")
        _run(Path(sys.executable), "generate_signatures", "--add", new)
        table = generate_operations.update(set(), [new])
    warnings = _run(python, "generate_api", "--warnings", old, new).splitlines()
    _section(f"Warnings that differ from {old}, for tools/tables/api/notes.tsv", warnings)
    errors = _run(Path(sys.executable), "unmatched_raises", new, "--since", old).splitlines()
    _section("New errors that no record lists, for data/requirements/", errors[:-1])
    _section("Operations that differ", changed_operations(table, old, new))
    _section("TPUs that differ, for data/devices.py", changed_devices(python))
    results = outcomes(all_cases(), old, new, reuse)
    _section("Fixtures whose verdict changed", changed_verdicts(results))
    problems = (f"{case}: {problem}" for case, _, outcome in results if (problem := disagreement(case, outcome)))
    return int(_section("Fixtures on which the linter does not follow JAX, for data/limits.py", problems) > 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", metavar="X.Y.Z")
    parser.add_argument("--keep-tables", action="store_true", help="only compare")
    parser.add_argument("--changed", action="store_true", help="reuse the outcomes of fixtures that have not changed")
    options = parser.parse_args()
    try:
        return take_in(options.release, options.keep_tables, options.changed)
    except RuntimeError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    sys.exit(main())
