"""Spreads independent jobs over threads, or over a cluster if one is in use.

Threads are enough on one machine, since the compiled code releases the interpreter's lock.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Protocol

from spanwatch import progress

_ROWS_WORTH_A_THREAD = 100_000
_JOBS_AHEAD_A_THREAD = 4
_this_thread = threading.local()


class Cluster(Protocol):
    """Other machines, which share neither memory nor files with this one."""

    def thread_count(self) -> int:
        """Return how many jobs they can run at once."""

    def stream[Job, Result](
        self, work: Callable[[Job], Result], jobs: Iterable[Job], ahead_a_thread: int
    ) -> Generator[Result]:
        """Yield ``work(job)`` for each job in order."""


_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def sending_to(cluster: Cluster) -> Iterator[None]:
    """Send the portable jobs inside the block to `cluster`."""
    with _cluster.set(cluster):
        yield


def cluster_in_use() -> Cluster | None:
    """Return where portable jobs go, if not to this machine's threads."""
    return _cluster.get()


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
    portable: bool = False,
) -> list[Result]:
    """Return ``work(job)`` for each job in order, announcing progress if `task` is named."""
    if task:
        progress.announce(task, 0, len(jobs))
    stream = stream_jobs(
        work,
        jobs,
        threads=min(len(jobs), threads or thread_count()),
        portable=portable and len(jobs) > 1,
        ahead_a_thread=len(jobs),
    )
    results = []
    with closing(stream):
        for result in stream:
            results.append(result)
            if task:
                progress.announce(task, len(results), len(jobs))
    return results


def stream_jobs[Job, Result](
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    *,
    threads: int | None = None,
    portable: bool = False,
    ahead_a_thread: int = _JOBS_AHEAD_A_THREAD,
) -> Generator[Result]:
    """Yield ``work(job)`` for each job in order, never far ahead of the reader.

    Work is `portable` if it may run on another machine, and more than once: it can be pickled with
    all that it refers to, opens none of the user's files, and has no effect but its result.
    """
    if portable and (cluster := cluster_in_use()):
        yield from cluster.stream(work, jobs, ahead_a_thread)
        return
    threads = thread_count() if threads is None else threads
    if threads < 2:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(threads, initializer=mark_as_worker)
    try:
        yield from pool.map(work, jobs, buffersize=ahead_a_thread * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def mark_as_worker() -> None:
    """Keep the jobs that this thread starts from starting threads of their own."""
    _this_thread.is_worker = True
