"""An editor for the tests of the language server, on pytest-lsp's client."""

import asyncio
import contextlib
import io
import sys
from collections import defaultdict
from pathlib import Path

from lsprotocol import types
from pytest_lsp import LanguageClient, client_capabilities
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

SERVER = [sys.executable, "-m", "pallas_lint", "server"]
PATIENCE = 120  # Seconds after which a message counts as one that never comes.
WHOLE = types.Range(types.Position(0, 0), types.Position(100_000, 0))
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def capabilities(encoding="utf-16", watches=True):
    found = client_capabilities("neovim@v0.11.0")
    found.general.position_encodings = [encoding]
    found.workspace.did_change_watched_files.dynamic_registration = watches
    found.workspace.workspace_edit.document_changes = True
    found.notebook_document = types.NotebookDocumentClientCapabilities(types.NotebookDocumentSyncClientCapabilities())
    return found


@contextlib.asynccontextmanager
async def started(root, offered=None, command=SERVER):
    editor = Editor()
    await editor.client.start_io(*map(str, command))
    try:
        params = types.InitializeParams(offered or capabilities(), root_uri=Path(root).resolve().as_uri())
        editor.encoding = (
            await asyncio.wait_for(editor.client.initialize_session(params), PATIENCE)
        ).capabilities.position_encoding
        yield editor
    finally:
        await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE)
        await editor.client.stop()


class Editor:
    """Keeps the text of each buffer, and turns offsets into the client's positions by itself."""

    def __init__(self):
        self.client = LanguageClient()
        self.texts, self.versions, self.notebooks = {}, defaultdict(int), {}
        self.published = defaultdict(asyncio.Queue)
        self.registrations, self.refreshes = [], []
        handlers = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda params: self.published[params.uri].put_nowait(params),
            types.CLIENT_REGISTER_CAPABILITY: lambda params: self.registrations.extend(params.registrations),
            types.WORKSPACE_INLAY_HINT_REFRESH: lambda params: self.refreshes.append(params),
        }
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | handlers)

    @property
    def process(self):
        return self.client._server

    def position(self, uri, offset):
        codec, unit = CODECS[self.encoding]
        *above, last = self.texts[uri][:offset].replace("\r\n", "\n").split("\n")
        return types.Position(len(above), len(last.encode(codec)) // unit)

    def offset(self, uri, position):
        codec, unit = CODECS[self.encoding]
        lines = [*io.StringIO(self.texts[uri], newline="").readlines(), ""]
        start = lines[position.line].encode(codec)[: position.character * unit].decode(codec)
        return sum(map(len, lines[: position.line])) + len(start)

    def range_of(self, uri, words):
        start = self.texts[uri].index(words)
        return types.Range(self.position(uri, start), self.position(uri, start + len(words)))

    def text_in(self, uri, where):
        return self.texts[uri][self.offset(uri, where.start) : self.offset(uri, where.end)]

    def _item(self, uri, text):
        self.texts[uri] = text
        self.versions[uri] += 1
        return types.TextDocumentItem(uri, "python", self.versions[uri], text)

    def open(self, name, text):
        uri = name if ":" in name else Path(name).resolve().as_uri()
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(self._item(uri, text)))
        return uri

    def open_notebook(self, name, *sources):
        """A cell of Markdown comes first. Returns the URIs of the code cells."""
        uri = Path(name).resolve().as_uri()
        items = [self._item(f"cell:{uri}#{number}", text) for number, text in enumerate(sources)]
        cells = [types.NotebookCell(types.NotebookCellKind.Code, item.uri) for item in items]
        title = types.NotebookCell(types.NotebookCellKind.Markup, f"cell:{uri}#title")
        notebook = types.NotebookDocument(uri, "jupyter-notebook", 1, [title, *cells])
        self.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
        self.notebooks.update(dict.fromkeys((item.uri for item in items), uri))
        return [item.uri for item in items]

    def change_cells(self, cell, **changes):
        notebook = types.VersionedNotebookDocumentIdentifier(2, self.notebooks[cell])
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
        self.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(notebook, event))

    def replace(self, uri, old, new):
        changes = [types.TextDocumentContentChangePartial(self.range_of(uri, old), new)]
        self._item(uri, self.texts[uri].replace(old, new, 1))
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        if uri in self.notebooks:
            self.change_cells(uri, text_content=[types.NotebookDocumentCellContentChanges(document, changes)])
        else:
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def close(self, uri):
        del self.texts[uri]
        if uri in self.notebooks:
            notebook = types.NotebookDocumentIdentifier(self.notebooks[uri])
            params = types.DidCloseNotebookDocumentParams(notebook, [types.TextDocumentIdentifier(uri)])
            self.client.notebook_document_did_close(params)
        else:
            self.client.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))

    def saved_elsewhere(self, path):
        event = types.FileEvent(path.resolve().as_uri(), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def next_published(self, uri):
        return await asyncio.wait_for(self.published[uri].get(), PATIENCE)

    async def diagnostics(self, uri):
        """The next that are published for the buffer's present version."""
        while (params := await self.next_published(uri)).version != self.versions[uri]:
            pass
        return params.diagnostics

    async def codes(self, uri):
        return [diagnostic.code for diagnostic in await self.diagnostics(uri)]

    async def hover(self, uri, words):
        """At the start of the first place with these words."""
        params = types.HoverParams(types.TextDocumentIdentifier(uri), self.range_of(uri, words).start)
        found = await self.client.text_document_hover_async(params)
        return found and found.contents.value

    async def hinted(self, uri):
        """The text as the editor shows it, with each hint in braces."""
        params = types.InlayHintParams(types.TextDocumentIdentifier(uri), WHOLE)
        hints = await self.client.text_document_inlay_hint_async(params)
        return self._edited(uri, [(hint.position, hint.position, f"{{{hint.label}}}") for hint in hints])

    async def actions(self, uri, words=None, only=None):
        where = self.range_of(uri, words) if words else WHOLE
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), where, types.CodeActionContext([], only))
        return list(await self.client.text_document_code_action_async(params))

    async def outcome(self, action):
        """The texts that the action would give, by URI."""
        edit = action.edit or (await self.client.code_action_resolve_async(action)).edit
        changes = edit.changes or {each.text_document.uri: each.edits for each in edit.document_changes}
        assert all(
            each.text_document.version == self.versions[each.text_document.uri] for each in edit.document_changes or ()
        )
        return {
            uri: self._edited(uri, [(each.range.start, each.range.end, each.new_text) for each in edits])
            for uri, edits in changes.items()
        }

    def _edited(self, uri, edits):
        text = self.texts[uri]
        for start, end, new in sorted(edits, reverse=True):
            text = text[: self.offset(uri, start)] + new + text[self.offset(uri, end) :]
        return text
