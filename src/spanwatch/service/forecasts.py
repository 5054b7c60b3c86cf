"""Checks and stores forecasts, and lays each over the earlier ones."""

from collections.abc import Iterable
from typing import Any

import polars as pl
import sqlalchemy as sa

from spanwatch.errors import InputError
from spanwatch.learn.splits import DAY
from spanwatch.outlook.places import GREATEST_DISTANCE_KM, place_of_each_wire
from spanwatch.outlook.readings import read_weather
from spanwatch.outlook.weather import hourly, require_known_hours
from spanwatch.quantities import QUANTITIES
from spanwatch.service.context import Context
from spanwatch.service.intake import require_zone
from spanwatch.service.store.schema import forecasts
from spanwatch.service.store.snapshots import as_bytes
from spanwatch.service.times import SECONDS, stamp
from spanwatch.tables.table import Table

FRESH_S = DAY
LONGEST_DAYS = 45
LISTED = sa.select(
    *(forecasts.c[n] for n in ("id", "received_at", "source", "first_at", "last_at"))
)
_PLACE = ("line", "site", "latitude", "longitude", "member")


def store_forecast(context: Context, table: Table, source: str | None = None) -> sa.Row[Any]:
    """Refuse what ``outlook`` would refuse, and store the rest for the watcher."""
    readings = read_weather(table)
    require_zone(table)
    first, last = readings.time[readings.order].min(), readings.time[readings.order].max()
    if max(last - first, last - context.now()) > LONGEST_DAYS * DAY:
        raise InputError(
            f"{table.source}: it runs from {stamp(first)} to {stamp(last)}. A forecast may cover"
            f" {LONGEST_DAYS} days, and end that far ahead. Check for a stray date."
        )
    require_known_hours(hourly(readings))
    place_of_each_wire(context.grid.line, readings, GREATEST_DISTANCE_KM)
    frame = pl.DataFrame([table[name] for name in table.readable if name in QUANTITIES])
    frame = frame.drop_nulls("time").with_columns(
        pl.col("time").dt.cast_time_unit("us").dt.convert_time_zone("UTC"),
        simulated=table.is_simulated,
    )
    row = {
        "received_at": context.now(),
        "source": source or table.cells.format,
        "first_at": float(first),
        "last_at": float(last),
        "merged": False,
        "content": as_bytes(frame),
    }
    with context.database.writing() as connection:
        return connection.execute(forecasts.insert().returning(*LISTED.selected_columns), row).one()


def overlaid(weather: pl.DataFrame | None, newer: Iterable[sa.Row[Any]]) -> pl.DataFrame | None:
    """Return the weather with each stored forecast in force for its own places and hours."""
    for forecast in newer:
        rows = pl.read_parquet(forecast.content).with_columns(received_at=forecast.received_at)
        keys = [name for name in _PLACE if name in rows]
        if weather is None or keys != [name for name in _PLACE if name in weather]:
            weather = rows
            continue
        place = pl.struct(*keys, anywhere=0).alias("place")
        covered = rows.group_by(place).agg(first=pl.col("time").min(), last=pl.col("time").max())
        is_old = pl.col("received_at") < forecast.received_at - FRESH_S
        is_renewed = pl.col("first").is_not_null()
        kept = (
            weather.with_columns(place)
            .join(covered, "place", how="left", nulls_equal=True)
            .filter(
                ~(is_renewed & pl.col("time").is_between("first", "last")),
                # An old forecast must not pass for a part of the new one, nor hide a new place.
                ~(is_old & (forecast.received_at < SECONDS)),
                is_renewed | ~is_old.all().over("place"),
            )
        )
        weather = pl.concat([kept.select(weather.columns), rows], how="diagonal_relaxed")
    return weather
