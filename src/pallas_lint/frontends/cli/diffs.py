"""`--diff`: the fixes as a patch that `git apply` and `patch -p1` take."""

from __future__ import annotations

import difflib
import io
import os
import sys
from collections.abc import Iterator

from pallas_lint.frontends.cli.console import Painter
from pallas_lint.frontends.documents import Document
from pallas_lint.frontends.wording import printable

_STYLES = {"-": "removed", "+": "green", "@": "cyan"}


def print_diff(old: Document, new: Document) -> None:
    """A pipe gets the file's own bytes, a terminal gets text that is safe to show."""
    lines = _diff(old, new)
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(lines)
        return
    paint = Painter(sys.stdout)
    for line in lines:
        text = printable(line.decode(old.file.encoding, "replace").rstrip("\r\n\t").expandtabs(4))
        print(paint(_STYLES[text[0]], text) if text[:1] in _STYLES else text)


def _diff(old: Document, new: Document) -> Iterator[bytes]:
    name = os.fsencode(old.portable_name.lstrip("/"))
    if any(byte < 32 for byte in name):
        escaped = b"".join(b"\\%03o" % byte if byte < 32 or byte in b'"\\' else bytes([byte]) for byte in name)
        names = b'"a/%s"' % escaped, b'"b/%s"' % escaped
    else:
        end = b"\t" if b" " in name else b""
        names = b"a/" + name + end, b"b/" + name + end
    before, after = (io.BytesIO(document.file.data).readlines() for document in (old, new))
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names):
        yield from [line] if line.endswith(b"\n") else [line + b"\n", b"\\ No newline at end of file\n"]
