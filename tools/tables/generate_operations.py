"""Regenerate src/pallas_lint/data/operations.tsv by lowering tiny kernels in real JAX.

    python -m tools.tables.generate_operations [FUNCTION...]     measure these rows again, or all
    python -m tools.tables.generate_operations --add X.Y.Z       measure a further release

A cell that the table lacks is always measured.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys

from pallas_lint.settings import parse_version
from tools import ROOT
from tools.proofs.jax_envs import python_for
from tools.tables.operations.probes import PROBES, Probe

TABLE = ROOT / "src" / "pallas_lint" / "data" / "operations.tsv"
TARGETS = ("tpu", "triton", "Lane", "Warpgroup")

Table = dict[tuple[str, ...], dict[str, str]]


def measure(version: str, jobs: list[tuple[str, Probe]]) -> list[str]:
    """The cell for each `(target, probe)`. A probe that kills its process counts as `other`."""
    cells: list[str] = []
    while len(cells) < len(jobs):
        command = [str(python_for(version)), "-m", "tools.tables.operations.lower"]
        done = subprocess.run(command, input=json.dumps(jobs[len(cells) :]), cwd=ROOT, capture_output=True, text=True)
        if done.returncode > 0:
            raise RuntimeError(f"the probes failed in JAX {version}:\n{done.stderr[-2000:]}")
        cells += done.stdout.split()
        if len(cells) < len(jobs):
            cells.append("other")
    return cells


def read_table() -> Table:
    """The cells of each `(function, when, call)`, by column."""
    header, *rows = (line.split("\t") for line in TABLE.read_text().splitlines())
    return {tuple(row[:3]): dict(zip(header[3:], row[3:], strict=True)) for row in rows}


def versions(table: Table) -> list[str]:
    """The measured releases, oldest first."""
    return sorted({column.split()[1] for cells in table.values() for column in cells}, key=parse_version)


def columns(table: Table) -> list[str]:
    return [f"{target} {version}" for target in TARGETS for version in versions(table)]


def update(functions: set[str], added: list[str]) -> Table:
    """Measure the rows of these functions, the added releases and all missing cells, and write the table."""
    table = read_table()
    for version in dict.fromkeys([*versions(table), *added]):
        jobs = [
            (target, probe)
            for target in TARGETS
            for probe in PROBES
            if probe.function in functions or f"{target} {version}" not in table.get(probe.key, {})
        ]
        if jobs:
            print(f"lowering {len(jobs)} probes in JAX {version}", file=sys.stderr)
        for (target, probe), cell in zip(jobs, measure(version, jobs), strict=True):
            table.setdefault(probe.key, {})[f"{target} {version}"] = cell
    names = columns(table)
    lines = [("function", "when", "call", *names)]
    lines += [(*probe.key, *(table[probe.key][name] for name in names)) for probe in PROBES]
    TABLE.write_text("".join("\t".join(line) + "\n" for line in lines))
    return table


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("functions", nargs="*", metavar="FUNCTION")
    parser.add_argument("--add", nargs="+", default=[], metavar="X.Y.Z", help="releases that the table lacks")
    options = parser.parse_args(arguments)
    known = {probe.function for probe in PROBES}
    if unknown := set(options.functions) - known:
        print(
            f"no probe for {', '.join(sorted(unknown))}; add one to tools/tables/operations/probes.py", file=sys.stderr
        )
        return 2
    update(set(options.functions) if options.functions or options.add else known, options.add)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
