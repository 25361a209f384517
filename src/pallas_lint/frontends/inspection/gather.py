"""Tracing a file, and keeping one summary of each launch in it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from pallas_lint.engine.runner import open_program, room_to_work, traces, unchecked
from pallas_lint.frontends.inspection.describe import describe
from pallas_lint.frontends.inspection.summaries import Inspection, LaunchSummary, Unlaunched
from pallas_lint.interpreter.exploration.explorer import Explorer
from pallas_lint.interpreter.program import Program
from pallas_lint.interpreter.tracer import OutOfSteps
from pallas_lint.ir.ops import Launched, Op
from pallas_lint.ir.printer import print_kernel
from pallas_lint.ir.values import function_of
from pallas_lint.project.jax_version import find_jax_version
from pallas_lint.settings import Settings, show_version
from pallas_lint.syntax.call_graph import names_of
from pallas_lint.syntax.limits import NotAnalysed
from pallas_lint.syntax.source import Source


class Form(NamedTuple):
    """What one path showed of a launch."""

    summary: LaunchSummary
    launched: Launched


def inspect(text: str, path: Path | None, settings: Settings, with_ir: bool = False) -> Inspection:
    jax = find_jax_version(path, settings, text)
    inspection = Inspection(show_version(jax.number), jax.origin, jax.assumed, settings.device)
    try:
        source = Source(text, path)
    except NotAnalysed as failure:
        inspection.problems.append(f"Not analysed, because {failure}")
        return inspection
    with room_to_work():
        program, ignored = open_program(source, settings)
        inspection.problems += [f"At line {finding.line}: {finding.message}" for finding in ignored]
        _trace(program, inspection, with_ir)
    failures = [chunk.failure for chunk in source.all_chunks() if chunk.failure]
    inspection.problems += [f"The code at line {each.line} was not analysed, because {each}" for each in failures]
    inspection.problems = list(dict.fromkeys(inspection.problems))
    return inspection


def _trace(program: Program, inspection: Inspection, with_ir: bool) -> None:
    explorers: dict[Explorer, None] = {}
    forms: dict[object, dict[object, list[Form]]] = {}  # By launch, then by kernel.
    for explorer, run in traces(program):
        chunk, explorers[explorer] = explorer.entry.chunk, None
        if run.failure:
            is_limit = isinstance(run.failure, OutOfSteps | RecursionError)
            cause = "it is too long or nests too deeply" if is_limit else f"of an internal error ({run.failure!r})"
            inspection.problems.append(f"Tracing the code at line {chunk.first_line} stopped, because {cause}")
        for op in run.ops:
            if type(op) is not Launched or (explorer.entry.is_repeat and op.body.launch is None):
                continue
            if span := program.source.span(op.node):
                kernel = function_of(op.owner.kernel.value)
                known = forms.setdefault(op.node, {}).setdefault(kernel and kernel.node, [])
                known.append(Form(describe(op, program.source, span.line, inspection.device), op))
        if not explorer.entry.is_repeat and any(map(_is_in_unlaunched_kernel, run.ops)):
            function = Unlaunched(chunk.first_line, next(iter(names_of(chunk)), "?"))
            inspection.unlaunched += [function] * (function not in inspection.unlaunched)
    for by_kernel in forms.values():
        if len(by_kernel) > 1:  # A wrapper is also traced on its own, with no kernel.
            by_kernel.pop(None, None)
        for summary, launched in map(_best_known, by_kernel.values()):
            if with_ir and not launched.owner.is_pipeline:
                summary.ir = print_kernel(launched.body, lambda node: getattr(program.source.span(node), "line", None))
            inspection.launches.append(summary)
    inspection.problems += [f"Line {line}: {reason}." for line, reason in unchecked(program, list(explorers))]
    inspection.launches.sort(key=lambda launch: launch.line)
    inspection.unlaunched.sort(key=lambda function: function.line)


def _is_in_unlaunched_kernel(op: Op) -> bool:
    return op.trace.is_kernel and op.trace.launch is None and not op.trace.is_index_map


def _best_known(forms: list[Form]) -> Form:
    """The form that is best understood, and among those the one that needs the most memory."""
    forms = [form for form in forms if form.launched.body.finished] or forms

    def merit(form: Form) -> tuple[int, ...]:
        launch = form.summary
        return launch.backend is not None, -len(launch.gaps), launch.memory.at_least if launch.memory else 0

    best = max(forms, key=merit)
    best.summary.variants = len({(launch.backend, launch.grid, launch.refs) for launch, _ in forms})
    return best
