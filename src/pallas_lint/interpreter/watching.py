"""What an editor needs of a check besides its findings: to stop it, and the value of each name and expression."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple

import libcst as cst

from pallas_lint.interpreter.context import TracerState
from pallas_lint.ir.launches import Trace
from pallas_lint.ir.ops import Frame
from pallas_lint.ir.traced import Array, Ref
from pallas_lint.ir.values import Value


class Cancelled(BaseException):
    """Nobody wants the result any more. It is no Exception, so nothing on the way takes it for a fault."""


class Sighting(NamedTuple):
    """An expression gave this value, or with `is_binding`, a parameter or an assignment bound a name to it."""

    node: cst.CSTNode
    value: Array | Ref
    trace: Trace
    frame: Frame | None
    is_binding: bool


class Watch:
    """What one path has seen."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self.sightings: list[Sighting] = []

    def note(self, node: cst.CSTNode, value: Value, state: TracerState, is_binding: bool = False) -> None:
        if self._stop.is_set():
            raise Cancelled
        if type(value) is Array or type(value) is Ref:
            self.sightings.append(Sighting(node, value, state.trace, state.frame, is_binding))


_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


@contextlib.contextmanager
def watching(stop: threading.Event) -> Iterator[None]:
    """The paths of a check in this block keep their sightings, and raise Cancelled once `stop` is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def new_watch() -> Watch | None:
    stop = _stop.get()
    return None if stop is None else Watch(stop)
