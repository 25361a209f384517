"""Loading the checks into a process that a front end owns, as quickly as an editor needs it."""

from __future__ import annotations

import atexit
import contextlib
import dataclasses
import functools
import gc
from collections.abc import Iterator
from typing import Any

from pallas_lint.syntax.collector import collector_paused


@contextlib.contextmanager
def _plain_nodes() -> Iterator[None]:
    """Have libcst's node classes built with an `__init__` alone.

    `dataclass` compiles five methods for each of about 180 classes, which is a third of libcst's import time. libcst
    discards two of them. The other two forbid assignment to a node, which no working program tries, and make every
    node slower to build. If libcst is imported already, or builds its classes otherwise, nothing changes.
    """
    dataclass = dataclasses.dataclass
    thawed: list[Any] = []

    def build(cls: Any = None, /, **options: Any) -> Any:
        if cls is None:
            return functools.partial(build, **options)
        if options == {"frozen": True} and any(base.__name__ == "CSTNode" for base in cls.__mro__):
            thawed.append(dataclass(cls, repr=False, eq=False))
            return cls
        return dataclass(cls, **options)

    dataclasses.dataclass = build
    try:
        yield
    finally:
        dataclasses.dataclass = dataclass
        for cls in thawed:
            cls.__dataclass_params__.frozen = True  # Another plugin may derive a frozen class from it.


@functools.cache
def load_checks() -> None:
    """Import libcst, the model and the rules. All that this makes lives on, so the collector need never look at it."""
    with collector_paused():
        with _plain_nodes():
            import libcst  # noqa: F401
        from pallas_lint.checks import registry, runner  # noqa: F401

        for area in registry.COMMON_AREAS:
            registry.rules_in(area)
        gc.freeze()
    atexit.register(gc.freeze)  # Python would search the last file's remains before it ends.
