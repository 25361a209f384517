"""A file's result beside the texts that the editor has now, which are newer if they do not parse."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from pallas_lint.findings import Span
from pallas_lint.frontends.inspection.notes import Note
from pallas_lint.frontends.server.checker import Checked
from pallas_lint.frontends.server.open_files import OpenFile, place_of
from pallas_lint.frontends.server.positions import Lines, Moves


class FileView:
    def __init__(self, file: OpenFile, checked: Checked, encoding: str) -> None:
        self.file = file
        self.checked = checked
        self.encoding = encoding
        self._now = {buffer.uri: buffer.text for buffer in file.buffers}
        self._lines: dict[str, Lines] = {}
        self._moves = {
            old.uri: Moves(old.text, text)
            for old in checked.file.buffers
            if (text := self._now.get(old.uri, "")) != old.text
        }

    def is_current(self, uri: str) -> bool:
        """Whether the result is for the buffer's text as it is."""
        return uri not in self._moves

    def lines(self, uri: str) -> Lines:
        if uri not in self._lines:
            self._lines[uri] = Lines(self._now.get(uri, ""), self.encoding)
        return self._lines[uri]

    def place(self, span: Span) -> tuple[str, Span] | None:
        """The buffer that has a span of the checked module, and where. None if an edit has reached it."""
        buffer, there = place_of(span, self.checked.file, self.checked.document)
        moved = self._moves[buffer.uri].span(there) if buffer.uri in self._moves else there
        return (buffer.uri, moved) if moved else None

    def location(self, span: Span) -> types.Location | None:
        place = self.place(span)
        return types.Location(place[0], self.lines(place[0]).range(place[1])) if place else None

    def notes(self, uri: str) -> Iterator[tuple[Span, Note]]:
        """Those of a buffer, each with its place in it."""
        for note in self.checked.notes:
            if (place := self.place(note.span)) and place[0] == uri:
                yield place[1], note
