"""Spreads independent jobs over threads. The compiled code releases the interpreter's lock."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from spanwatch import progress

_ROWS_WORTH_A_THREAD = 100_000
_this_thread = threading.local()


def thread_count() -> int:
    """Return the cores that this process may use, capped by ``OMP_NUM_THREADS``."""
    if getattr(_this_thread, "is_worker", False):
        return 1  # the outer map already fills the cores
    cores = os.process_cpu_count() or 1
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(cap)) if cap.isdecimal() and int(cap) > 0 else cores


def threads_for(rows: int) -> int:
    """Return the threads worth starting for one pass over each column of a table."""
    return thread_count() if rows > _ROWS_WORTH_A_THREAD else 1


def map_jobs[Job, Result](
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    task: str | None = None,
    threads: int | None = None,
) -> list[Result]:
    """Return ``work(job)`` for each job in order, announcing progress if `task` is named."""
    workers = 1 if len(jobs) < 2 else min(len(jobs), threads or thread_count())
    if task:
        progress.announce(task, 0, len(jobs))
    pool = ThreadPoolExecutor(workers, initializer=_mark_as_worker)
    results = []
    try:
        for result in pool.map(work, jobs) if workers > 1 else map(work, jobs):
            results.append(result)
            if task:
                progress.announce(task, len(results), len(jobs))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _mark_as_worker() -> None:
    _this_thread.is_worker = True
