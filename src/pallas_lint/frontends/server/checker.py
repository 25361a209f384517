"""Checking the open files. All of this runs in one thread beside the server's, and gives that only plain data."""

from __future__ import annotations

import ast
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pallas_lint.engine import analyse
from pallas_lint.engine.first_look import Leads, first_look, leads_of, leads_to
from pallas_lint.engine.runner import room_to_work
from pallas_lint.findings import Finding, Report, Span
from pallas_lint.fixes import fix_text
from pallas_lint.frontends.config.resolver import Resolver
from pallas_lint.frontends.config.selection import Selection
from pallas_lint.frontends.documents import LINE_END, Document
from pallas_lint.frontends.inspection.notes import Note, Notes
from pallas_lint.frontends.noqa.comments import silences_file
from pallas_lint.frontends.notebooks.magics import as_python
from pallas_lint.frontends.reporting import at_home, reported, settings_finding
from pallas_lint.frontends.server.open_files import OpenFile, TextBuffer, document_of
from pallas_lint.frontends.server.positions import BOM, edited_lines
from pallas_lint.interpreter.watching import Cancelled, watching
from pallas_lint.project import snapshots
from pallas_lint.settings import Settings
from pallas_lint.syntax.limits import LimitExceeded
from pallas_lint.syntax.source import Source, parse_ast

MAX_EDITED_LINES = 50  # For a first look.


class Options(NamedTuple):
    settings: Settings
    selection: Selection
    problem: str | None  # Why the settings file was not applied.
    is_excluded: bool


@dataclass(eq=False)
class Checked:
    """In `file`, each buffer is the last version of it that parsed. `notes` and `leads` come after the findings."""

    file: OpenFile
    document: Document
    options: Options
    findings: list[Finding]
    asked: dict[snapshots.Question, object]
    notes: list[Note] = field(default_factory=list)
    leads: Leads = field(default_factory=dict)
    by_first_lead: list[Span] = field(default_factory=list)  # The findings that a first look at this text began with.
    fixed: str | None = None  # The module with all safe fixes, once that has been asked for.


class Parsed(NamedTuple):
    tried: TextBuffer
    good: TextBuffer | None  # The last version that parsed.


class Checker:
    def __init__(self, new_resolver: Callable[[], Resolver], root: str) -> None:
        self._new_resolver = new_resolver
        self._root = root
        self._parsed: dict[str, Parsed] = {}  # By the URI of a buffer.
        self._trees: dict[str, ast.Module] = {}  # Those that this round made.
        self._sources: dict[str, Source] = {}  # By the URI of a file, for their trees.
        self._checked: dict[str, Checked] = {}  # By the URI of a file.
        self._snapshot = snapshots.Snapshot()

    def begin_round(self, files: Sequence[OpenFile]) -> Resolver:
        """Take the buffers' new texts, and look at the disk afresh."""
        self._trees = {}
        self._parsed = {buffer.uri: self._parse(buffer) for file in files for buffer in file.buffers}
        self._checked = {file.uri: self._checked[file.uri] for file in files if file.uri in self._checked}
        self._sources = {file.uri: self._sources[file.uri] for file in files if file.uri in self._sources}
        modules = ((file.path, self._parsed[file.uri].good) for file in files if not file.is_notebook)
        self._snapshot = snapshots.Snapshot({path: buffer.text for path, buffer in modules if path and buffer})
        return self._new_resolver()

    def _parse(self, buffer: TextBuffer) -> Parsed:
        before = self._parsed.get(buffer.uri)
        good = before.good if before else None
        if good and good.text == buffer.text:
            return Parsed(buffer, buffer)
        if before and before.tried.text == buffer.text:
            return before
        try:
            if buffer.cell is None:
                self._trees[buffer.uri] = parse_ast(buffer.text.removeprefix(BOM))
            else:
                as_python("#", LINE_END.split(buffer.text))
        except SyntaxError:
            return Parsed(buffer, good)
        except LimitExceeded:
            pass  # The check reports it.
        return Parsed(buffer, buffer)

    def check(
        self, file: OpenFile, resolver: Resolver, stop: threading.Event, publish: Callable[..., object]
    ) -> Checked:
        """`publish` gets the result as soon as that has its findings, and any first look before. Raises Cancelled."""
        file = file._replace(buffers=tuple(map(self._last_good, file.buffers)))
        before = self._checked.get(file.uri)
        is_same = before is not None and _texts(before.file) == _texts(file)
        document = before.document if before and is_same else document_of(file, self._root)
        options = _options(str(document.file.path), resolver)
        with snapshots.using(self._snapshot), room_to_work(), watching(stop):
            if before and is_same and before.options == options and snapshots.still_hold(before.asked):
                publish(before)
                return before
            notes, source = Notes(options.settings.device), self._source(file, document)
            spans = []
            if source and before and not is_same and before.options == options:
                spans = _look_at_the_edit(before, Checked(file, document, options, [], {}), source, publish)
            with snapshots.recording() as asked:
                findings = _findings(document, document.text, options, source, notes)
            checked = Checked(file, document, options, findings, asked, by_first_lead=spans)
            publish(checked)
            if stop.is_set():
                raise Cancelled
            self._checked[file.uri] = checked
            checked.notes = notes.finish()
            checked.leads = leads_of(notes.trails)
        return checked

    def _source(self, file: OpenFile, document: Document) -> Source | None:
        """An edit costs parsing only the statements that it changed."""
        try:
            source = Source(document.text, document.file.path, self._trees.pop(file.uri, None))
        except LimitExceeded:
            return None
        if file.uri in self._sources:
            source.take_trees(self._sources[file.uri])
        self._sources[file.uri] = source
        return source

    def _last_good(self, buffer: TextBuffer) -> TextBuffer:
        good = self._parsed[buffer.uri].good
        return buffer._replace(text=good.text if good else "")

    def fix_all(self, checked: Checked, stop: threading.Event) -> str:
        """The module with the safe fixes applied, and those of what is then found. Raises Cancelled."""
        document = checked.document

        def check(text: str) -> list[Finding]:
            return checked.findings if text == document.text else _findings(document, text, checked.options)

        if checked.fixed is None:
            with snapshots.using(self._snapshot), watching(stop):
                checked.fixed = fix_text(document.text, check).text
        return checked.fixed


