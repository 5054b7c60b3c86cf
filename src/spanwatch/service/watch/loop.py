"""Runs the watcher's jobs, each in its own thread, so that a slow one delays no alert."""

import logging
import threading
import time
from collections.abc import Callable

import sqlalchemy as sa

from spanwatch.errors import SpanwatchError
from spanwatch.learn.splits import HOUR
from spanwatch.outlook.places import places_to_fetch
from spanwatch.outlook.running import FETCHED_PAST_DAYS
from spanwatch.service import board
from spanwatch.service.context import Context
from spanwatch.service.forecasts import store_forecast
from spanwatch.service.store import snapshots
from spanwatch.service.store.database import OUTAGES, cause_of
from spanwatch.service.store.schema import forecasts, sensors
from spanwatch.service.store.sensors import states
from spanwatch.service.watch.outlook import OutlookKeeper
from spanwatch.service.watch.sensors import assess_some, redo_moved_sensors, take_changes
from spanwatch.service.watch.silence import follow_silence
from spanwatch.service.watch.webhooks import Sender
from spanwatch.tables.read import open_table
lazy from spanwatch.sources import fetch_forecast

FETCH_EVERY_S, FETCH_AGAIN_S = 3 * HOUR, 600
FETCHED = "Open-Meteo"
_IDLE_S, _AFTER_A_FAILURE_S, _BOARD_EVERY_S = 0.2, 2, 10
_REST, _LONGEST_REST_S = 10, 2  # the first in multiples of the time that the work took

log = logging.getLogger("spanwatch")


class Watcher:
    """All that it knows is in the database, so it can be killed at any moment."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._outlook = OutlookKeeper(context)
        self._last_sensor, self._is_behind = 0, True
        self._board_at, self._board_took, self._fetch_at = 0.0, 0.0, 0.0
        self._news_at = 0.0
        self._failure: dict[str, str] = {}
        redo_moved_sensors(context)

    def start(self) -> None:
        """Start every job. They run until the process ends."""
        settings = self._context.settings
        jobs: list[Callable[[], bool]] = [self._watch_sensors, self._watch_outlook]
        jobs += [Sender(self._context, url).step for url in settings.webhooks]
        jobs += [self.fetch] * settings.fetch
        for job in jobs:
            threading.Thread(target=_repeat, args=(job,), daemon=True).start()

    def catch_up(self) -> None:
        """Do all that is due, in this thread."""
        while self._assess():
            pass
        self._post_board()
        if self._outlook.step(rest=False):
            self._post_board()

    def fetch(self) -> bool:
        """Store Open-Meteo's forecast for the line, if the last one is three hours old."""
        context = self._context
        if time.monotonic() < self._fetch_at:
            return False
        last = sa.select(sa.func.max(forecasts.c.received_at)).where(forecasts.c.source == FETCHED)
        with context.database.reading() as connection:
            age = context.now() - (connection.scalar(last) or 0)
        self._fetch_at, problem = time.monotonic() + FETCH_AGAIN_S, None
        if age < FETCH_EVERY_S:
            return False
        try:
            fetched = fetch_forecast(
                places_to_fetch(context.grid.line),
                past_days=FETCHED_PAST_DAYS,
                base_url=context.settings.base_url,
                use_cache=False,
            )
            store_forecast(context, open_table(fetched.table), FETCHED)
        except SpanwatchError as error:
            log.error("The forecast could not be fetched: %s", problem := str(error))
        with context.database.writing() as connection:
            snapshots.save(connection, "fetch", {"problem": problem})
        return False

    def _assess(self, *, with_news: bool = True) -> bool:
        """Take the sensors in turn, so that none waits for another's backlog."""
        has_news = with_news and take_changes(self._context)
        was_first = not self._last_sensor
        self._last_sensor = assess_some(self._context, self._last_sensor) or 0
        if has_news or self._last_sensor:
            self._is_behind = True
        return has_news or bool(self._last_sensor) or not was_first

    def _watch_sensors(self) -> bool:
        began = time.monotonic()
        # Readings that trickle in cost far less when they are assessed together.
        is_busy = self._assess(with_news=(with_news := began >= self._news_at))
        if with_news and is_busy:
            self._news_at = began + min(_REST * (time.monotonic() - began), _LONGEST_REST_S)
        pause = min(_REST * self._board_took, _BOARD_EVERY_S)
        if not self._is_behind:
            pause = max(pause, _BOARD_EVERY_S / self._context.settings.clock.speed)
        if time.monotonic() - self._board_at > pause:
            self._post_board()
        return is_busy

    def _watch_outlook(self) -> bool:
        try:
            if self._outlook.step():
                self._is_behind = True
        except Exception:
            self._failure = {"problem": "see the service's log"}
            raise
        self._failure = {}
        return False

    def _post_board(self) -> None:
        context, began = self._context, time.monotonic()
        self._is_behind, had_all = False, self._outlook.has_all_readings
        with context.database.reading() as connection:
            known = states(connection, sa.select(sensors), context.now())
            outlook = snapshots.load(connection, "outlook")
        follow_silence(context, known)
        self._outlook.take(known)
        spans = outlook.table if outlook and outlook.content else None
        found = board.evidence(context.grid, known, spans, context.now())
        in_use = known.filter(~known["retired"])
        about = {
            "outlook": outlook.about | self._failure if outlook else {},
            "sensors": in_use.height,
            "silent": int(in_use["silent"].sum()),
            "waiting": int(known["waiting"].sum()),
            "simulated": bool(in_use["simulated"].any()),
        }
        is_settled = had_all and self._outlook.has_all_readings and not about["waiting"]
        with context.database.writing() as connection:
            snapshots.save(connection, "board", about, snapshots.as_bytes(found))
            snapshots.save(connection, "settled", {"settled": is_settled})
        self._board_at = time.monotonic()
        self._board_took = self._board_at - began


def _repeat(job: Callable[[], bool]) -> None:
    while True:
        try:
            pause = 0 if job() else _IDLE_S
        except OUTAGES as error:
            log.warning("The watcher is waiting for the database: %s", cause_of(error))
            pause = _AFTER_A_FAILURE_S
        except Exception:
            log.exception("One of the watcher's jobs failed, and will be tried again.")
            pause = 5 * _AFTER_A_FAILURE_S
        time.sleep(pause)
