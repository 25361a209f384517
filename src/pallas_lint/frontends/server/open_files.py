"""The files that the editor has open. A Python file has one buffer, and a notebook one for each cell of Python."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument, Workspace

from pallas_lint.findings import Span
from pallas_lint.fixes.files import SourceFile
from pallas_lint.frontends.documents import Document
from pallas_lint.frontends.notebooks.document import Notebook
from pallas_lint.frontends.notebooks.storage import code_cells
from pallas_lint.frontends.server.positions import BOM


class TextBuffer(NamedTuple):
    uri: str
    version: int | None
    text: str
    cell: int | None = None  # Among all cells of its notebook, from 1.


class OpenFile(NamedTuple):
    """One that was never saved has no `path`."""

    uri: str
    path: str | None
    buffers: tuple[TextBuffer, ...]
    is_notebook: bool = False

    def buffer(self, uri: str) -> TextBuffer | None:
        return next((buffer for buffer in self.buffers if buffer.uri == uri), None)


def open_files(workspace: Workspace) -> Iterator[OpenFile]:
    documents = {document.uri: document for document in workspace.text_documents.values()}
    for notebook in workspace.notebook_documents.values():
        cells = ((number, cell, documents.pop(cell.document, None)) for number, cell in enumerate(notebook.cells, 1))
        buffers = tuple(
            TextBuffer(document.uri, document.version, document.source, number)
            for number, cell, document in cells
            if document and cell.kind == types.NotebookCellKind.Code and document.language_id == "python"
        )
        yield OpenFile(notebook.uri, to_fs_path(notebook.uri), buffers, is_notebook=True)
    for document in filter(_is_python, documents.values()):
        yield OpenFile(
            document.uri, to_fs_path(document.uri), (TextBuffer(document.uri, document.version, document.source),)
        )


def _is_python(document: TextDocument) -> bool:
    return document.language_id == "python" or document.path.endswith(".py")


def document_of(file: OpenFile, root: str) -> Document:
    """A file without a path is taken to lie in the folder `root`."""
    path = Path(file.path or os.path.join(root, "untitled.ipynb" if file.is_notebook else "untitled.py"))
    if not file.is_notebook:
        return Document(path.name, SourceFile(path, "utf-8", b""), file.buffers[0].text.removeprefix(BOM))
    sources = {buffer.cell or 0: buffer.text for buffer in file.buffers}
    cells = [
        {"cell_type": "code", "source": sources[number]} if number in sources else {"cell_type": "markdown"}
        for number in range(1, max(sources, default=0) + 1)
    ]
    return Notebook(path.name, SourceFile(path, "utf-8", json.dumps({"cells": cells}).encode()))


def place_of(span: Span, file: OpenFile, document: Document) -> tuple[TextBuffer, Span]:
    """Where a span of the module is for the editor."""
    cell, line = document.locate(span.line)
    buffer = next(buffer for buffer in file.buffers if buffer.cell == cell)
    return buffer, Span(line, span.column, line + span.end_line - span.line, span.end_column)


def texts_for(module: str, file: OpenFile, document: Document) -> Mapping[TextBuffer, str]:
    """The text of each buffer once the module has been changed to this. Raises ValueError if there is none."""
    if not file.is_notebook:
        return {file.buffers[0]: module}
    cells = code_cells(document.content_for(module).encode())
    return {buffer: cells[buffer.cell or 0] for buffer in file.buffers}