def _texts(file: OpenFile) -> list[TextBuffer]:
    return [buffer._replace(version=None) for buffer in file.buffers]


def _options(path: str, resolver: Resolver) -> Options:
    config = resolver.config_for(os.path.dirname(path))
    return Options(*resolver.options_for(path), config.problem, config.excludes(path))


def _touches(span: Span, lines: range) -> bool:
    return max(span.line, lines.start) < min(span.end_line + 1, lines.stop)


def _look_at_the_edit(before: Checked, now: Checked, source: Source, publish: Callable[..., object]) -> list[Span]:
    """Publish what a first look finds at the edited lines, with what the last whole check found at the others.

    Returns the places of what the first lead found.
    """
    text, (old, new) = now.document.text, edited_lines(before.document.text, now.document.text)
    leads = leads_to(old.start, before.leads) if max(len(old), len(new)) <= MAX_EDITED_LINES else []
    kept = replace(before, findings=[each for each in before.findings if not _touches(each.span, old)])
    # A finding goes once the lead that could show it again has been followed.
    edited = {each.span for each in before.findings if _touches(each.span, old)}
    is_first_enough = edited and edited.issubset(before.by_first_lead)
    for lead in leads:
        shown = _shown(first_look(source, now.options.settings, lead), now.document, text, now.options)
        found = [
            each for each in shown if _touches(each.span, new) or any(_touches(at.span, new) for at in each.related)
        ]
        if found or is_first_enough or lead is leads[-1]:
            publish(replace(now, findings=found), kept)
        if found:
            return [each.span for each in found if lead is leads[0]]
    return []


def _findings(
    document: Document, text: str, options: Options, source: Source | None = None, notes: Notes | None = None
) -> list[Finding]:
    report = Report() if options.is_excluded else analyse(text, document.file.path, options.settings, source, notes)
    return _shown(report, document, text, options)


def _shown(report: Report, document: Document, text: str, options: Options) -> list[Finding]:
    report = at_home(report, options.settings, noqa=True, is_checked=lambda path: False)
    if options.is_excluded or silences_file(text):
        return []
    if options.problem and report.jax:  # Settings that could not be read may have named another JAX: offer no fix.
        report.findings = [settings_finding(options.problem), *(replace(each, fix=None) for each in report.findings)]
    return document.fitted(reported(report, text, options.settings, options.selection, noqa=True).findings, text)
