"""Keeps the outlook current: it runs again on each forecast, de-icing, hour and change of ice."""

import logging
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from spanwatch.episodes import as_datetime
from spanwatch.errors import InputError
from spanwatch.learn.splits import DAY, HOUR
from spanwatch.outlook.result import Outlook
from spanwatch.outlook.rows import KEYS
from spanwatch.outlook.running import run_outlook
from spanwatch.service.context import Context
from spanwatch.service.forecasts import FRESH_S, LONGEST_DAYS, overlaid
from spanwatch.service.store import snapshots
from spanwatch.service.store.schema import de_icings, forecasts
from spanwatch.service.times import SECONDS, STAMPS, stamp
from spanwatch.service.watch.foresight import follow_forecast

WIRES_A_BLOCK = 100
_OF_NOW = ("level", "radial_ice_mm", "cause", "galloping_alert")
_BLOCKS_A_READ = 20
_PAST_S, _LEAST_KEPT_S = 3 * DAY, 10 * DAY
_FORECASTS_A_RUN = 50
_REST = 20  # times the last run's length, before new readings alone start another

log = logging.getLogger("spanwatch")


class OutlookKeeper:
    """`measured` is set from outside: each sensor's last sound ice."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.measured: pl.DataFrame | None = None
        self._ran_on: pl.DataFrame | None = None
        self._de_icings, self._rest_until, self._hour_ends = -1, 0.0, 0.0

    def take(self, sensors: pl.DataFrame) -> None:
        """Note the sensors' last sound readings."""
        sound = sensors.filter(~pl.col("retired"), pl.col("sound_level").is_not_null())
        self.measured = sound.sort("id").select(
            "line", "site", "wire", time="sound_at", radial_ice_mm="sound_ice_mm"
        )

    @property
    def has_all_readings(self) -> bool:
        """Whether the last run saw the ice as it is now."""
        return (
            self._ran_on is not None
            and self.measured is not None
            and self._ran_on.equals(self.measured)
        )

    def step(self, *, rest: bool = True) -> bool:
        """Run if there is a reason to, and tell whether it did."""
        if (measured := self.measured) is None:
            return False
        context = self._context
        with context.database.reading() as connection:
            waiting = sa.select(forecasts).where(forecasts.c.merged.is_(False))
            new = connection.execute(waiting.order_by(forecasts.c.id).limit(_FORECASTS_A_RUN)).all()
            count = connection.scalar(sa.select(sa.func.count()).select_from(de_icings)) or 0
        is_rested = not rest or time.monotonic() >= self._rest_until
        if not (
            new
            or count != self._de_icings
            or context.now() >= self._hour_ends
            or (is_rested and not self.has_all_readings)
        ):
            return False
        began = time.monotonic()
        self._hour_ends = self._run(list(new), measured, count)
        self._ran_on, self._de_icings = measured, count
        self._rest_until = (
            time.monotonic()
            + min(_REST * (time.monotonic() - began), 300) / context.settings.clock.speed
        )
        return True

    def _run(self, new: list[sa.Row[Any]], measured: pl.DataFrame, de_iced: int) -> float:
        """Return the end of the present hour."""
        context, now = self._context, self._context.now()
        with context.database.reading() as connection:
            earlier, state, last = (
                snapshots.load(connection, name) for name in ("weather", "ice", "outlook")
            )
        if earlier is None and not new:
            return now + HOUR
        weather = overlaid(earlier and _trimmed(earlier.table, now), new)
        assert weather is not None
        weather = weather.filter(SECONDS.max() - LONGEST_DAYS * DAY < SECONDS)
        about: dict[str, Any] = (last.about if last else {}) | {
            "problem": None,
            "de_icings": de_iced,
        }
        if new:
            about |= {
                "received_at": new[-1].received_at,
                "source": new[-1].source,
                "id": new[-1].id,
            }
        saved = {"weather": snapshots.as_bytes(weather), "outlook": last.content if last else b""}
        result = None
        with tempfile.TemporaryDirectory() as scratch:
            hours, ice = Path(scratch, "hours.parquet"), Path(scratch, "ice.parquet")
            if state:
                ice.write_bytes(state.content)
            try:
                result = _outlook(context, weather, measured, hours, ice, now)
            except InputError as error:
                log.error("The outlook could not be made: %s", error)
                about["problem"] = str(error)
            else:
                about |= _about(result, now) | {"slot": 1 - about.get("slot", 0)}
                spans = _store_hours(context, result, hours, about)
                saved |= {"outlook": snapshots.as_bytes(spans), "ice": ice.read_bytes()}
        with context.ledger() as ledger:
            for name, content in saved.items():
                snapshots.save(ledger.connection, name, about if name == "outlook" else {}, content)
            merged = forecasts.update().where(forecasts.c.id.in_([each.id for each in new]))
            ledger.connection.execute(merged.values(merged=True))
            if result and result.period.hours_ahead:
                is_fresh = now - about["received_at"] <= FRESH_S
                follow_forecast(context, ledger, result, is_fresh)
        return float(about["hour_ends"]) if about.get("hour_ends", 0) > now else now + HOUR


