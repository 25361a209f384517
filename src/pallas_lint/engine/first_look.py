"""A quick look at edited lines, for an editor: only the few paths that led there in the last whole check are traced."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pallas_lint.engine import runner
from pallas_lint.engine.stack import on_a_large_stack
from pallas_lint.findings import Report
from pallas_lint.interpreter.callers.entries import caller_entry
from pallas_lint.interpreter.exploration.budget import WHOLE, Glance
from pallas_lint.interpreter.exploration.entries import Entry
from pallas_lint.interpreter.exploration.explorer import Exploration, Explorer, PathResult
from pallas_lint.interpreter.program import Program
from pallas_lint.interpreter.routes import Waypoints
from pallas_lint.project import neighbours
from pallas_lint.settings import Settings
from pallas_lint.syntax.source import Chunk, Source

MIN_STEPS = 5_000  # A whole check of fewer is quick enough by itself.
MAX_SHARE = 0.5  # Of the whole check's steps, that a first look may take.
MAX_TRIALS = 1  # Paths that test a candidate.
MAX_DISTANCE = 30  # In lines, from an edit to the nearest line that was traced.


class Lead(NamedTuple):
    """How to get to a line again. It holds nothing of the check that found it."""

    name: Hashable  # Of the entry point.
    elsewhere: Path | None  # The file of a caller, unless that is the checked one.
    case: int | None  # Of a caller.
    paths: int
    waypoints: Waypoints
    kernels: int = 0  # That the last path traces until it has passed the line.


Leads = dict[bool, dict[int, Lead]]  # By whether they have real sizes, and by line.


def _name(chunk: Chunk, written_at: int | None = None) -> Hashable:
    """One that outlasts edits to other lines."""
    if written_at:
        return chunk.source.lines[written_at - 1]
    return chunk.owner and _name(chunk.owner), chunk.name or chunk.text


def _has_sizes(entry: Entry) -> bool:
    """A script's own `main` is traced like any other function, and has no argument that could be unknown."""
    function = entry.chunk.statements[0]
    takes_arguments = isinstance(function, ast.FunctionDef) and bool(function.args.args or function.args.kwonlyargs)
    return entry.is_sized or not takes_arguments


def _lead(explorer: Explorer, paths: int) -> Lead:
    entry, program = explorer.entry, explorer.program
    elsewhere = None if entry.chunk.source is program.source else entry.chunk.source.path
    return Lead(_name(entry.chunk, entry.written_at), elsewhere, entry.case, paths, program.routes.waypoints)


def leads_of(paths: Iterable[tuple[Explorer, PathResult]]) -> Leads:
    """The shortest ways to the lines that a check's paths ran."""
    by_entry: dict[Explorer, list[PathResult]] = {}
    for explorer, run in paths:
        by_entry.setdefault(explorer, []).append(run)
    total = sum(explorer.budget.steps for explorer in by_entry)
    if total < MIN_STEPS:
        return {}
    source = next(iter(by_entry)).program.source
    line_of = {id(node): span.line for chunk in source.parsed for node, span in chunk.spans.items()}
    ways = []
    for explorer, runs in by_entry.items():
        steps = 0
        for count, run in enumerate(runs if explorer.entry.proves_errors else (), 1):
            if (steps := steps + run.steps) <= total * MAX_SHARE:
                ways.append((steps, _has_sizes(explorer.entry), _lead(explorer, count), run))
    leads: Leads = {False: {}, True: {}}
    for _, has_sizes, lead, run in sorted(ways, key=lambda way: way[0], reverse=True):
        stretches = enumerate(itertools.pairwise([0, *run.kernel_ends, None]), 1)
        for kernels, (start, end) in reversed(list(stretches)):
            lines = filter(None, map(line_of.get, map(id, run.evaluated[start:end])))
            leads[has_sizes] |= dict.fromkeys(lines, lead._replace(kernels=kernels))
    return leads


def leads_to(line: int, leads: Leads) -> list[Lead]:
    """Those of the nearest line that has any. As in a whole check, one without sizes comes first."""
    nearby = (line + distance * sign for distance in range(MAX_DISTANCE) for sign in (1, -1))
    found = ([by_line[each] for by_line in leads.values() if each in by_line] for each in nearby)
    return next(filter(None, found), [])


def _entries(program: Program, lead: Lead) -> Iterator[Entry]:
    if lead.case is None:
        yield from runner.own_entries(program, [])
        return
    chunks = program.source.all_chunks()
    if lead.elsewhere:
        if (neighbour := neighbours.load(lead.elsewhere)) is None:
            return
        program.others[lead.elsewhere], chunks = neighbour, neighbour.source.all_chunks()
    yield from (caller_entry(chunk, lead.case, {}) for chunk in chunks if _name(chunk) == lead.name)


def _explorations(program: Program, lead: Lead) -> Iterator[Exploration]:
    program.routes.waypoints |= lead.waypoints
    for entry in _entries(program, lead):
        if _name(entry.chunk, entry.written_at) == lead.name:
            # A later path is planned from what all kernels of the earlier ones showed.
            most = Glance(lead.paths, lead.kernels if lead.paths == 1 else WHOLE.kernels, MAX_TRIALS)
            explorer = Explorer(program, entry, most)
            yield explorer, explorer.explore()
            return


def first_look(source: Source, settings: Settings, lead: Lead) -> Report:
    """Without the findings that say that something never happens, which take all paths."""

    def look() -> Report:
        program, problems = runner.open_program(source, settings)
        return runner.report_on(program, settings, problems, _explorations(program, lead), is_whole=False)

    with runner.room_to_work():
        return on_a_large_stack(look)
