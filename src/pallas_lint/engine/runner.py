"""Checking one file: trace it, show the rules what happened, and collect what they report."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pallas_lint.library  # noqa: F401  # Registers what JAX's functions do.
from pallas_lint.checks.base import Candidate, Context
from pallas_lint.engine import placing, releases, repeats
from pallas_lint.engine.dispatch import Dispatcher
from pallas_lint.engine.feasibility import feasible
from pallas_lint.engine.poison import identity, one_for_each_shape, without_effects
from pallas_lint.engine.stack import on_a_large_stack
from pallas_lint.findings import Finding, Report, Severity, Span, Unchecked
from pallas_lint.interpreter.callers.entries import sized_explorations, written_call
from pallas_lint.interpreter.callers.tests import is_test
from pallas_lint.interpreter.callers.written_calls import EXAMPLE, WrongCall, parse_call
from pallas_lint.interpreter.exploration.budget import MAX_STEPS
from pallas_lint.interpreter.exploration.entries import Entry, entries
from pallas_lint.interpreter.exploration.explorer import Exploration, Explorer, PathResult
from pallas_lint.interpreter.program import Program
from pallas_lint.interpreter.tracer import OutOfSteps
from pallas_lint.project import neighbours, snapshots
from pallas_lint.project.jax_version import find_jax_version
from pallas_lint.settings import BACKENDS, Settings
from pallas_lint.syntax.collector import collect_paths, collect_trees, collector_paused
from pallas_lint.syntax.launch_sites import may_launch
from pallas_lint.syntax.limits import LimitExceeded, NotAnalysed
from pallas_lint.syntax.source import Source
from pallas_lint.versions.set_back import checked_as

Observer = Callable[[Explorer, list[PathResult]], object]  # Sees the paths of each entry point, after the rules.

RECURSION_LIMIT = 6000
MAX_RUNAWAYS = 3  # Entry points that may run out of steps before the rest of the file is given up.

_ONE_AT_A_TIME = threading.RLock()  # Checks share parsed files, and change settings of the whole process.
_OWN = {
    "PAL001": "file-not-analysed",
    "PAL002": "internal-error",
    "PAL003": "limit-exceeded",
    "PAL004": "invalid-directive",
}


def _about_the_linter(code: str, line: int, message: str) -> Finding:
    return Finding(code, _OWN[code], Span(line, 0, line, 0), " ".join(message.split()), severity=Severity.WARNING)


def _not_analysed(failure: NotAnalysed) -> Finding:
    code = "PAL003" if isinstance(failure, LimitExceeded) else "PAL001"
    return _about_the_linter(code, failure.line, f"Not checked, because {failure}; split or simplify it")


def _fault(what: str, error: Exception, line: int) -> Finding:
    cause = f"{type(error).__name__}: {str(error)[:200]}"
    return _about_the_linter(
        "PAL002", line, f"{what} failed here ({cause}), so findings may be missing; please report it"
    )


def open_program(source: Source, settings: Settings) -> tuple[Program, list[Finding]]:
    """The file under its settings and its own `# pallas-lint:` comments, and those of them that mean nothing."""
    program = Program(source, checked_as(source, find_jax_version(source.path, settings, source.text)), settings)
    valid = ", ".join([*(f"backend={name}" for name in BACKENDS), f"or `call` and one such as {EXAMPLE}"])
    message = f"This comment is ignored; write one of {valid}"
    return program, [_about_the_linter("PAL004", line, message) for line in program.directives.invalid]


def _wrong_call(line: int, cause: object) -> Finding:
    what = "This comment is ignored" if line else "The call that was given is ignored"
    return _about_the_linter("PAL004", line or 1, f"{what}, because {cause}; write a call such as {EXAMPLE}")


def _written_calls(program: Program, calls: Iterable[tuple[int, str]], problems: list[Finding]) -> Iterator[Entry]:
    for line, text in calls:
        try:
            node = parse_call(text, program.globals)
        except (WrongCall, NotAnalysed) as error:
            problems.append(_wrong_call(line, error))
        else:
            yield written_call(program.source.chunks[-1], node, line)


def own_entries(program: Program, problems: list[Finding]) -> Iterator[Entry]:
    """Those that need no search for callers."""
    return itertools.chain(entries(program), _written_calls(program, program.directives.calls, problems))


def explorations(program: Program, problems: list[Finding], calls: Sequence[str] = ()) -> Iterator[Exploration]:
    """The paths of each entry point, or with `calls`, of just those. Each list is emptied before the next."""
    runaways, given = 0, _written_calls(program, [(0, call) for call in calls], problems)
    explorers = (Explorer(program, entry) for entry in (given if calls else own_entries(program, problems)))
    own = ((explorer, explorer.explore()) for explorer in explorers)
    for explorer, runs in own if calls else itertools.chain(own, sized_explorations(program)):
        yield explorer, runs
        runaways += isinstance(runs[-1].failure, OutOfSteps)
        runs.clear()
        explorer.budget.entry.memo.clear()
        if runaways >= MAX_RUNAWAYS:
            break
        collect_paths()


def traces(program: Program) -> Iterator[tuple[Explorer, PathResult]]:
    """Every path through the file."""
    return ((explorer, run) for explorer, runs in explorations(program, []) for run in runs)


@contextlib.contextmanager
def room_to_work() -> Iterator[None]:
    """Deep trees need a deep stack, and collecting garbage among their many nodes would take a third of the time."""
    with _ONE_AT_A_TIME, collector_paused():
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


def _failure(run: PathResult, entry: Entry, program: Program) -> Iterator[Finding]:
    line = entry.written_at or entry.chunk.first_line
    is_long_test = isinstance(run.failure, OutOfSteps) and is_test(entry.chunk) and not may_launch(entry.chunk)
    is_misfit = run.cause is not None and run.cause.frame is None
    if entry.written_at is not None and (is_misfit or isinstance(run.failure, WrongCall)):
        yield _wrong_call(entry.written_at, run.cause.reason if run.cause else run.failure)
    elif run.failure and (entry.chunk.source is not program.source or is_long_test):
        program.routes.left_out = f"a call in {getattr(entry.chunk.source.path, 'name', '')} could not be followed"
    elif isinstance(run.failure, OutOfSteps | RecursionError):
        cause = f"takes more than {MAX_STEPS:,} steps" if isinstance(run.failure, OutOfSteps) else "nests too deeply"
        yield _not_analysed(LimitExceeded(f"tracing this code {cause}", line))
    elif run.failure:
        yield _fault("Tracing", run.failure, line)


def unchecked(program: Program, explorers: list[Explorer]) -> list[Unchecked]:
    """The launches that no path reached, and the branches that the budgets did not."""
    taken = set().union(*(explorer.coverage.taken for explorer in explorers))
    left = (test for each in explorers if not each.entry.is_sized for test in each.not_explored)
    tests = [test for test in left if not {(test, True), (test, False)} <= taken]
    places = [(test, "the budget ended before one outcome of this test was traced") for test in tests]
    for chunk in program.call_graph.chunks if explorers else ():
        sites = (site for site in program.launch_sites(chunk) if site not in program.built)
        places += [(site, "no path reaches this launch with a launcher that is known") for site in sites]
    found = {Unchecked(span.line, reason) for node, reason in places if (span := program.source.span(node))}
    return sorted(found | {Unchecked(1, reason) for reason in [program.routes.left_out] if reason})


def _launches(runs: list[PathResult]) -> list[tuple[object, str | None]]:
    """Each with its backend."""
    traces = (trace for run in runs for trace in run.traces if not trace.is_called)
    return [(trace.launch.key, trace.backend) for trace in traces if trace.launch]


def _traced_candidates(
    program: Program, dispatcher: Dispatcher, report: Report, explored: Iterable[Exploration], is_whole: bool
) -> list[Candidate]:
    explorers = []
    candidates: list[Candidate] = []
    has_backend: dict[object, bool] = {}
    for explorer, runs in explored:
        explorers.append(explorer)
        report.findings += [finding for run in runs for finding in _failure(run, explorer.entry, program)]
        for key, backend in _launches(runs):
            has_backend[key] = has_backend.get(key, False) or backend is not None
        dispatcher.include(program.backends_met)
        found = feasible(runs, explorer, dispatcher, set(map(identity, candidates)))
        for candidate in found:
            candidate.caller = placing.caller(candidate, explorer.entry, program)
        candidates += found
        if explorer.entry.is_sized:
            candidates = without_effects(candidates, dispatcher.uses.paths[-len(runs) :])
    if not is_whole:
        return [each for each in candidates if each.on_all_paths is None]
    report.unchecked = unchecked(program, explorers)
    report.launches, report.launches_without_backend = len(has_backend), list(has_backend.values()).count(False)
    standing = [each for each in candidates if each.on_all_paths is None or not dispatcher.is_refuted(each)]
    return one_for_each_shape(standing)


def _name_candidates(program: Program, dispatcher: Dispatcher, report: Report) -> list[Candidate]:
    return (
        [each for each in dispatcher.candidates(releases.name_events(program)) if not each.is_poisoned]
        if program.imports_pallas
        else []
    )


def report_on(
    program: Program, settings: Settings, problems: list[Finding], explored: Iterable[Exploration], is_whole: bool
) -> Report:
    """`explored` may add to `problems` as it goes. `is_whole` is false for a first look."""
    source = program.source
    report = Report(problems, jax=program.jax if program.imports_pallas else None)
    dispatcher = Dispatcher(Context(source, settings, program.jax))
    candidates: list[Candidate] = []
    for what, collect in (
        ("Checking names", _name_candidates),
        ("Tracing", functools.partial(_traced_candidates, explored=explored, is_whole=is_whole)),
    ):
        try:
            candidates += collect(program, dispatcher, report)
        except Exception as error:
            report.findings.append(_fault(what, error, 1))
    candidates = releases.in_release(candidates, program.jax)
    if not settings.strict:
        candidates, report.notes = releases.apart_from_notes(candidates)
    findings = placing.findings(candidates, dispatcher, program)
    report.findings += repeats.folded(findings, candidates, source) if program.jax.assumed else findings
    for name, (fault, node) in dispatcher.faults.items():
        span = source.span(node)
        report.findings.append(_fault(f"The rule {name}", fault, span.line if span else 1))
    report.findings += [_not_analysed(chunk.failure) for chunk in source.all_chunks() if chunk.failure]
    report.findings = sorted(set(report.findings), key=lambda finding: (finding.span, finding.code, finding.message))
    return report


def _observed(explored: Iterable[Exploration], observer: Observer, problems: list[Finding]) -> Iterator[Exploration]:
    for explorer, runs in explored:
        yield explorer, runs
        try:
            observer(explorer, runs)
        except Exception as error:
            problems.append(_fault("Describing the kernels", error, 1))


def _check(source: Source, settings: Settings, observer: Observer | None, calls: Sequence[str]) -> Report:
    program, problems = open_program(source, settings)
    explored = explorations(program, problems, calls)
    if observer:
        explored = _observed(explored, observer, problems)
    report = report_on(program, settings, problems, explored, is_whole=True)
    neighbours.trim()
    return report


def _parse_and_check(
    text: str,
    path: Path | None,
    settings: Settings,
    tree: ast.Module | Source | None,
    observer: Observer | None,
    calls: Sequence[str],
) -> Report:
    try:
        source = tree if isinstance(tree, Source) else Source(text, path, tree)
    except NotAnalysed as failure:
        return Report([_not_analysed(failure)])
    try:
        return _check(source, settings, observer, calls)
    except Exception as error:
        return Report([_fault("Checking this file", error, 1)])


def run(
    text: str,
    path: Path | None,
    settings: Settings,
    tree: ast.Module | Source | None,
    observer: Observer | None = None,
    calls: Sequence[str] = (),
) -> Report:
    with snapshots.using(), room_to_work():
        report = on_a_large_stack(lambda: _parse_and_check(text, path, settings, tree, observer, calls))
        collect_trees()
    return report
