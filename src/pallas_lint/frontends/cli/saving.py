"""Saving a fixed file. Only the main process does so: no file changes once the command has ended."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator
from dataclasses import replace

from pallas_lint.fixes.files import FileError, write_source
from pallas_lint.frontends.cli.results import Result

_ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def saved(result: Result) -> Result:
    """The result, once its fixes are on disk. If they cannot be, the result without them, and the cause."""
    if (original := result.original) is None:
        return result
    try:
        with _uninterrupted():
            write_source(original.document.file, result.document.file.text)
    except FileError as error:
        return replace(original, errors=[f"{original.document.name}: {error}", *original.errors])
    return result


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """A signal to end takes effect after the block, so that no temporary file is left."""
    received: list[int] = []
    numbers = _ENDING if threading.current_thread() is threading.main_thread() else []
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)
