"""What is known at each place of a file, for an editor. It is plain data, so the check's paths can be let go."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from pallas_lint.findings import Span
from pallas_lint.frontends.inspection.callers import SizingCall, sizing_call
from pallas_lint.frontends.inspection.gather import Form, Paths, best_forms
from pallas_lint.frontends.inspection.summaries import LaunchSummary, ValueSummary
from pallas_lint.frontends.inspection.values import Describer
from pallas_lint.interpreter.exploration.explorer import Explorer
from pallas_lint.interpreter.watching import Sighting
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.values import function_of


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


def notes_of(paths: Paths, device: str | None) -> list[Note]:
    forms = best_forms(paths, device)
    return [*_launch_notes(paths, forms), *_value_notes(paths, {form.launched.body for form in forms})]


def _launch_notes(paths: Paths, forms: list[Form]) -> list[LaunchNote]:
    """At the call that builds each launch, and at its kernel's name."""
    notes = []
    for summary, launched in forms:
        kernel = function_of(launched.owner.kernel.value)
        name = getattr(kernel.node, "name", None) if kernel else None
        for node in filter(None, (launched.node, name)):
            if span := paths.source.span(node):
                notes.append(LaunchNote(span, summary))
    return notes


def _value_notes(paths: Paths, shown: set[Trace]) -> list[ValueNote]:
    """Among equals, the main form is from the run that the launch's note shows, so that the two agree."""
    sightings = [(each, explorer) for explorer, run in paths for each in run.sightings]
    sightings.sort(key=lambda pair: pair[0].trace not in shown)
    spans = {node: paths.source.span(node) for node in {each.node for each, _ in sightings}}
    describers: dict[Trace, Describer] = {}
    seen: dict[Span, dict[ValueSummary, tuple[Sighting, Explorer]]] = {}
    declarations = set()
    for pair in sightings:
        node, value, trace, _, is_binding = pair[0]
        if span := spans[node]:
            if trace not in describers:
                describers[trace] = Describer(trace, paths.source)
            seen.setdefault(span, {}).setdefault(describers[trace].describe(value), pair)
            if is_binding and trace.is_kernel and not trace.is_index_map:
                declarations.add(span)
    return [note for span, forms in seen.items() if (note := _note(span, forms, span in declarations))]


def _note(span: Span, firsts: dict[ValueSummary, tuple[Sighting, Explorer]], is_declaration: bool) -> ValueNote | None:
    traces = {form: sighting.trace for form, (sighting, _) in firsts.items()}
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
    has_numbers = any(type(size) is int for size in main.shape or ())
    call = sizing_call(*firsts[main]) if has_numbers else None
    return ValueNote(span, tuple(distinct.values()), varies, is_declaration, call)


def _generalises(named: tuple[int | str, ...], known: tuple[int | str, ...]) -> bool:
    pairs = zip(named, known, strict=True)
    return named != known and all(one == other or (type(one), type(other)) == (str, int) for one, other in pairs)
