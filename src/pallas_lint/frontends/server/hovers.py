"""Hovers: what is known of the innermost array, Ref or launch at a position."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lsprotocol import types

from pallas_lint.frontends.inspection.notes import LaunchNote, Note, ValueNote
from pallas_lint.frontends.inspection.summaries import LaunchSummary, ValueSummary
from pallas_lint.frontends.inspection.text import launch_rows, shape_text, short_type
from pallas_lint.frontends.server.view import FileView
from pallas_lint.frontends.wording import count, printable

MAX_FORMS = 4
MAX_CODE = 160  # Characters.

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|$]")


class Writer:
    """Users' text goes through `text` or `code`, and then stays text."""

    def __init__(self, kind: types.MarkupKind) -> None:
        self._is_markdown = kind == types.MarkupKind.Markdown

    def text(self, text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", printable(text)) if self._is_markdown else printable(text)

    def code(self, text: str) -> str:
        text = printable(text if len(text) <= MAX_CODE else f"{text[:MAX_CODE]}...")
        if not self._is_markdown:
            return text
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def hover(view: FileView, uri: str, position: types.Position, kind: types.MarkupKind) -> types.Hover | None:
    lines = view.lines(uri)
    point = lines.point(position)
    around = [(span, note) for span, note in view.notes(uri) if span[:2] <= point < span[2:]]
    if not around:
        return None
    innermost = max((span for span, _ in around), key=lambda span: (span[:2], -span.end_line, -span.end_column))
    pages = ["\n".join(_page(note, Writer(kind))) for span, note in around if span == innermost]
    text = view.checked.document.reworded("\n\n".join(pages[:MAX_FORMS]))
    return types.Hover(types.MarkupContent(kind, text), lines.range(innermost))


def _page(note: Note, write: Writer) -> Iterator[str]:
    return _launch(note.launch, write) if isinstance(note, LaunchNote) else _value(note, write)


def _launch(launch: LaunchSummary, write: Writer) -> Iterator[str]:
    kernel = write.code(launch.kernel) if launch.kernel else "an unknown kernel"
    yield from (f"{write.code(launch.launcher)} of {kernel}", "")
    for title, text in launch_rows(launch):
        yield f"- {title}: {write.code(text) if title == 'grid' else write.text(text)}"
    if launch.gaps:
        yield f"- not known: {write.text('; '.join(gap.what for gap in launch.gaps))}"


def _value(note: ValueNote, write: Writer) -> Iterator[str]:
    value, *others = note.forms
    yield from (_heading(value, write), "")
    yield from (f"- {title}: {text}" for title, text in _rows(value, write))
    if call := note.call:
        file = f"{write.text(call.file)}, " if call.file else ""
        yield f"- sizes from: {write.code(call.code)}, {file}line {call.line}"
    if others:
        more = f", and {count(len(others) - MAX_FORMS, 'more form')}" if len(others) > MAX_FORMS else ""
        yield f"- also: {', '.join(_heading(other, write) for other in others[:MAX_FORMS])}{more}"


def _heading(value: ValueSummary, write: Writer) -> str:
    text = write.code(short_type(value, MAX_CODE) or "?[...]")
    if (ref := value.ref) is None:
        return text
    return f"{text} {'view of ' * ref.is_view}Ref{f' {write.code(ref.name)}' if ref.name else ''}"


def _rows(value: ValueSummary, write: Writer) -> Iterator[tuple[str, str]]:
    if value.dtype:
        yield "dtype", write.code(value.dtype)
    if value.shape is not None:
        shapes = (shape_text(each, MAX_CODE) for each in (value.written or value.shape, value.shape))
        yield "shape", " = ".join(map(write.code, dict.fromkeys(shapes)))
    if ref := value.ref:
        yield "memory", write.text(ref.space.upper() if ref.space else "not known")
        whole = f", from an array of shape {write.code(shape_text(ref.array, MAX_CODE))}" if ref.array else ""
        yield "role", ref.role + whole
        if ref.spec:
            yield "spec", write.code(ref.spec) + (f", line {ref.spec_line}" if ref.spec_line else "")
