"""Keeping the open files checked: one round after each change, which a newer edit cancels."""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from pallas_lint.frontends.config.resolver import Resolver
from pallas_lint.frontends.server.checker import Checked, Checker
from pallas_lint.frontends.server.diagnostics import diagnostics
from pallas_lint.frontends.server.open_files import OpenFile, TextBuffer, open_files
from pallas_lint.frontends.server.view import FileView
from pallas_lint.interpreter.watching import Cancelled
from pallas_lint.syntax.collector import collector_paused

POLL_SECONDS = 2.0  # For a client that does not watch files.
POLL_SHARE = 0.02  # The most of the time that polling may take, in a large project.


class Session:
    """Every method but `_round` runs in the server's event loop."""

    def __init__(self, server: LanguageServer, new_resolver: Callable[[], Resolver]) -> None:
        self._server = server
        self._loop = asyncio.get_running_loop()
        self._encoding = types.PositionEncodingKind(server.workspace.position_encoding).value
        self._checker = Checker(new_resolver, server.workspace.root_path or os.getcwd())
        self._thread = ThreadPoolExecutor(1)
        self._stop = threading.Event()  # Of the work that was begun since the last edit.
        self._files: dict[str, OpenFile] = {}  # The one that was edited last comes first.
        self._checked: dict[str, Checked] = {}
        self._published: dict[str, types.PublishDiagnosticsParams] = {}  # The latest of each buffer.
        self._behind: set[str] = set()  # The files that no round has finished since the last change.
        self._changes = 0
        self._is_due, self._has_progress = asyncio.Event(), asyncio.Event()
        self._poll_in: float | None = None
        self._task = self._loop.create_task(self._work())

    def poll(self) -> None:
        self._poll_in = POLL_SECONDS

    def close(self) -> None:
        self._stop.set()
        self._task.cancel()

    def changed(self) -> None:
        """A buffer, or something on disk, may have changed."""
        files = sorted(open_files(self._server.workspace), key=lambda file: file == self._files.get(file.uri))
        if (now := {file.uri: file for file in files}) != self._files:
            self._stop.set()
            self._stop, self._files = threading.Event(), now
        self._checked = {uri: checked for uri, checked in self._checked.items() if uri in now}
        for uri in self._published.keys() - {buffer.uri for file in files for buffer in file.buffers}:
            del self._published[uri]
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._behind, self._changes = set(now), self._changes + 1
        self._is_due.set()
        self._has_progress.set()

    async def view(self, uri: str) -> FileView | None:
        """Of a buffer, once its file's result is up to date."""
        while (file := self._file_of(uri)) and file.uri in self._behind:
            self._has_progress.clear()
            await self._has_progress.wait()
        checked = self._checked.get(file.uri) if file else None
        return FileView(file, checked, self._encoding) if file and checked and checked.file.buffer(uri) else None

    def buffer(self, uri: str) -> TextBuffer | None:
        file = self._file_of(uri)
        return file.buffer(uri) if file else None

    def _file_of(self, uri: str) -> OpenFile | None:
        return next((file for file in self._files.values() if file.buffer(uri)), None)

    async def fix_all(self, view: FileView) -> str | None:
        """The module with all safe fixes. None if an edit came meanwhile."""
        stop = self._stop
        with contextlib.suppress(Cancelled):
            fixed = await self._loop.run_in_executor(self._thread, self._checker.fix_all, view.checked, stop)
            return None if stop.is_set() else fixed
        return None

    async def _work(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._is_due.wait(), self._poll_in)
            is_poll, began = not self._is_due.is_set(), time.monotonic()
            self._is_due.clear()
            before, files = dict(self._checked), list(self._files.values())
            await self._loop.run_in_executor(self._thread, self._round, files, self._stop, self._changes)
            if is_poll and before == self._checked:
                self._poll_in = max(POLL_SECONDS, (time.monotonic() - began) / POLL_SHARE)

    def _round(self, files: Sequence[OpenFile], stop: threading.Event, changes: int) -> None:
        tell = self._loop.call_soon_threadsafe
        resolver = None

        def publish(file: OpenFile, checked: Checked, earlier: Checked | None = None) -> None:
            tell(self._publish, file, checked, earlier)

        for file in files:
            checked = None
            try:
                with collector_paused():  # The last check's garbage must not hold up the first findings.
                    resolver = resolver or self._checker.begin_round(files)
                    if stop.is_set():
                        return
                    checked = self._checker.check(file, resolver, stop, partial(publish, file))
            except Cancelled:
                return
            except Exception:  # One file must not cost the others their findings, nor end the server.
                tell(self._log, f"Checking {file.uri} failed; please report it.\n{traceback.format_exc()}")
            tell(self._finish, file, checked, changes)

    def _publish(self, file: OpenFile, checked: Checked, earlier: Checked | None) -> None:
        """Nothing is said of a buffer while it does not parse, or has changed since.

        With a first look come the findings of an `earlier` text that still stand.
        """
        if self._files.get(file.uri) != file:
            return
        view, old_view = FileView(file, checked, self._encoding), earlier and FileView(file, earlier, self._encoding)
        for buffer in file.buffers:
            found = [each for _, each in diagnostics(old_view, buffer.uri)] if old_view else []
            places = [(each.code, each.range) for each in found]
            found += [each for _, each in diagnostics(view, buffer.uri) if (each.code, each.range) not in places]
            params = types.PublishDiagnosticsParams(buffer.uri, found, buffer.version)
            before = self._published.get(buffer.uri)
            if before is None or (params != before and view.is_current(buffer.uri)):
                self._published[buffer.uri] = params
                self._server.text_document_publish_diagnostics(params)

    def _finish(self, file: OpenFile, checked: Checked | None, changes: int) -> None:
        if checked and file.uri in self._files:
            before, self._checked[file.uri] = self._checked.get(file.uri), checked
            # After an edit the client asks for that buffer's hints by itself.
            if before and before is not checked and (file.is_notebook or before.document is checked.document):
                self._refresh_hints()
        if changes == self._changes:
            self._behind.discard(file.uri)
            self._has_progress.set()

    def _refresh_hints(self) -> None:
        workspace = self._server.client_capabilities.workspace
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self._server.workspace_inlay_hint_refresh(None)

    def _log(self, message: str) -> None:
        self._server.window_log_message(types.LogMessageParams(types.MessageType.Error, message))
