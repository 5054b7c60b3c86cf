"""Runs portable jobs on a Dask cluster. It needs the ``cluster`` extra."""

import ctypes
import functools
import hashlib
import itertools
import operator
import pickle
import platform
import sys
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

lazy import cloudpickle  # type: ignore[import-untyped]
lazy import dask.config
lazy import distributed
lazy from distributed.comm.addressing import get_address_host_port

from spanwatch.errors import SpanwatchError
from spanwatch.extras import require_extra
from spanwatch.parallel import mark_as_worker, sending_to
from spanwatch.progress import announce

_CHECK_EVERY_S = 1
_MOST_AHEAD_A_THREAD = 16
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SAME_EVERYWHERE = "Install the same releases on every machine."

type _Releases = Mapping[str, str]


class ClusterError(SpanwatchError):
    """A cluster cannot be reached, or cannot do the work."""


@contextmanager
def on_cluster(address: str, *, wait_s: float = 30) -> Iterator[None]:
    """Run the studies, picture features and outlooks inside the block on a Dask cluster.

    Parameters
    ----------
    address
        The scheduler's, such as ``"tcp://scheduler:8786"``. Your data is sent there.
    wait_s
        How long to wait for the scheduler, and for a worker whenever there is none.
    """
    require_extra("cluster")
    announce("Reaching the cluster")
    client = _connect(address, wait_s)
    try:
        cluster = _Dask(client, address, wait_s)
        cluster.check_workers()
        with sending_to(cluster):
            yield
    finally:
        client.close()


def _connect(address: str, wait_s: float) -> Any:
    try:
        if not get_address_host_port(address, strict=False)[0]:
            raise ValueError("it names no host")
        connect: Any = distributed.Client
        return connect(address, timeout=wait_s, set_as_default=False)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise ClusterError(
            f'The cluster "{address}" cannot be used: {error}. Give a scheduler\'s address, such as'
            " tcp://scheduler:8786."
        ) from error
    except (OSError, RuntimeError, AssertionError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address}. Check the address, and that `dask scheduler`"
            " runs there."
        ) from error


class _Dask:
    """Everything travels as pickled bytes, so the scheduler need not understand any of it."""

    def __init__(self, client: Any, address: str, wait_s: float) -> None:
        self._client, self._address, self._wait_s = client, address, wait_s

    def thread_count(self) -> int:
        """Return the workers' threads, waiting a while if there are none."""
        with self._explained():
            try:
                self._client.wait_for_workers(1, timeout=self._wait_s)
            except TimeoutError:
                raise ClusterError(
                    f"The cluster at {self._address} has had no workers for {self._wait_s:g} s."
                    f" Start some with: dask worker {self._address}"
                ) from None
            return max(1, int(sum(self._client.nthreads().values())))

    def check_workers(self) -> None:
        """Refuse, before any long work, workers that would compute something else."""
        self.thread_count()
        with self._explained():
            answers = self._client.run(_releases, on_error="return")
        for worker, releases in answers.items():
            if isinstance(releases, OSError):
                continue  # it has just died, and Dask will do without it
            if isinstance(releases, Exception):
                raise ClusterError(
                    f"The worker {worker} cannot run spanwatch {_releases()['spanwatch']}:"
                    f" {releases}. {_SAME_EVERYWHERE}"
                )
            _compare(worker, releases, _releases())

    def stream[Job, Result](
        self, work: Callable[[Job], Result], jobs: Iterable[Job], ahead_a_thread: int
    ) -> Generator[Result]:
        """Yield results in order. Those not yet asked for wait on the workers."""
        waiting, running = iter(jobs), deque[Any]()
        ahead = min(ahead_a_thread, _MOST_AHEAD_A_THREAD) * self.thread_count()
        # A task and not scattered data, which would be lost with the workers that held it.
        (shared,) = self._start(
            pickle.loads, [cloudpickle.dumps(functools.partial(_attempt, _releases(), work))]
        )
        while True:
            if len(running) <= ahead // 2:  # one message for many jobs spares the scheduler
                batch = list(map(pickle.dumps, itertools.islice(waiting, ahead - len(running))))
                running += self._start(operator.call, [shared] * len(batch), batch)
            if not running:
                return
            yield self._result(running.popleft())

    def _start(self, function: Callable[..., object], *arguments: list[Any]) -> list[Any]:
        """Return a future for each call. Dask drops whatever no future refers to any more."""
        keys = [f"spanwatch-{uuid.uuid4().hex}" for _ in arguments[0]]
        large_on_purpose = {"distributed.admin.large-graph-warning-threshold": sys.maxsize}
        with self._explained(), dask.config.set(large_on_purpose):
            return list(self._client.map(function, *arguments, key=keys)) if keys else []

    def _result(self, future: Any) -> Any:
        with self._explained():
            while not future.done():
                with suppress(TimeoutError):
                    future.exception(timeout=_CHECK_EVERY_S)
                    break
                self.thread_count()  # with no workers left, Dask would wait for ever
            failure = future.exception()
            if failure is None or isinstance(failure, distributed.KilledWorker):
                return pickle.loads(future.result())
        raise failure  # the job's own, as it would be on this machine

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            raise ClusterError(
                f"Several workers at {self._address} died on the same job, perhaps for want of"
                " memory. See their logs, and raise --memory-limit of `dask worker`."
            ) from error
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise ClusterError(
                f"The scheduler at {self._address} was lost, or dropped the work. See its log, and"
                " run again."
            ) from error


def _attempt(expected: _Releases, work: Callable[[Any], object], job: bytes) -> bytes:
    """Do one job on a worker, which may have joined since the others were checked."""
    _compare(distributed.get_worker().address, _releases(), expected)
    mark_as_worker()
    _reuse_freed_memory()
    return pickle.dumps(work(pickle.loads(job)))


@functools.cache
def _reuse_freed_memory() -> None:
    """Dask has each freed array handed back to the system, which more than doubles our time.

    These are the values that glibc reaches by itself in any other process.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 64 * 2**20)


@functools.cache
def _releases() -> _Releases:
    """Return what must agree for pickles to open. Checkouts of one version can differ in code."""
    sources = sorted(path.read_text() for path in Path(__file__).parent.rglob("*.py"))
    code = hashlib.sha256("".join(sources).encode()).hexdigest()[:8]
    return {
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "spanwatch": f"{version('spanwatch')} (code {code})",
        **{name: version(name) for name in ("numpy", "polars")},
    }


def _compare(worker: str, found: _Releases, expected: _Releases) -> None:
    for name, release in expected.items():
        if found.get(name) != release:
            raise ClusterError(
                f"The worker {worker} has {name} {found.get(name)}, and this machine has {release}."
                f" {_SAME_EVERYWHERE}"
            )
