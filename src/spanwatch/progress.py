"""Lets an interface watch long work without the work knowing about the interface."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type Watcher = Callable[[str, int, int], None]
"""Called with a task's description, its steps done and its steps in all."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher | None) -> Iterator[None]:
    """Send the progress of the work inside the block to `watcher`."""
    with _watcher.set(watcher):
        yield


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Put `name` before the tasks that are announced inside the block."""
    outer = _watcher.get()
    with watched_by(
        outer and (lambda task, done, total: outer(f"{name}: {task.lower()}", done, total))
    ):
        yield


def announce(task: str, done: int = 0, total: int = 1) -> None:
    """Tell whoever watches how far `task` has come."""
    if watcher := _watcher.get():
        watcher(task, done, total)
