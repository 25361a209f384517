"""The standard streams, which may be closed, full or without a reader."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Iterator

from pallas_lint.frontends.reading import InputError

STDIN = "-"


class OutputError(Exception):
    """The output cannot be written. The message is one line that names the cause."""


class ReaderLeft(Exception):
    """The reader of a pipe, such as `head`, has all that it wants. That needs no message."""


def prepare_streams() -> None:
    """Raises OutputError, so that no file is fixed by a run that could not say so."""
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        raise OutputError("cannot write the output: standard output is closed")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def standard_input() -> bytes:
    """Raises InputError."""
    if sys.stdin is None:
        raise InputError("cannot read standard input: it is closed")
    try:
        return sys.stdin.buffer.read()
    except OSError as error:
        raise InputError(f"cannot read standard input: {error.strerror or error}") from error


def read_stdin(shown_as: str | None) -> tuple[str, bytes]:
    return shown_as or "stdin", standard_input()


@contextlib.contextmanager
def printing() -> Iterator[None]:
    """What the block prints is written by its end. Raises OutputError or ReaderLeft."""
    try:
        try:
            yield
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except OSError as error:
        _discard_unwritten()
        if isinstance(error, BrokenPipeError):
            raise ReaderLeft from error
        raise OutputError(f"cannot write the output: {error.strerror or error}") from error


def _discard_unwritten() -> None:
    """Python would try once more at exit, print the exception and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
