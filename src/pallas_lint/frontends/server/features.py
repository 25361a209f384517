"""The requests and notifications that the server takes."""

from __future__ import annotations

import functools
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from pallas_lint.frontends.config.resolver import Resolver
from pallas_lint.frontends.server import actions
from pallas_lint.frontends.server.hints import hints
from pallas_lint.frontends.server.hovers import hover
from pallas_lint.frontends.server.protocol import Protocol
from pallas_lint.frontends.server.session import Session
from pallas_lint.frontends.server.view import FileView

STACK_BYTES = 64 * 2**20  # Deep trees need more than some systems give a thread.
SWITCH_SECONDS = 0.001  # How long a check may keep a message from being read.

_CHANGES = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_SAVE,
    types.TEXT_DOCUMENT_DID_CLOSE,
    types.NOTEBOOK_DOCUMENT_DID_OPEN,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION,
    types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
)
# Sources, settings, and all that may name the project's JAX. A round costs little if nothing that matters changed.
_WATCHED = ("**/*.{py,ipynb,toml,lock,txt,in,cfg,ini,yml,yaml}", "**/{Pipfile,.python-version,jax-*.dist-info}")


class Server(LanguageServer):
    session: Session  # From `initialize` on.

    def __init__(self, version: str, new_resolver: Callable[[], Resolver]) -> None:
        # With cells of every language, so that they are numbered as the command numbers them.
        notebooks = types.NotebookDocumentSyncOptions([types.NotebookDocumentFilterWithNotebook("*")])
        super().__init__("pallas-lint", version, notebook_document_sync=notebooks, protocol_cls=Protocol)
        self.new_resolver = new_resolver
        self.was_shut_down = False

    def capability(self, dotted: str) -> Any:
        """None if the client does not state it."""
        return functools.reduce(
            lambda owner, name: owner and getattr(owner, name), dotted.split("."), self.client_capabilities
        )

    @property
    def versions_edits(self) -> bool:
        return bool(self.capability("workspace.workspace_edit.document_changes"))


def serve(version: str, new_resolver: Callable[[], Resolver]) -> int:
    """Until the client says `exit` or closes the input. Returns the exit status that the protocol asks for."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The thread that waits for input would outlast a KeyboardInterrupt.
    threading.stack_size(STACK_BYTES)
    sys.setswitchinterval(SWITCH_SECONDS)
    server = Server(version, new_resolver)
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL], resolve_provider=True)
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.INITIALIZED)(_watch_files)
    server.feature(types.SHUTDOWN)(_shut_down)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(_hints)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolve)
    for method in _CHANGES:
        server.feature(method)(_changed)
    server.start_io()
    return int(not server.was_shut_down)


def _initialize(ls: Server, params: types.InitializeParams) -> None:
    ls.session = Session(ls, ls.new_resolver)


def _watch_files(ls: Server, params: types.InitializedParams) -> None:
    if not ls.capability("workspace.did_change_watched_files.dynamic_registration"):
        ls.session.poll()
        return
    options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(glob) for glob in _WATCHED])
    registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
    ls.client_register_capability(types.RegistrationParams([registration]))


def _shut_down(ls: Server, params: None) -> None:
    ls.was_shut_down = True
    ls.session.close()


def _changed(ls: Server, params: object) -> None:
    ls.session.changed()


async def _unedited_view(ls: Server, uri: str) -> FileView | None:
    """None if the buffer changes while its check runs: the request's positions then mean nothing."""
    asked_about = ls.session.buffer(uri)
    view = await ls.session.view(uri)
    return view if view and view.file.buffer(uri) == asked_about else None


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    view = await _unedited_view(ls, uri := params.text_document.uri)
    formats = ls.capability("text_document.hover.content_format")
    kind = types.MarkupKind.Markdown if not formats or "markdown" in formats else types.MarkupKind.PlainText
    return hover(view, uri, params.position, kind) if view else None


async def _hints(ls: Server, params: types.InlayHintParams) -> list[types.InlayHint]:
    view = await ls.session.view(uri := params.text_document.uri)
    return hints(view, uri, params.range) if view else []


async def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    view = await _unedited_view(ls, uri := params.text_document.uri)
    if view is None or not view.is_current(uri):
        return []
    found: list[types.CodeAction] = []
    if actions.is_wanted(actions.QUICK_FIX, params.context):
        found += actions.quick_fixes(view, uri, params.range, ls.versions_edits)
    if actions.is_wanted(actions.FIX_ALL, params.context) and (action := actions.fix_all(view, uri, params.context)):
        later = ls.capability("text_document.code_action.resolve_support.properties")
        can_wait = "edit" in (later or ()) and not params.context.only
        if can_wait or (await _resolve(ls, action)).edit:
            found.append(action)
    return found


async def _resolve(ls: Server, action: types.CodeAction) -> types.CodeAction:
    """Gives "fix all" its edit, for the text as it is now."""
    if action.edit is None and isinstance(action.data, dict):
        view = await ls.session.view(action.data["uri"])
        if view and (fixed := await ls.session.fix_all(view)) is not None:
            action.edit = actions.workspace_edit(view, fixed, ls.versions_edits)
    return action
