"""What is known at each place of a file, for an editor. It is plain data, so the check's paths can be let go."""

from __future__ import annotations

import itertools
from dataclasses import replace
from typing import NamedTuple

from pallas_lint.findings import Span
from pallas_lint.frontends.inspection.callers import SizingCall, sizing_call
from pallas_lint.frontends.inspection.forms import Forms, mark_of
from pallas_lint.frontends.inspection.summaries import LaunchSummary, ValueSummary
from pallas_lint.frontends.inspection.values import Describer
from pallas_lint.interpreter.exploration.explorer import Explorer, PathResult
from pallas_lint.interpreter.watching import Sighting
from pallas_lint.ir.launches import Trace

MAX_WAITING_STEPS = 20_000


class ValueNote(NamedTuple):
    span: Span
    forms: tuple[ValueSummary, ...]  # The best known of those that callers and flags give. The first is the main one.
    varies: bool  # One run of the kernel gives it several types, as in a helper or an unrolled loop.
    is_declaration: bool  # A parameter or a target of an assignment, in a kernel.
    call: SizingCall | None  # That of the main form.


class LaunchNote(NamedTuple):
    span: Span
    launch: LaunchSummary


Note = ValueNote | LaunchNote


class _Seen(NamedTuple):
    """Where a place first had a form."""

    order: int
    trace: object  # Its mark.
    call: SizingCall | None


class Notes:
    """The observer of a check. Taking notes would hold up its findings, so that waits unless the paths grow large."""

    def __init__(self, device: str | None) -> None:
        self.trails: list[tuple[Explorer, PathResult]] = []  # The paths that have been noted, without their values.
        self._waiting: list[tuple[Explorer, PathResult]] = []
        self._forms = Forms(device)
        self._order = itertools.count()
        self._spans: dict[object, Span | None] = {}
        self._declarations: set[Span] = set()
        self._seen: dict[tuple[Span, ValueSummary], _Seen] = {}
        self._shown: dict[object, dict[tuple[Span, ValueSummary], _Seen]] = {}  # In each trace of a launch's note.

    def __call__(self, explorer: Explorer, runs: list[PathResult]) -> None:
        self._waiting += ((explorer, run) for run in runs)
        if sum(run.steps for _, run in self._waiting) > MAX_WAITING_STEPS:
            self._take()

    def finish(self) -> list[Note]:
        """Among equals, a value's main form is from the run that the launch's note shows, so that the two agree."""
        self._take()
        shown = sorted((pair for each in self._shown.values() for pair in each.items()), key=lambda pair: pair[1].order)
        firsts: dict[Span, dict[ValueSummary, _Seen]] = {}
        for (span, form), seen in [*shown, *self._seen.items()]:
            firsts.setdefault(span, {}).setdefault(form, seen)
        launches = [LaunchNote(span, form.summary) for form in self._forms.best() for span in form.spans]
        values = (_note(span, each, span in self._declarations) for span, each in firsts.items())
        return [*launches, *filter(None, values)]

    def _take(self) -> None:
        waiting, self._waiting = self._waiting, []
        for explorer, run in waiting:
            self._forms.add(explorer, run)
        self._shown = {form.trace: self._shown.get(form.trace, {}) for form in self._forms.best()}
        for explorer, run in waiting:
            self._note_values(explorer, run.sightings)
            self.trails.append((explorer, replace(run, ops=[], traces=[], sightings=[], cause=None, failure=None)))

    def _note_values(self, explorer: Explorer, sightings: list[Sighting]) -> None:
        source = explorer.program.source
        describers: dict[Trace, tuple[Describer, object]] = {}
        calls: dict[tuple[int, Trace], SizingCall | None] = {}
        for sighting in sightings:
            node, value, trace, frame, is_binding = sighting
            if node not in self._spans:
                self._spans[node] = source.span(node)
            if (span := self._spans[node]) is None:
                continue
            if is_binding and trace.is_kernel and not trace.is_index_map:
                self._declarations.add(span)
            if trace not in describers:
                describers[trace] = Describer(trace, source), mark_of(trace)
            describer, mark = describers[trace]
            key = span, describer.describe(value)
            if key not in (known := self._shown.get(mark, self._seen)):
                has_numbers = any(type(size) is int for size in key[1].shape or ())
                if has_numbers and (id(frame), trace) not in calls:
                    calls[id(frame), trace] = sizing_call(sighting, explorer)
                known[key] = _Seen(next(self._order), mark, calls[id(frame), trace] if has_numbers else None)
                self._seen.setdefault(key, known[key])


def _note(span: Span, firsts: dict[ValueSummary, _Seen], is_declaration: bool) -> ValueNote | None:
    traces = {form: seen.trace for form, seen in firsts.items()}
    least = min(form.unknowns for form in traces)
    best = [form for form in traces if form.unknowns == least]
    main = best[0]
    if main.dtype is None and main.shape is None and main.ref is None:
        return None
    varies = any(traces[form] is traces[main] and (form.dtype, form.shape) != (main.dtype, main.shape) for form in best)
    if main.written is None and main.shape and not varies:  # A run with unknown arguments has the sizes by name.
        shapes = (form.shape for form in traces if form.shape and len(form.shape) == len(main.shape))
        named = (shape for shape in shapes if "?" not in shape and _generalises(shape, main.shape))
        best[0] = replace(main, written=next((tuple(map(str, shape)) for shape in named), None))
    distinct: dict[object, ValueSummary] = {}
    for form in best:
        distinct.setdefault((form.dtype, form.shape, form.ref and (form.ref.name, form.ref.space)), form)
    return ValueNote(span, tuple(distinct.values()), varies, is_declaration, firsts[main].call)


def _generalises(named: tuple[int | str, ...], known: tuple[int | str, ...]) -> bool:
    pairs = zip(named, known, strict=True)
    return named != known and all(one == other or (type(one), type(other)) == (str, int) for one, other in pairs)
