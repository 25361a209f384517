"""The benchmark's editor: it types into one file of a `pallas-lint server`, and reads that process's CPU clock."""

from __future__ import annotations

import ast
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

STATEMENT = "_ = jnp.zeros((8, {})) + jnp.zeros((8, {}))"
CAPABILITIES = {"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}}}


class Edit(NamedTuple):
    """CPU seconds."""

    to_diagnostic: float  # Until the edit's own has come or gone.
    to_hints: float  # Until the whole file has been checked again.
    hover: float


class TimedEditor:
    def __init__(self, path: Path) -> None:
        command = [sys.executable, "-m", "pallas_lint", "server"]
        self._server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._document, self._version, text = {"uri": path.as_uri()}, 0, path.read_text("utf-8")
        self._published: list[tuple[float, set[int]]] = []  # When diagnostics came, and their lines.
        self._request("initialize", capabilities=CAPABILITIES)
        self._send("initialized")
        self._send(
            "textDocument/didOpen", textDocument={**self._document, "languageId": "python", "version": 0, "text": text}
        )
        # The edits go into the longest function that has hints, so its tree cannot be kept.
        hinted = {hint["position"]["line"] + 1 for hint in self._hints()}
        functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
        kernels = [each for each in functions if not hinted.isdisjoint(range(each.lineno, each.end_lineno))]
        body = max(kernels or functions, key=lambda each: each.end_lineno - each.lineno).body
        self._statement = [each for each in body if not getattr(each, "decorator_list", None)][-1]
        self._has_mistake = False

    def edit(self) -> Edit:
        """Add a mistake, or mend the last one. Wait for its diagnostic to come or go and for the hints, and hover."""
        self._version += 1
        self._has_mistake, line = not self._has_mistake, self._statement.lineno - 1
        where = {"start": {"line": line, "character": 0}, "end": {"line": line + (self._version > 1), "character": 0}}
        statement = STATEMENT.format(self._version + 1, self._version + 1 + self._has_mistake)
        change = {"range": where, "text": f"{' ' * self._statement.col_offset}{statement}\n"}
        began = self._clock()
        document = {**self._document, "version": self._version}
        self._send("textDocument/didChange", textDocument=document, contentChanges=[change])
        self._published.clear()
        hints = self._hints()
        hinted = self._clock()
        wrong = [number for number, (_, lines) in enumerate(self._published, 1) if (line in lines) != self._has_mistake]
        if not (right := self._published[max(wrong, default=0) :]):
            sys.exit(f"the diagnostics of {self._document['uri']} do not follow the edit")
        diagnosed = right[0][0]
        end = hints[len(hints) // 2]["position"]
        position = {**end, "character": end["character"] - 1}
        if not self._request("textDocument/hover", textDocument=self._document, position=position):
            sys.exit(f"no hover where {self._document['uri']} has a hint")
        return Edit(diagnosed - began, hinted - began, self._clock() - hinted)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._server.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 2**10

    def close(self) -> None:
        self._server.communicate()

    def _hints(self) -> Any:
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 10**6, "character": 0}}
        return self._request("textDocument/inlayHint", textDocument=self._document, range=whole)

    def _clock(self) -> float:
        return time.clock_gettime(~self._server.pid << 3 | 2)  # What clock_getcpuclockid gives on Linux.

    def _send(self, method: str, header: dict[str, str] | None = None, **params: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **(header or {})}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self) -> Any:
        length = int(self._server.stdout.readline().partition(b":")[2])
        while self._server.stdout.readline().strip():
            pass
        message = json.loads(self._server.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            lines = {each["range"]["start"]["line"] for each in message["params"]["diagnostics"]}
            self._published.append((self._clock(), lines))
        return message

    def _request(self, method: str, **params: object) -> Any:
        self._send(method, {"id": method}, **params)
        while (message := self._receive()).get("id") != method:
            pass
        return message["result"]
