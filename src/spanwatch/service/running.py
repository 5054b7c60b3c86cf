"""``spanwatch serve``: the web workers, and beside them a watcher that is restarted if it dies."""

import functools
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from spanwatch.errors import InputError
from spanwatch.service.context import Context
from spanwatch.service.settings import TOKEN_VARIABLE, Settings
from spanwatch.service.store import tokens
from spanwatch.service.store.database import OUTAGES
from spanwatch.service.watch.webhooks import signing_key
lazy from spanwatch.service.replay import Replay
lazy from spanwatch.service.watch.loop import Watcher
lazy from spanwatch.service.web.app import create_app

_RESTART_S = 1
_WATCHER_NICENESS = 10
_OBJECTS_A_COLLECTION = 100_000

log = logging.getLogger("spanwatch")


def serve(settings: Settings) -> None:
    """Run the service until it is interrupted. Call it under ``if __name__ == "__main__":``."""
    _serve(Context(settings), None)


def serve_demo(settings: Settings) -> None:
    """Run the service on a simulated storm. Its line, database and clock replace the given ones."""
    with tempfile.TemporaryDirectory(prefix="spanwatch-demo-") as folder:
        replay = Replay(Path(folder), settings)
        _serve(replay.context, replay.run)


def _serve(context: Context, beside: Callable[[], None] | None) -> None:
    settings = context.settings
    signing_key(settings.webhooks)
    if settings.workers > 1 and context.database.file:
        raise InputError("--workers needs PostgreSQL. Name one with --database postgresql://...")
    _start_logging()
    with ExitStack() as stack:
        # By default SIGTERM would end the process before anything is cleared up.
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        )
        listener = stack.enter_context(_listen(settings.host, settings.port))
        host, port = listener.getsockname()[:2]
        if 0 < len(_first_token()) < tokens.STRONG_LENGTH and not ip_address(host).is_loopback:
            raise InputError(
                f"To listen on {host}, {TOKEN_VARIABLE} needs {tokens.STRONG_LENGTH} characters."
            )
        context.database.migrate()
        stack.callback(context.database.close)
        _make_first_token(context)
        threading.Thread(target=_keep_a_watcher, args=(settings,), daemon=True).start()
        if beside:
            threading.Thread(target=beside, daemon=True).start()
        config = uvicorn.Config(
            functools.partial(_worker, settings) if settings.workers > 1 else lambda: _app(context),
            factory=True,
            workers=settings.workers,
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=10,
            ws="none",
        )
        shown = f"[{host}]" if ":" in host else host
        _say(f"Serving {context.grid.spans.height:,} spans at http://{shown}:{port}")
        if settings.workers > 1:
            counts = stack.enter_context(tempfile.TemporaryDirectory())
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from error
    # Without this, each answer waits some 40 ms for the last one to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _first_token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def _make_first_token(context: Context) -> None:
    with context.database.writing() as connection:
        if _first_token() or tokens.has_admin(connection):
            return
        _, secret = tokens.make(connection, tokens.FIRST_ADMIN, "admin", {})
    _say(f"The administrator's token, which is shown only this once: {secret}")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)


def _worker(settings: Settings) -> ASGIApp:
    _become_a_child()
    return _app(Context(settings))


def _app(context: Context) -> ASGIApp:
    app = create_app(context, _first_token())
    _collect_less()
    return app


def _collect_less() -> None:
    """A batch makes many objects and no cycles, and each collection would walk the libraries."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_A_COLLECTION)


def _become_a_child() -> None:
    """End this process when its parent ends, even by SIGKILL."""
    _start_logging()
    parent = multiprocessing.parent_process()
    assert parent is not None

    def wait() -> None:
        parent.join()
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def _keep_a_watcher(settings: Settings) -> None:
    while threading.main_thread().is_alive():
        process = multiprocessing.get_context("spawn").Process(
            target=_watch, args=(settings,), daemon=True
        )
        process.start()
        process.join()
        time.sleep(_RESTART_S)


def _watch(settings: Settings) -> None:
    """Watch for as long as this process alone may. Of several services, the others stand by."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(_WATCHER_NICENESS)  # a terminal that waits for its answer goes first
    _become_a_child()
    context, has_started = Context(settings), False
    _collect_less()
    while not has_started:
        try:
            with context.database.as_sole_watcher() as check:
                if check:
                    Watcher(context).start()
                    has_started = True
                while check:
                    time.sleep(1)
                    check()
        except OUTAGES:
            pass
        time.sleep(0 if has_started else 0.5)
    os._exit(1)  # its threads must not go on, now that another may hold the claim
