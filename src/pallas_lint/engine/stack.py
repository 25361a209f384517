"""Room on CPython's stack of frames.

That stack grows in chunks of 16 kB, each mapped when a call needs it and unmapped when the call returns. Tracing goes
in and out of deep calls all the time, and would spend a tenth of its time there. A chunk is the first power of two
that holds its first frame, so a frame of just over one megabyte leaves another for the calls below it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_SLOTS = 2**17


def on_a_large_stack(work: Callable[[], T]) -> T:
    return work()


on_a_large_stack.__code__ = on_a_large_stack.__code__.replace(co_stacksize=_SLOTS)
