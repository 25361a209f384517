"""Running the files that use Pallas, in several processes when there is enough work to pay for them."""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections.abc import Iterator, Sequence

from pallas_lint.frontends.cli.results import Result
from pallas_lint.frontends.cli.task import Task
from pallas_lint.project.snapshots import Snapshot, using

CHARACTERS_PER_PROCESS = 100_000
OBJECTS_PER_COLLECTION = 100_000  # Syntax trees are many small objects, and the default would scan them too often.

_WORKERS_SNAPSHOT = Snapshot()  # Each worker process fills its own, and ends with the run.


def run_all(tasks: Sequence[Task], jobs: int | None) -> Iterator[Result]:
    """The results, in no fixed order."""
    yield from (task.run() for task in tasks if task.recalled)
    yield from _checked([task for task in tasks if not task.recalled], jobs)


def _checked(tasks: Sequence[Task], jobs: int | None) -> Iterator[Result]:
    work = sum(len(task.document.text) for task in tasks)
    processes = min(jobs or _cores(), len(tasks), work // CHARACTERS_PER_PROCESS)
    if processes < 2:
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        return map(Task.run, tasks)
    return _in_processes(tasks, processes)  # In order, since files that lie together share their imports and callers.


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_processes(tasks: Sequence[Task], processes: int) -> Iterator[Result]:
    """A process that dies takes its pool along. Halving what was lost finds the file, and spares the others."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    try:
        pool = ProcessPoolExecutor(processes, initializer=_set_up_worker)
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        yield from run_all(tasks, 1)
        return
    finished = set()
    try:
        futures = {pool.submit(_run_in_worker, task): index for index, task in enumerate(tasks)}
        for future in as_completed(futures):
            if not isinstance(future.exception(), BrokenExecutor):
                finished.add(futures[future])
                yield future.result()
    except BrokenExecutor:
        pass  # Raised by `submit`: all that is not finished is run again below.
    finally:
        pool.shutdown(cancel_futures=True)
    lost = [task for index, task in enumerate(tasks) if index not in finished]
    if len(tasks) == 1 and lost:
        yield lost[0].failure("the process that checked it died")
        return
    for half in filter(None, (lost[::2], lost[1::2])):
        yield from _in_processes(half, min(processes, len(half)))


def _run_in_worker(task: Task) -> Result:
    with using(_WORKERS_SNAPSHOT):
        return task.run()


def _set_up_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles it.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot tell its workers, and they would wait for more work forever."""
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
