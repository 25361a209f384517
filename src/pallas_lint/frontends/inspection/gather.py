"""Checking a file for what `inspect` shows."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pallas_lint.engine import analyse
from pallas_lint.frontends.inspection.forms import Forms
from pallas_lint.frontends.inspection.summaries import Inspection, Unlaunched
from pallas_lint.interpreter.exploration.explorer import Explorer, PathResult
from pallas_lint.ir.ops import Op
from pallas_lint.project.jax_version import find_jax_version
from pallas_lint.settings import Settings, show_version
from pallas_lint.syntax.call_graph import names_of


def inspect(
    text: str, path: Path | None, settings: Settings, with_ir: bool = False, calls: Sequence[str] = ()
) -> Inspection:
    """Raises SyntaxError if the text mentions Pallas and this Python cannot parse it."""
    forms, unlaunched = Forms(settings.device, with_ir), set()

    def observe(explorer: Explorer, runs: list[PathResult]) -> None:
        chunk = explorer.entry.chunk
        for run in runs:
            forms.add(explorer, run)
            if not explorer.entry.is_repeat and any(map(_is_in_unlaunched_kernel, run.ops)):
                unlaunched.add(Unlaunched(chunk.first_line, next(iter(names_of(chunk)), "?")))

    report = analyse(text, path, settings, observer=observe, calls=calls)
    jax = report.jax or find_jax_version(path, settings, text)
    inspection = Inspection(show_version(jax.number), jax.origin, jax.assumed, settings.device)
    inspection.launches = [form.summary for form in forms.best()]
    inspection.unlaunched = sorted(unlaunched, key=lambda function: function.line)
    inspection.problems += [f"At line {each.line}: {each.message}" for each in report.findings if each.code[3] == "0"]
    inspection.problems += [f"Line {line}: {reason}." for line, reason in report.unchecked]
    return inspection


def _is_in_unlaunched_kernel(op: Op) -> bool:
    return op.trace.is_kernel and op.trace.launch is None and not op.trace.is_index_map
