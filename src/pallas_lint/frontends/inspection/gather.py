"""Keeping the paths of a check, and making one summary of each launch out of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pallas_lint.engine import analyse
from pallas_lint.engine.runner import room_to_work
from pallas_lint.frontends.inspection.describe import describe
from pallas_lint.frontends.inspection.summaries import Inspection, LaunchSummary, Unlaunched
from pallas_lint.interpreter.exploration.explorer import Explorer, PathResult
from pallas_lint.ir.ops import Launched, Op
from pallas_lint.ir.printer import print_kernel
from pallas_lint.ir.values import function_of
from pallas_lint.project.jax_version import find_jax_version
from pallas_lint.settings import Settings, show_version
from pallas_lint.syntax.call_graph import names_of
from pallas_lint.syntax.source import Source


class Paths:
    """Every path of a check, once it has been that check's observer."""

    def __init__(self) -> None:
        self._runs: list[tuple[Explorer, PathResult]] = []

    def __iter__(self) -> Iterator[tuple[Explorer, PathResult]]:
        return iter(self._runs)

    def __call__(self, explorer: Explorer, runs: list[PathResult]) -> None:
        self._runs.extend((explorer, run) for run in runs)

    @property
    def source(self) -> Source:
        """That of the checked file. Only for a check that had a path."""
        return self._runs[0][0].program.source


class Form(NamedTuple):
    """What one path showed of a launch."""

    summary: LaunchSummary
    launched: Launched


def inspect(
    text: str, path: Path | None, settings: Settings, with_ir: bool = False, calls: Sequence[str] = ()
) -> Inspection:
    """Raises SyntaxError if the text mentions Pallas and this Python cannot parse it."""
    paths = Paths()
    report = analyse(text, path, settings, observer=paths, calls=calls)
    jax = report.jax or find_jax_version(path, settings, text)
    inspection = Inspection(show_version(jax.number), jax.origin, jax.assumed, settings.device)
    with room_to_work():
        for summary, launched in best_forms(paths, settings.device):
            if with_ir and not launched.owner.is_pipeline:
                summary.ir = print_kernel(launched.body, lambda node: getattr(paths.source.span(node), "line", None))
            inspection.launches.append(summary)
    inspection.unlaunched = _unlaunched(paths)
    inspection.problems += [f"At line {each.line}: {each.message}" for each in report.findings if each.code[3] == "0"]
    inspection.problems += [f"Line {line}: {reason}." for line, reason in report.unchecked]
    return inspection


def best_forms(paths: Paths, device: str | None) -> list[Form]:
    """One for each launch in the file and each kernel that it launches, in order of position."""
    forms: dict[object, dict[object, list[Form]]] = {}  # By launch, then by kernel.
    for explorer, run in paths:
        for op in run.ops:
            if type(op) is not Launched or (explorer.entry.is_repeat and op.body.launch is None):
                continue
            if span := paths.source.span(op.node):
                kernel = function_of(op.owner.kernel.value)
                known = forms.setdefault(op.node, {}).setdefault(kernel and kernel.node, [])
                known.append(Form(describe(op, paths.source, span.line, device), op))
    for by_kernel in forms.values():
        if len(by_kernel) > 1:  # A wrapper is also traced on its own, with no kernel.
            by_kernel.pop(None, None)
    best = (_best_known(known) for by_kernel in forms.values() for known in by_kernel.values())
    return sorted(best, key=lambda form: form.summary.line)


def _unlaunched(paths: Paths) -> list[Unlaunched]:
    chunks = {
        explorer.entry.chunk
        for explorer, run in paths
        if not explorer.entry.is_repeat and any(map(_is_in_unlaunched_kernel, run.ops))
    }
    found = (Unlaunched(chunk.first_line, next(iter(names_of(chunk)), "?")) for chunk in chunks)
    return sorted(found, key=lambda function: function.line)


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
