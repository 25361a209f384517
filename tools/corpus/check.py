"""Lint the corpus, and compare the findings with those in accepted.toml.

    python -m tools.corpus.check [--all] [--toml] [--select PREFIX] [--package NAME] [--jobs N]

Each package is linted under its own JAX version with no backend set, and again with the backend `tpu` for the files
that import the TPU module. The corpus holds syntax of Python 3.12, so an older Python hands over to a newer one.

Exit status 1 on a new or lost finding, a PAL0xx finding or a file that cannot be linted; 2 if the check cannot run.
"""

from __future__ import annotations

import argparse
import ast
import json
import os
import re
import subprocess
import sys
import tokenize
import tomllib
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pallas_lint.engine.runner import run
from pallas_lint.project import snapshots
from pallas_lint.project.gate import may_use_pallas
from pallas_lint.settings import TPU, Settings
from tools import ROOT
from tools.corpus.fetch import Package, fetch_all, read_packages
from tools.corpus.understanding import MEASURES, Understanding, changes
from tools.proofs.jax_envs import NEW_PYTHON, SetupError, environment

ACCEPTED = Path(__file__).with_name("accepted.toml")
SNAPSHOT = Path(__file__).with_name("understood.toml")
DISK = snapshots.Snapshot()  # One for each process, as in a run of the command.
TPU_MODULE = re.compile(r"jax(\.experimental)?\.pallas\.tpu\b")
NO_BACKEND = "none"


class Key(NamedTuple):
    """A finding's place, and the backend setting under which it appears."""

    file: str
    line: int
    code: str
    backend: str


@dataclass
class Result:
    """What linting one file gave. A failure is a PAL0xx finding or an exception, and can never be accepted."""

    findings: dict[Key, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    launches: int = 0
    imports_tpu: bool = False
    package: str = ""
    understood: Counter[str] = field(default_factory=Counter)


def linter_python() -> Path:
    """A Python that can parse the corpus and has what the linter needs. Put `src` on its PYTHONPATH."""
    if sys.version_info >= NEW_PYTHON:
        return Path(sys.executable)
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return environment("linter", [*dependencies, "filelock"])


def hand_over(module: str) -> None:
    """If this Python cannot parse the corpus, run the module in one that can, and exit with its status."""
    if sys.version_info < NEW_PYTHON:
        command = [linter_python(), "-m", module, *sys.argv[1:]]
        sys.exit(
            subprocess.call(command, env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT)])})
        )


def read_source(path: Path) -> str:
    with tokenize.open(path) as file:
        return file.read()


def pallas_files(package: Package) -> list[Path]:
    return [path for path in sorted(package.folder.rglob("*.py")) if may_use_pallas(read_source(path))]


