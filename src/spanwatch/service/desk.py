"""What the desk sees: the spans' states, a span's hours, and whether all is current."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any

import polars as pl
import sqlalchemy as sa

from spanwatch.learn.splits import DAY, HOUR
from spanwatch.service import board
from spanwatch.service.context import Context
from spanwatch.service.forecasts import FRESH_S
from spanwatch.service.grid import Span
from spanwatch.service.store import snapshots
from spanwatch.service.store.schema import changes, days, de_icings, forecasts, outbox, sensors
from spanwatch.service.store.sensors import states
from spanwatch.service.store.tokens import digest
from spanwatch.service.times import stamp

STALLED_S = 120
_NO_BOARD: dict[str, Any] = {
    "outlook": {},
    "sensors": 0,
    "silent": 0,
    "waiting": 0,
    "simulated": False,
}


@dataclass(frozen=True)
class Scene:
    """The spans at one moment. `drawn` keeps what pages make of them, for as long as it lasts."""

    spans: pl.DataFrame
    made_at: float | None
    about: dict[str, Any]
    forecast: dict[str, Any]
    stalled: bool
    simulated: bool
    drawn: dict[object, Any] = field(default_factory=dict)

    def ranked(self, view: board.View, line: str | None = None) -> pl.DataFrame:
        """Return all spans, or one line's, the worst first."""
        if view not in self.drawn:
            self.drawn[view] = board.ranked(self.spans, view)
        found: pl.DataFrame = self.drawn[view]
        return found.filter(line=line) if line else found

    def of(self, span: Span) -> dict[str, Any]:
        """Return one span's state."""
        return self.spans.filter(line=span.line, span=span.span).row(0, named=True)


