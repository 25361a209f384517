"""Regenerate src/pallas_lint/data/operations.tsv by lowering tiny kernels in real JAX.

    python tools/generate_operations.py [FUNCTION...]

With function names, only their rows are measured again. A row that the table lacks is always measured.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

from jax_envs import python_for
from operations.probes import PROBES, Probe

TOOLS = Path(__file__).resolve().parent
TABLE = TOOLS.parent / "src" / "pallas_lint" / "data" / "operations.tsv"
VERSIONS = ("0.8.2", "0.10.2", "0.11.1", "0.12.1")
TARGETS = ("tpu", "triton", "Lane", "Warpgroup")
COLUMNS = [f"{target} {version}" for target in TARGETS for version in VERSIONS]


def measure(version: str, jobs: list[tuple[str, Probe]]) -> list[str]:
    """The cell for each `(target, probe)`. A probe that kills its process counts as `other`."""
    cells: list[str] = []
    while len(cells) < len(jobs):
        command = [str(python_for(version)), str(TOOLS / "operations" / "lower.py")]
        done = subprocess.run(command, input=json.dumps(jobs[len(cells) :]), capture_output=True, text=True)
        if done.returncode > 0:
            raise RuntimeError(f"the probes failed in JAX {version}:\n{done.stderr[-2000:]}")
        cells += done.stdout.split()
        if len(cells) < len(jobs):
            cells.append("other")
    return cells


def read_table() -> dict[tuple[str, ...], dict[str, str]]:
    """The cells of each `(function, when, call)`, by column."""
    if not TABLE.exists():
        return {}
    header, *rows = (line.split("\t") for line in TABLE.read_text().splitlines())
    return {tuple(row[:3]): dict(zip(header[3:], row[3:], strict=True)) for row in rows}


def main(functions: list[str]) -> int:
    if unknown := set(functions) - {probe.function for probe in PROBES}:
        print(f"no probe for {', '.join(sorted(unknown))}; add one to tools/operations/probes.py", file=sys.stderr)
        return 2
    table = read_table() if functions else {}
    due = [probe for probe in PROBES if probe.key not in table or probe.function in functions]
    jobs = [(target, probe) for target in TARGETS for probe in due]
    for version in VERSIONS:
        print(f"JAX {version}: {len(jobs)} cells", file=sys.stderr)
        for (target, probe), cell in zip(jobs, measure(version, jobs), strict=True):
            table.setdefault(probe.key, {})[f"{target} {version}"] = cell
    lines = [("function", "when", "call", *COLUMNS)]
    lines += [(*probe.key, *(table[probe.key][column] for column in COLUMNS)) for probe in PROBES]
    TABLE.write_text("".join("\t".join(line) + "\n" for line in lines))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
