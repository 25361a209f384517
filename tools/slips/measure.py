"""Plant everyday slips in the corpus's kernels, one at a time, and count how many are found.

    python -m tools.slips.measure [--kind KIND] [--alone] [--sample N] [--least SHARE] [--misses] [CALL...]

A CALL is a file or a folder under tools/slips; without one, all are taken. The call goes into a copy of its package as
a test. A slip is found if the file of kernels gets a new finding that lies at the slip, names it as a related place, or
whose record has the error that JAX gave. A deleted statement has no place, so the function that held it, and any
finding that names one of its buffers or semaphores, count as being at it.

It fails if a call gets a finding without a slip, or if less than SHARE of the slips are found.
"""

from __future__ import annotations

import argparse
import ast
import collections
import csv
import functools
import random
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from pallas_lint import Finding, Settings, check_source
from pallas_lint.records import find_record
from tools.corpus.check import hand_over
from tools.corpus.fetch import fetch_all, read_packages
from tools.proofs.case_header import REFERENCE_JAX
from tools.slips.call import HERE, Call, calls_in
from tools.slips.kinds import REFUSED, SILENT, edits
from tools.slips.wiring_kinds import Edit

GROUPS = {kind.__name__: "refused" for kind in REFUSED} | {kind.__name__: "silent" for kind in SILENT}


class Slip(NamedTuple):
    call: Call
    kind: str
    number: int
    line: int
    jax: str


class Outcome(NamedTuple):
    slip: Slip
    new: list[str]  # The codes of the findings that it brought.
    is_found: bool


def slips_of(call: Call) -> list[Slip]:
    rows = csv.DictReader(call.verdicts.read_text().splitlines(), delimiter="\t")
    return [Slip(call, row["kind"], int(row["number"]), int(row["line"]), row["jax"]) for row in rows]


def points_at(finding: Finding, slip: Slip, edit: Edit, source: bytes) -> bool:
    first, last = edit.start[0], edit.start[0] + edit.text.count("\n")
    if GROUPS[slip.kind] == "silent":
        around = [node for node in ast.walk(ast.parse(source)) if first in _lines(node)]
        statement = max((node for node in around if isinstance(node, ast.stmt)), key=lambda node: node.lineno)
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)} - {
            "jnp",
            "pl",
            "pltpu",
            "plgpu",
        }
        if not names.isdisjoint(re.findall(r"`(\w+)", finding.message)):
            return True
        held = _lines(max((node for node in around if isinstance(node, ast.FunctionDef)), key=lambda node: node.lineno))
        first, last = held[0], held[-1] - (edit.end[0] - edit.start[0])
    spans = [finding.span, *(related.span for related in finding.related)]
    is_at_it = any(span.line <= last and first <= span.end_line for span in spans)
    return is_at_it or any(error.pattern and error.matches(slip.jax) for error in find_record(finding.name).errors)


def _lines(node: ast.AST) -> range:
    return range(node.lineno, node.end_lineno + 1) if hasattr(node, "lineno") else range(0)


def try_slips(slips: list[Slip], corpus: Path, alone: bool) -> tuple[list[Finding], list[Outcome]]:
    """The findings without a slip, and what each of one call's slips brings."""
    call = slips[0].call
    with tempfile.TemporaryDirectory() as folder:
        path = call.project(corpus, Path(folder).resolve(), with_test=not alone) / call.kernels
        source, outcomes = path.read_bytes(), []

        def findings(text: bytes) -> list[Finding]:
            path.write_bytes(text)
            found = check_source(text.decode(), path, Settings(call.target, REFERENCE_JAX, call.device_setting))
            return [finding for finding in found if not finding.code.startswith("PAL0")]

        before, places = findings(source), edits(source)
        for slip in slips:
            edit = places[slip.kind][slip.number]
            if edit.start[0] != slip.line:
                sys.exit(f"{call.verdicts.name} does not fit the corpus; write it again with tools.slips.verdicts")
            new = [each for each in findings(edit.apply(source)) if each.text not in {old.text for old in before}]
            is_found = any(points_at(finding, slip, edit, source) for finding in new)
            outcomes.append(Outcome(slip, [finding.code for finding in new], is_found))
    return before, outcomes


def summarise(outcomes: list[Outcome]) -> None:
    groups = collections.defaultdict(list)
    for outcome in outcomes:
        for name in (outcome.slip.kind, f"all {GROUPS[outcome.slip.kind]}"):
            groups[outcome.slip.call.path.parent.name, name].append(outcome)
    for (folder, name), group in sorted(groups.items()):
        found, changed = sum(each.is_found for each in group), sum(bool(each.new) for each in group)
        once = sum(len(each.new) == 1 for each in group)
        print(f"{folder}, {name}: {found} of {len(group)} found; {changed} bring a finding, {once} just one")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("calls", nargs="*", type=Path, default=[HERE / "tuned", HERE / "aside"])
    parser.add_argument("--kind", choices=sorted({*GROUPS, *GROUPS.values()}))
    parser.add_argument("--alone", action="store_true", help="leave the test out")
    parser.add_argument("--sample", type=int, help="take so many calls, and two slips of each; always the same")
    parser.add_argument("--least", type=float, default=0, help="the share that must be found")
    parser.add_argument("--misses", action="store_true", help="list the slips that are not found")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    hand_over(__spec__.name)

    kinds = [kind for kind, group in GROUPS.items() if options.kind in (None, kind, group)]
    work = [slips for call in calls_in(options.calls) if (slips := [s for s in slips_of(call) if s.kind in kinds])]
    if options.sample:
        draw = random.Random(0).sample
        work = [draw(slips, min(2, len(slips))) for slips in draw(work, options.sample)]
    needed = {slips[0].call.package for slips in work}
    corpus = fetch_all([package for package in read_packages() if package.name in needed])[0].folder.parent
    outcomes, alarms = [], 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for before, tried in pool.map(functools.partial(try_slips, corpus=corpus, alone=options.alone), work):
            outcomes, alarms, name = outcomes + tried, alarms + len(before), tried[0].slip.call.path.stem
            for finding in before:
                print(f"{name}, without a slip: {finding.line}: {finding.text}", flush=True)
            for slip, new, _ in (each for each in tried if options.misses and not each.is_found):
                print(f"{name} {slip.kind} {slip.number}, line {slip.line}: {slip.jax}", *new, flush=True)
    summarise(outcomes)
    return bool(alarms) or sum(outcome.is_found for outcome in outcomes) < options.least * len(outcomes)


if __name__ == "__main__":
    sys.exit(main())
