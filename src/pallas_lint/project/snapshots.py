"""One view of the disk for a run, and the record of what a result depended on.

A *query* is a function whose answer follows from its arguments and the disk. A snapshot answers each query once. A
recording holds the outermost queries that a check asked, with their answers, and the check's result holds for as long
as they give the same answers. So a query that reads much and says little, such as which files import a module, keeps
unrelated changes from costing the result.
"""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

Question = tuple[str, tuple[object, ...]]  # The name of a query, and its arguments.

PACKAGE = __name__.rpartition(".")[0]
QUERIES: dict[str, Callable[..., object]] = {}  # By the name of the module in this package, and of the function.


class Snapshot:
    """The disk as it was when each query was first asked, under the `unsaved` texts of an editor's files."""

    def __init__(self, unsaved: Mapping[str, str] | None = None) -> None:
        self.unsaved = {os.path.realpath(path): text for path, text in (unsaved or {}).items()}
        self.answers: dict[Question, Any] = {}


_snapshot: ContextVar[Snapshot | None] = ContextVar("snapshot", default=None)
_asked: ContextVar[dict[Question, object] | None] = ContextVar("asked", default=None)


def current() -> Snapshot:
    return _snapshot.get() or Snapshot()


def unsaved() -> Mapping[str, str]:
    """The texts that stand in for files, by real path."""
    snapshot = _snapshot.get()
    return snapshot.unsaved if snapshot else {}


@contextlib.contextmanager
def using(snapshot: Snapshot | None = None) -> Iterator[None]:
    """Without an argument, the snapshot that is in use already, or else a new one."""
    token = _snapshot.set(snapshot or _snapshot.get() or Snapshot())
    try:
        yield
    finally:
        _snapshot.reset(token)


@contextlib.contextmanager
def recording() -> Iterator[dict[Question, object]]:
    asked: dict[Question, object] = {}
    token = _asked.set(asked)
    try:
        yield asked
    finally:
        _asked.reset(token)


def still_hold(asked: Mapping[Question, object]) -> bool:
    """Whether a recording's queries give the same answers now."""
    return all(QUERIES[name](*arguments) == answer for (name, arguments), answer in asked.items())


def query(function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """Make a function of `project` a query. It may remember nothing about the disk by itself.

    Its arguments are paths, strings, numbers or None. Its answer is shared, so nobody may change it, and is compared
    by `repr`, so it holds no set. Its module must not import libcst, or a run that is all cached would pay for that.
    """
    name = f"{function.__module__.removeprefix(PACKAGE + '.')}.{function.__name__}"

    @functools.wraps(function)
    def ask(*arguments: *Arguments) -> T:
        snapshot, asked, question = _snapshot.get(), _asked.get(), (name, arguments)
        answers = snapshot.answers if snapshot else {}
        if question not in answers:
            token = _asked.set(None)
            try:
                answers[question] = function(*arguments)
            finally:
                _asked.reset(token)
        answer: T = answers[question]
        if asked is not None:
            asked[question] = answer
        return answer

    QUERIES[name] = ask
    return ask
