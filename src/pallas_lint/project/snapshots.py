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

_UNASKED = object()

PACKAGE = __name__.rpartition(".")[0]
QUERIES: dict[str, Callable[..., object]] = {}  # By the name of the module in this package, and of the function.

_forgetters: list[Callable[[], object]] = []


def forget_with_the_project(forget: Callable[[], object]) -> None:
    """For what outlasts a snapshot only to save time. See `Snapshot.turn_to`."""
    _forgetters.append(forget)


class Snapshot:
    """The disk as it was when each query was first asked, under the `unsaved` texts of an editor's files."""

    def __init__(self, unsaved: Mapping[str, str] | None = None) -> None:
        self.unsaved = {os.path.realpath(path): text for path, text in (unsaved or {}).items()}
        self.answers: dict[Question, Any] = {}
        self.premises: dict[Question, dict[Question, object]] = {}  # What each costly query asked in its turn.
        self._project: object = None

    def turn_to(self, project: object) -> None:
        """Between checks. What was read of one project is only a burden in the next."""
        if self._project not in (None, project):
            self.answers, self.premises = {}, {}
            for forget in _forgetters:
                forget()
        self._project = project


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
    """What is asked in it counts for the recording around it too."""
    asked: dict[Question, object] = {}
    token = _asked.set(asked)
    try:
        yield asked
    finally:
        _asked.reset(token)
        depends_on(asked)


def depends_on(asked: Mapping[Question, object]) -> None:
    """For code that reuses what it made of these answers."""
    if (outer := _asked.get()) is not None:
        outer.update(asked)


def still_hold(asked: Mapping[Question, object]) -> bool:
    """Whether a recording's queries give the same answers now."""
    answers = ((QUERIES[name](*arguments), answer) for (name, arguments), answer in asked.items())
    return all(now is before or now == before for now, before in answers)


class Memo:
    """Results that follow from queries, within one snapshot. Reusing one counts as asking those again."""

    def __init__(self) -> None:
        self._results: dict[object, tuple[Any, dict[Question, object]]] = {}

    def __call__(self, derive: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        if found := self._results.get((derive, arguments)):
            depends_on(found[1])
        else:
            with recording() as asked:
                found = self._results[derive, arguments] = derive(*arguments), asked
        result: T = found[0]
        return result


def costly_query(function: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """A query whose premises are kept, so that the cache need not ask it again while they hold."""
    return query(function, keeps_premises=True)


def query(function: Callable[[*Arguments], T], keeps_premises: bool = False) -> Callable[[*Arguments], T]:
    """Make a function of `project` a query. It may remember nothing about the disk by itself.

    Its arguments are paths, strings, numbers or None. Its answer is shared, so nobody may change it, and is compared
    by `repr`, so it holds no set. Its module must not import libcst, or a run that is all cached would pay for that.
    """
    name = f"{function.__module__.removeprefix(PACKAGE + '.')}.{function.__name__}"

    @functools.wraps(function)
    def ask(*arguments: *Arguments) -> T:
        snapshot, asked, question = _snapshot.get(), _asked.get(), (name, arguments)
        answers = snapshot.answers if snapshot else {}
        answer: T = answers.get(question, _UNASKED)
        if answer is _UNASKED:
            token = _asked.set(snapshot.premises.setdefault(question, {}) if snapshot and keeps_premises else None)
            try:
                answer = answers[question] = function(*arguments)
            finally:
                _asked.reset(token)
        if asked is not None:
            asked[question] = answer
        return answer

    QUERIES[name] = ask
    return ask