def imports_tpu(tree: ast.Module) -> bool:
    return any(
        TPU_MODULE.match(f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    )


def lint(package: Package, path: Path) -> Result:
    name, text, result = (
        path.relative_to(package.folder.parent).as_posix(),
        read_source(path),
        Result(package=package.name),
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        result.imports_tpu = imports_tpu(tree)
        for backend in (None, TPU) if result.imports_tpu else (None,):
            understanding = Understanding()
            with snapshots.using(DISK):
                report = run(text, path, Settings(backend=backend, jax_version=package.jax), tree, understanding)
            result.understood = understanding.counts()
            result.launches = max(result.launches, report.launches)
            for finding in report.findings:
                if finding.code.startswith("PAL0"):
                    result.failures.append(f"{name}:{finding.line}: {finding.text}")
                else:
                    result.findings[Key(name, finding.line, finding.code, backend or NO_BACKEND)] = finding.text
    except Exception as error:
        result.failures.append(f"{name}: {type(error).__name__}: {error}")
    return result


def lint_all(packages: list[Package], jobs: int | None) -> list[Result]:
    owners = {path: package for package in packages for path in pallas_files(package)}
    if empty := [package.name for package in packages if package not in owners.values()]:
        raise SetupError(f"no file of {', '.join(empty)} mentions Pallas")
    if jobs == 1:
        return list(map(lint, owners.values(), owners))
    with ProcessPoolExecutor(jobs) as pool:
        return list(pool.map(lint, owners.values(), owners))


def read_accepted(path: Path) -> dict[Key, str]:
    """Each accepted finding, with its reason."""
    accepted = {}
    try:
        for entry in tomllib.loads(path.read_text("utf-8")).get("finding", []):
            if not entry["reason"].strip() or "\n" in entry["reason"] or not entry["backends"]:
                raise SetupError(f"{path}: {entry['file']}:{entry['line']} needs backends and a reason of one line")
            for backend in entry["backends"]:
                accepted[Key(entry["file"], entry["line"], entry["code"], backend)] = entry["reason"]
    except KeyError as error:
        raise SetupError(f"{path}: a finding has no {error}") from error
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path}: {error}") from error
    return accepted


def by_place(keys: set[Key]) -> dict[Key, list[str]]:
    """The first key of each place and code, with the backends of all that share them."""
    groups: dict[tuple[str, int, str], list[Key]] = {}
    for key in sorted(keys):
        groups.setdefault(key[:3], []).append(key)
    return {group[0]: [key.backend for key in group] for group in groups.values()}


def compare(results: list[Result], found: dict[Key, str], accepted: dict[Key, str], args: argparse.Namespace) -> int:
    """Print what differs, and a summary. Returns the exit status."""
    new, lost = by_place(found.keys() - accepted.keys()), by_place(accepted.keys() - found.keys())
    kept = by_place(found.keys() & accepted.keys())
    failures = sorted({failure for result in results for failure in result.failures})
    for label, places in [("accepted", kept if args.all else {}), ("NEW", new), ("LOST", lost)]:
        for key, backends in places.items():
            text = found.get(key) or f"{key.code} {accepted[key]}"
            print(f"{label} ({', '.join(backends)}) {key.file}:{key.line}: {text}")
    for failure in failures:
        print(f"FAILED {failure}")
    for key, backends in new.items() if args.toml else ():
        entry = {"file": key.file, "line": key.line, "code": key.code, "backends": backends, "reason": ""}
        print("\n[[finding]]", *(f"{name} = {json.dumps(value)}" for name, value in entry.items()), sep="\n")
    print(
        f"{len(results)} files mention Pallas ({sum(result.imports_tpu for result in results)} import the TPU module),"
        f" {sum(result.launches for result in results)} launches:"
        f" {len(kept)} accepted, {len(new)} new, {len(lost)} lost, {len(failures)} failed"
    )
    return int(bool(new or lost or failures))


def compare_understanding(results: list[Result], update: bool) -> int:
    """Print how much was understood, and what has changed since the snapshot. Returns the exit status."""
    snapshot = tomllib.loads(SNAPSHOT.read_text("utf-8"))
    now: dict[str, Counter[str]] = {}
    for result in results:
        now.setdefault(result.package, Counter()).update(result.understood)
    has_fallen = False
    for package, counts in now.items():
        worse, better = changes(snapshot.get(package, {}), counts)
        has_fallen |= bool(worse)
        for label, lines in (("FELL", worse), ("rose", better)):
            print("".join(f"{label} {package}: {line}\n" for line in lines), end="")
    if update:
        tables = [(name, [f"{key} = {rows[key]}" for key in MEASURES]) for name, rows in (snapshot | now).items()]
        SNAPSHOT.write_text("\n".join("\n".join([f"[{name}]", *rows, ""]) for name, rows in tables), "utf-8")
    total = sum(now.values(), Counter())
    print(", ".join(f"{total[name]} {name.replace('_', ' ')}" for name in MEASURES))
    return int(has_fallen and not update)


def check(args: argparse.Namespace, packages: list[Package], accepted: dict[Key, str]) -> int:
    def chosen(findings: dict[Key, str]) -> dict[Key, str]:
        return {
            key: text
            for key, text in findings.items()
            if key.code.startswith(tuple(args.select or ["PAL"]))
            and (not args.package or key.file.partition("/")[0] in args.package)
        }

    results = lint_all([package for package in packages if package.name in (args.package or [package.name])], args.jobs)
    found = {key: text for result in results for key, text in result.findings.items()}
    return compare_understanding(results, args.update) | compare(results, chosen(found), chosen(accepted), args)


def make_parser(packages: list[Package]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="Lint the corpus and compare with the accepted findings.")
    parser.add_argument("--all", action="store_true", help="print the accepted findings too")
    parser.add_argument("--toml", action="store_true", help="print an entry for each new finding, to be given a reason")
    parser.add_argument("--update", action="store_true", help="write how much was understood to the snapshot")
    parser.add_argument("--select", action="append", type=str.upper, metavar="PREFIX", help="only such codes, as PAL3")
    parser.add_argument("--package", action="append", choices=[package.name for package in packages], help="only this")
    parser.add_argument("-j", "--jobs", type=int, help="processes (default: one for each core)")
    return parser


def main() -> int:
    packages = read_packages()
    args = make_parser(packages).parse_args()
    hand_over(__spec__.name)
    return check(args, fetch_all(packages), read_accepted(ACCEPTED))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