def _trimmed(weather: pl.DataFrame, now: float) -> pl.DataFrame:
    """The state carries the ice across what is cut."""
    return weather.filter(pl.min_horizontal(now - _PAST_S, SECONDS.max() - _LEAST_KEPT_S) < SECONDS)


def _outlook(
    context: Context,
    weather: pl.DataFrame,
    measured: pl.DataFrame,
    out: Path,
    state: Path,
    now: float,
) -> Outlook:
    begins = weather.select(SECONDS.min()).item() - HOUR
    measured = measured.filter(pl.col("time") >= begins - _PAST_S).with_columns(STAMPS)
    with context.database.reading() as connection:
        records = connection.execute(sa.select(de_icings).where(de_icings.c.time >= begins)).all()
    spans = set(context.grid.spans.select("line", "span").iter_rows()) if records else set()
    spans |= {(line, None) for line, _ in spans}

    def run(*, with_model: bool) -> Outlook:
        return run_outlook(
            context.grid.line,
            weather.drop("received_at"),
            out=out,
            state=state,
            readings=measured if measured.height else None,
            deiced=[
                f"{'/'.join(filter(None, (each.line, each.span)))}@{stamp(each.time)}"
                for each in records
                if (each.line, each.span) in spans
            ],
            model=context.model if with_model else None,
            levels=context.thresholds,
            now=as_datetime(now, zoned=True),
        )

    try:
        return run(with_model=True)
    except InputError:
        if context.model is None:
            raise
        return run(with_model=False)  # it needs what only terminals measure


def _about(result: Outlook, now: float) -> dict[str, Any]:
    period = result.period
    return {
        "last_at": period.end.timestamp(),
        "hour_ends": period.ranked_from.timestamp() if period.hours_ahead else 0,
        "covers_now": bool(period.hours_ahead) and period.ranked_from.timestamp() <= now + HOUR,
        "simulated": result.simulated,
        "assumed": list(result.assumed),
        "not_assessed": list(result.not_assessed),
    }


def _store_hours(
    context: Context, result: Outlook, hours: Path, about: dict[str, Any]
) -> pl.DataFrame:
    """Store the table beside the one that readers still see, and return each wire's summary."""
    present = []
    for number, block in enumerate(_blocks(hours, result)):
        with context.database.writing() as connection:
            name = f"hours {about['slot']} {number}"
            snapshots.save(connection, name, {}, snapshots.as_bytes(block))
        now = block.filter(time=result.period.ranked_from)
        present.append(now.select(*KEYS, pl.col(_OF_NOW).name.suffix("_now"), block=number))
    return result.spans.join(pl.concat(present), list(KEYS))


def _blocks(hours: Path, result: Outlook) -> Iterator[pl.DataFrame]:
    size = WIRES_A_BLOCK * result.period.hours
    for start in range(0, result.spans.height * result.period.hours, size * _BLOCKS_A_READ):
        yield from (
            pl.scan_parquet(hours).slice(start, size * _BLOCKS_A_READ).collect().iter_slices(size)
        )
