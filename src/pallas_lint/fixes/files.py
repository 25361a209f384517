"""Reading a file as Python does, and replacing it without losing anything."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
import shutil
import stat
import tempfile
import tokenize
from dataclasses import dataclass
from pathlib import Path

_LINE = re.compile(rb"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_PIECE = 2**20


class FileError(Exception):
    """A file cannot be read or replaced. The message names the cause, but not the file."""


@dataclass(frozen=True)
class SourceFile:
    """A file as it was read."""

    path: Path
    encoding: str
    data: bytes

    @property
    def text(self) -> str:
        """With the file's own line ends and no byte order mark. It is not kept: a notebook's may be huge."""
        return self.data.decode(self.encoding, "surrogatepass")


def encoding_of(data: bytes) -> str:
    """That of Python source, by its byte order mark or coding line. Raises FileError if the data is not in it."""
    try:
        lines = (line[0] for line in _LINE.finditer(data, 0, _PIECE) if line.end() < _PIECE)
        encoding = tokenize.detect_encoding(lines.__next__)[0]
        b"?".decode(encoding, "ignore")  # Refuses a codec that gives no text.
        for _ in codecs.iterdecode((data[at : at + _PIECE] for at in range(0, len(data), _PIECE)), encoding):
            pass
        return encoding
    except SyntaxError as error:
        raise FileError(f"cannot decode: {error.msg}") from error
    except (UnicodeError, LookupError) as error:
        raise FileError(f"cannot decode: {error}") from error


def read_source(path: Path) -> SourceFile:
    """Raises FileError."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FileError(f"cannot read: {error.strerror or error}") from error
    return SourceFile(path, encoding_of(data), data)


def encode_source(file: SourceFile, text: str) -> bytes:
    """A new text for the file, in its own encoding. Raises FileError."""
    try:
        data = text.encode(file.encoding)
    except UnicodeError as error:
        raise FileError(f"not fixed: the new text cannot be written as {file.encoding}") from error
    if file.text.encode(file.encoding, "replace") != file.data:
        raise FileError(f"not fixed: writing it as {file.encoding} would change bytes that no fix touches")
    return data


def write_source(file: SourceFile, text: str) -> None:
    """Give the file a new text. Raises FileError, and then the file is as it was."""
    if text != file.text:
        replace_file(file.path, file.data, encode_source(file, text))


def replace_file(path: Path, old: bytes, new: bytes) -> None:
    """Atomically replace the file, or the target of a link, if it still holds `old`. Raises FileError."""
    target = Path(os.path.realpath(path))
    temporary = None
    try:
        status = target.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FileError("not fixed: it is not a regular file")
        if not status.st_mode & 0o222 or not os.access(target, os.W_OK):
            raise FileError("not fixed: it is read-only")
        handle, temporary = tempfile.mkstemp(prefix=".pallas-lint-", suffix=".tmp", dir=target.parent)
        with os.fdopen(handle, "wb") as stream:
            stream.write(new)
            stream.flush()
            os.fsync(stream.fileno())
        if hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):  # Only root may give a file away.
                os.chown(temporary, -1, status.st_gid)
                os.chown(temporary, status.st_uid, -1)
        shutil.copystat(target, temporary)
        os.utime(temporary)
        if target.read_bytes() != old:
            raise FileError("not fixed: it changed on disk while it was being checked")
        os.replace(temporary, target)
        temporary = None
    except OSError as error:
        raise FileError(f"not fixed: {error.strerror or error}") from error
    finally:
        if temporary is not None:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
