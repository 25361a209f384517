"""Inlay hints: the type after each parameter and each assigned name in a kernel."""

from __future__ import annotations

from lsprotocol import types

from pallas_lint.frontends.inspection.notes import ValueNote
from pallas_lint.frontends.inspection.text import short_type
from pallas_lint.frontends.server.view import FileView
from pallas_lint.frontends.wording import printable

MAX_SHAPE = 32  # Characters. Past this, the longest sizes are left out.


def hints(view: FileView, uri: str, where: types.Range) -> list[types.InlayHint]:
    found = []
    for span, note in view.notes(uri):
        if type(note) is ValueNote and note.is_declaration:
            position = view.lines(uri).position(span.end_line, span.end_column)
            text = short_type(note.forms[0], MAX_SHAPE) or ""
            if where.start <= position <= where.end and text.strip("?[], ."):  # A rank alone is not worth the room.
                label = f": {printable(text)}{' | ...' * note.varies}"
                found.append(types.InlayHint(position, label, types.InlayHintKind.Type))
    return sorted(found, key=lambda hint: hint.position)