class Desk:
    """Reads the watcher's results, and decodes each only once."""

    def __init__(self, context: Context) -> None:
        self._context, self._turn = context, threading.Lock()
        self._board: snapshots.Snapshot | None = None
        self._scene: Scene | None = None

    def scene(self, connection: sa.Connection) -> Scene:
        """Return the spans as they stand."""
        with self._turn:
            seen = self._board.made_at if self._board else -1
            self._board = latest = (
                snapshots.load(connection, "board", unless_of=seen) or self._board
            )
            about = latest.about if latest else _NO_BOARD
            forecast = _forecast_now(about["outlook"], self._context.now())
            stalled = latest is None or time.time() - latest.made_at > STALLED_S
            key, last = (latest and latest.made_at, forecast, stalled), self._scene
            if last and (last.made_at, last.forecast, last.stalled) == key:
                return last
            simulated = self._context.grid.line.simulated or about["simulated"]
            self._scene = Scene(
                board.verdicts(self._evidence(connection), forecast, stalled),
                latest.made_at if latest else None,
                about,
                forecast,
                stalled,
                simulated or about["outlook"].get("simulated", False),
            )
            return self._scene

    def status(self, connection: sa.Connection) -> dict[str, Any]:
        """Return what tells whether the spans can be trusted."""
        # In this order, since work passes from each of these to the next.
        has_news = connection.scalar(sa.select(sa.exists(changes.select())))
        settled = snapshots.load(connection, "settled")
        scene, fetch = self.scene(connection), snapshots.load(connection, "fetch")
        outlook, settings = scene.about["outlook"], self._context.settings
        posted = connection.execute(
            sa.select(
                sa.select(sa.func.max(forecasts.c.id)).scalar_subquery(),
                sa.select(sa.func.count()).select_from(de_icings).scalar_subquery(),
            )
        ).one()
        has_all = not posted[0] or tuple(posted) == (outlook.get("id"), outlook.get("de_icings"))
        unsent = sa.select(sa.func.count(), sa.func.max(outbox.c.problem)).where(
            outbox.c.target.in_(list(map(digest, settings.webhooks)))
        )
        waiting, refusal = connection.execute(unsent).one()
        problems = {
            "The service has stopped assessing, so no span can be taken as clear": scene.stalled,
            "There is no forecast": not outlook,
            "The forecast has run out": outlook.get("last_at")
            and not scene.forecast["looks_ahead"],
            "The forecast is over a day old": scene.forecast["stale"],
            f"The outlook could not be made: {outlook.get('problem')}": outlook.get("problem"),
            f"The forecast could not be fetched: {fetch and fetch.about['problem']}": (
                settings.fetch and fetch and fetch.about["problem"]
            ),
            f"Webhooks are not being taken: {refusal}": refusal,
        }
        is_settled = bool(settled and settled.about["settled"])
        return {
            "time": stamp(self._context.now()),
            "simulated": scene.simulated,
            "up_to_date": is_settled and has_all and not has_news and not scene.stalled,
            "assessed_s_ago": scene.made_at and round(time.time() - scene.made_at, 1),
            "spans": scene.spans.height,
            "sensors": scene.about["sensors"],
            "silent_sensors": scene.about["silent"],
            "waiting_sensors": scene.about["waiting"],
            "waiting_webhooks": waiting,
            "forecast_source": outlook.get("source"),
            "forecast_received_at": stamp(outlook.get("received_at")),
            "forecast_last_at": stamp(outlook.get("last_at")),
            "problems": [text for text, holds in problems.items() if holds],
            "assumed": outlook.get("assumed", self._context.grid.line.assumed),
            "not_assessed": outlook.get("not_assessed", self._context.grid.line.not_assessed),
        }

    def hours(self, connection: sa.Connection, span: Span) -> pl.DataFrame:
        """Return a span's rows of the outlook; none if there is no forecast."""
        scene = self.scene(connection)
        slot = scene.about["outlook"].get("slot")
        blocks = (
            snapshots.load(connection, f"hours {slot} {block}")
            for block in sorted(scene.of(span)["blocks"] or ())
        )
        parts = [block.table.filter(line=span.line, span=span.span) for block in blocks if block]
        return pl.concat(parts) if parts else pl.DataFrame()

    def sensors_on(self, connection: sa.Connection, span: Span) -> pl.DataFrame:
        """Return the sensors on a span's two towers."""
        query = sa.select(sensors).where(sensors.c.tower.in_(span.towers)).order_by(sensors.c.id)
        return states(connection, query, self._context.now())

    def measured_ice(
        self, connection: sa.Connection, ids: list[int], since: float
    ) -> dict[int, list[tuple[float, float | None]]]:
        """Return each sensor's greatest ice in each hour."""
        query = sa.select(days).where(days.c.sensor.in_(ids), days.c.day >= int(since // DAY))
        found: dict[int, list[tuple[float, float | None]]] = {}
        for day in connection.execute(query.order_by(days.c.sensor, days.c.day)):
            hours = ((day.day * DAY + (n + 0.5) * HOUR, mm) for n, mm in enumerate(day.hourly_ice))
            found.setdefault(day.sensor, []).extend(each for each in hours if each[0] >= since)
        return found

    def _evidence(self, connection: sa.Connection) -> pl.DataFrame:
        grid, now = self._context.grid, self._context.now()
        if self._board is None:
            return board.evidence(
                grid, states(connection, sensors.select().limit(0), now), None, now
            )
        # The board may be from before a restart with another line file.
        own = grid.spans.select("line", "span")
        return own.join(self._board.table, own.columns, how="left", maintain_order="left")


def _forecast_now(outlook: dict[str, Any], now: float) -> dict[str, Any]:
    is_late = bool(outlook.get("hour_ends")) and now > outlook["hour_ends"] + 2 * HOUR
    return {
        "covers_now": outlook.get("covers_now", False),
        "looks_ahead": bool(outlook.get("hour_ends")),
        "stale": bool(outlook)
        and (now - outlook["received_at"] > FRESH_S or bool(outlook["problem"]) or is_late),
    }
