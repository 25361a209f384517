"""Where a check's CPU time goes, by sampling the stack. `benchmark.py profile` runs it.

python -m tools.speed.cpu_profile FILE...
"""

from __future__ import annotations

import signal
import sys
import time
from collections import Counter
from pathlib import Path
from types import FrameType

from pallas_lint import Settings
from pallas_lint.engine import analyse
from pallas_lint.project import snapshots

INTERVAL = 0.005

# A sample belongs to the first part that has one of its words in the file or the name of a function on the stack.
PARTS = {
    "importing": ("importlib",),
    "collecting garbage": ("_collect", "collector_paused", "room_to_work"),
    "parsing with libcst": ("parse_module",),
    "parsing with ast": ("parse_ast",),
    "positions": ("Tree.spans",),
    "finding callers and imports": ("project/ways", "project/index"),
    "the pass over names": ("_name_candidates",),
    "confirming candidates": ("_survivors",),
    "the analysis of synchronisation": ("analyses/sync",),
    "other analyses, and the rules": ("Dispatcher.candidates",),
}


def _part(frame: FrameType | None) -> str:
    names, tracing = [], "the rest"
    while frame:
        names += frame.f_code.co_filename, frame.f_code.co_qualname
        if frame.f_code.co_qualname == "Explorer.explore":
            explorer = frame.f_locals["self"]
            tracing = "tracing an entry point's " + ("later paths" if explorer.budget.steps else "first path")
            tracing = "tracing with callers' sizes" if explorer.entry.is_sized else tracing
        frame = frame.f_back
    stack = " ".join(names)
    return next((part for part, words in PARTS.items() if any(word in stack for word in words)), tracing)


def profile(files: list[Path]) -> Counter[str]:
    seconds: Counter[str] = Counter()
    last = time.process_time()

    def count(part: str) -> None:
        nonlocal last
        before, last = last, time.process_time()
        seconds[part] += last - before

    signal.signal(signal.SIGPROF, lambda _, frame: count(_part(frame)))
    with snapshots.using():
        for path in files:
            signal.setitimer(signal.ITIMER_PROF, INTERVAL, INTERVAL)
            analyse(path.read_text("utf-8"), path, Settings(jax_version="0.12.1"))
            signal.setitimer(signal.ITIMER_PROF, 0)
            count("the rest")
    return seconds


if __name__ == "__main__":
    parts = profile(list(map(Path, sys.argv[1:])))
    for name, spent in parts.most_common():
        print(f"  {name:<40}{spent:8.2f} s{spent / parts.total():6.0%}")
