"""Applying the client's edits to its buffers.

pygls would also end a line at a form feed or U+2028, which the protocol does not, and so misplace the edits below it.
"""

from __future__ import annotations

from collections.abc import Sequence

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol, lsp_method

from pallas_lint.frontends.server.positions import Lines


class Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self._apply(params.text_document, params.content_changes)
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def lsp_notebook_document__did_change(self, params: types.DidChangeNotebookDocumentParams) -> None:
        edited: Sequence[types.NotebookDocumentCellContentChanges] = ()
        if cells := params.change.cells:
            edited, cells.text_content = cells.text_content or (), None
        self.workspace.update_notebook_document(params)
        for cell in edited:
            self._apply(cell.document, cell.changes)
        self.fm.features[types.NOTEBOOK_DOCUMENT_DID_CHANGE](params)

    def _apply(
        self, document: types.VersionedTextDocumentIdentifier, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> None:
        text = self.workspace.get_text_document(document.uri).source
        encoding = types.PositionEncodingKind(self.workspace.position_encoding).value
        for change in changes:
            text = (
                Lines(text, encoding).replaced(change.range, change.text)
                if isinstance(change, types.TextDocumentContentChangePartial)
                else change.text
            )
        self.workspace.update_text_document(document, types.TextDocumentContentChangeWholeDocument(text))
