"""One summary of each launch, out of all the paths that ran it. It keeps none of them alive."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from pallas_lint.findings import Span
from pallas_lint.frontends.inspection.describe import describe
from pallas_lint.frontends.inspection.summaries import LaunchSummary
from pallas_lint.interpreter.exploration.explorer import Explorer, PathResult
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Launched, remembered
from pallas_lint.ir.printer import print_kernel
from pallas_lint.ir.values import function_of
from pallas_lint.syntax.source import Source


@remembered
def mark_of(trace: Trace) -> object:
    """It tells a trace from others after they are gone."""
    return object()


class Form(NamedTuple):
    """What one path showed of a launch."""

    summary: LaunchSummary
    spans: list[Span]  # The call that builds the launch, and its kernel's name.
    trace: object  # The mark of its kernel's.
    is_finished: bool

    @property
    def merit(self) -> tuple[int, ...]:
        """Among those that are understood equally well, the one that needs the most memory is best."""
        launch = self.summary
        memory = launch.memory.at_least if launch.memory else 0
        return self.is_finished, launch.backend is not None, -len(launch.gaps), memory


class Forms:
    def __init__(self, device: str | None, with_ir: bool = False) -> None:
        self._device, self._with_ir = device, with_ir
        self._best: dict[object, dict[object, Form]] = {}  # By launch, then by kernel.
        self._variants: dict[tuple[object, object, bool], set[object]] = {}  # The same, and by whether it finished.

    def add(self, explorer: Explorer, run: PathResult) -> None:
        source = explorer.program.source
        for op in run.ops:
            if type(op) is not Launched or (explorer.entry.is_repeat and op.body.launch is None):
                continue
            if span := source.span(op.node):
                self._add(op, span, source)

    def _add(self, op: Launched, span: Span, source: Source) -> None:
        function = function_of(op.owner.kernel.value)
        kernel, summary = function and function.node, describe(op, source, span.line, self._device)
        name = getattr(kernel, "name", None)
        form = Form(summary, [span, *filter(None, [name and source.span(name)])], mark_of(op.body), op.body.finished)
        variants = self._variants.setdefault((op.node, kernel, form.is_finished), set())
        variants.add((summary.backend, summary.grid, summary.refs))
        by_kernel = self._best.setdefault(op.node, {})
        if kernel not in by_kernel or form.merit > by_kernel[kernel].merit:
            by_kernel[kernel] = form
            if self._with_ir and not op.owner.is_pipeline:
                summary.ir = print_kernel(op.body, lambda node: getattr(source.span(node), "line", None))

    def best(self) -> list[Form]:
        """So far: one for each launch in the file and each kernel that it launches, in order of position."""
        found = []
        for launch, by_kernel in self._best.items():
            for kernel, form in by_kernel.items():
                if kernel is not None or len(by_kernel) == 1:  # A wrapper is also traced on its own, with no kernel.
                    variants = len(self._variants[launch, kernel, form.is_finished])
                    found.append(form._replace(summary=replace(form.summary, variants=variants)))
        return sorted(found, key=lambda form: form.summary.line)
