"""Assesses sensors one day at a time, from the earliest reading that is new.

A day's result depends only on a fixed window of readings and on what earlier days left, so the
order in which readings arrive cannot matter.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa

from spanwatch.health.zeroing import THAWED_H, Zero
from spanwatch.learn.splits import DAY, HOUR
from spanwatch.quantities import QUANTITIES, Kind, Role
from spanwatch.service.context import Context
from spanwatch.service.grid import sensor_name
from spanwatch.service.store import readings, schema
from spanwatch.service.store.schema import days
from spanwatch.service.times import STAMPS
from spanwatch.service.watch import signals
from spanwatch.service.watch.hysteresis import ON

DAYS_BEFORE = 3
_MOST_ROWS = 100_000
_TYPES = {Kind.YES_NO: pl.Boolean, Kind.PRECIPITATION_TYPE: pl.String}
_SENSED = {
    name: _TYPES.get(quantity.kind, pl.Float64)
    for name, quantity in QUANTITIES.items()
    if (quantity.role in (Role.WEATHER, Role.LINE) and quantity.kind is not Kind.TEXT)
    or name in ("galloping", "amplitude_m")
} | {"simulated": pl.Boolean}

log = logging.getLogger("spanwatch")


def window_of(
    context: Context, sensors: Sequence[sa.Row[Any]], day: int, end: float
) -> tuple[pl.DataFrame, Sequence[sa.Row[Any]]]:
    """Return the readings that a day needs, for as many of the sensors as fit in memory."""
    start, ids = (day - DAYS_BEFORE) * DAY - THAWED_H * HOUR, [each.id for each in sensors]
    with context.database.reading() as connection:
        rows = readings.between(connection, ids, start, end, _MOST_ROWS if ids[1:] else None)
    if ids[1:] and rows.height == _MOST_ROWS:
        whole = [each for each in sensors if each.id < rows["sensor"][-1]]
        if not whole:
            return window_of(context, [min(sensors, key=lambda each: each.id)], day, end)
        rows, sensors = rows.filter(pl.col("sensor") < rows["sensor"][-1]), whole
    named = pl.DataFrame(
        [(each.id, each.line, each.site, each.wire) for each in sensors],
        {"sensor": pl.Int64, **dict.fromkeys(("line", "site", "wire"), pl.String)},
        orient="row",
    )
    extra = dict.fromkeys(context.model.feature_names if context.model else (), pl.Float64)
    values = rows["content"].str.json_decode(pl.Struct(_SENSED)).struct.unnest()
    values = values.with_columns(
        rows["content"]
        .str.json_path_match(f'$["{name}"]')
        .cast(pl.Float64, strict=False)
        .alias(name)
        for name in extra.keys() - _SENSED.keys()
    )
    rows = rows.drop("content").hstack(values)
    return rows.join(named, "sensor", maintain_order="left"), sensors


def assess_window(
    context: Context, rows: pl.DataFrame, sensors: Sequence[sa.Row[Any]], day: int
) -> tuple[pl.DataFrame, list[dict[str, Any]]]:
    """Return each reading's results, the worst last among equal times; and the rows of `days`."""
    by_id, parts, zeros = {each.id: each for each in sensors}, [], {}
    with context.database.reading() as connection:
        at_start = _last_days(connection, list(by_id), day - DAYS_BEFORE)
        yesterday = _last_days(connection, list(by_id), day)
    for sensor, earlier in at_start.items():
        if earlier.zero_n is not None:
            zeros[_zero_name(by_id[sensor])] = Zero(earlier.first_zero_n, earlier.zero_n)
    # A cell that stuck before the window shows no change within it to be told by.
    stuck = {sensor: earlier.stuck_n for sensor, earlier in yesterday.items()}
    stuck_n = pl.col("sensor").replace_strict(stuck, default=None, return_dtype=pl.Float64)
    rows = rows.with_columns(
        still_stuck=(pl.col("tension_n") == stuck_n).fill_null(False),
        on_line=pl.col("sensor").is_in([s.id for s in sensors if s.tower in context.grid.towers]),
    )

    def assess(alike: pl.DataFrame) -> pl.DataFrame:
        nonlocal zeros
        own = alike.select("sensor", "time", "tension_n", "simulated")
        if not alike["on_line"][0]:
            return _unjudged(own, signals.NOT_ON_THE_LINE)
        table = without_empty_columns(alike).drop("sensor", "still_stuck", "on_line")
        weighs = signals.weighs_ice(table)
        if not weighs and by_id[alike["sensor"][0]].weighs:
            table, weighs = table.with_columns(radial_ice_mm=pl.lit(None, pl.Float64)), True
        may_zero = alike["time"].to_numpy() >= (day - DAYS_BEFORE) * DAY
        try:
            results, zeros = signals.judged(
                context,
                table.with_columns(STAMPS),
                zeros,
                may_zero,
                alike["still_stuck"].to_numpy(),
            )
        except Exception:  # one sensor's odd readings must not stop the watch over the others
            if alike["sensor"].n_unique() > 1:
                return pl.concat(map(assess, alike.partition_by("sensor")), how="diagonal_relaxed")
            log.exception("Sensor %d could not be assessed.", alike["sensor"][0])
            return _unjudged(own, "its readings could not be assessed; see the service's log")
        return own.hstack(results).with_columns(weighs=weighs)

    given = [name for name in without_empty_columns(rows).columns if rows[name].has_nulls()]
    kinds = rows.group_by("sensor").agg(pl.col(given).count() > 0, pl.col("on_line").first())
    kinds = kinds.with_columns(
        weighed=pl.col("sensor").is_in([each.id for each in sensors if each.weighs])
    )
    for alike in kinds.partition_by([name for name in kinds.columns if name != "sensor"]):
        parts.append(assess(rows.join(alike, "sensor", how="semi", maintain_order="left")))
    results = pl.concat(parts, how="diagonal_relaxed").sort(
        "sensor", "time", "health", maintain_order=True
    )
    return results, _day_rows(results, by_id, zeros, day)


def without_empty_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the columns that some row has, as a file of those rows alone would."""
    return rows.select(each for each in rows if each.count())


def _unjudged(rows: pl.DataFrame, reason: str) -> pl.DataFrame:
    return rows.hstack(signals.RESULTS.to_frame().clear(rows.height)).with_columns(
        *(pl.lit(None, pl.Int64).alias(f"{kind}_state") for kind in ("level", "galloping")),
        *(pl.lit("").alias(f"{kind}_message") for kind in ("level", "galloping")),
        reason=pl.lit(reason),
        fault_state=ON,
        fault_message=pl.lit(f"Faulty sensor: {reason}"),
        weighs=True,
        sees_galloping=False,
    )


def _zero_name(sensor: sa.Row[Any]) -> str:
    return sensor_name(sensor.line, sensor.site, sensor.wire and sensor.wire.upper())


def _last_days(connection: sa.Connection, ids: list[int], before: int) -> dict[int, sa.Row[Any]]:
    earlier, sensor = days.alias(), schema.sensors.c.id
    last = sa.select(sa.func.max(earlier.c.day)).where(
        earlier.c.sensor == sensor, earlier.c.day < before
    )
    is_last = (days.c.sensor == sensor) & (
        days.c.day == last.correlate(schema.sensors).scalar_subquery()
    )
    query = (
        sa.select(days.c.sensor, days.c.first_zero_n, days.c.zero_n, days.c.stuck_n)
        .select_from(schema.sensors.join(days, is_last))
        .where(sensor.in_(ids))
    )
    return {row.sensor: row for row in connection.execute(query)}


def _day_rows(
    results: pl.DataFrame, sensors: dict[int, sa.Row[Any]], zeros: dict[str, Zero], day: int
) -> list[dict[str, Any]]:
    today = results.filter(pl.col("time") >= day * DAY)
    hour = ((pl.col("time") - day * DAY) // HOUR).cast(pl.Int64).alias("hour")
    hourly: dict[int, list[float | None]] = defaultdict(lambda: [None] * 24)
    for sensor, at, ice in today.group_by("sensor", hour).agg(pl.max("radial_ice_mm")).iter_rows():
        hourly[sensor][at] = ice
    stuck = today.group_by("sensor").agg(pl.when(signals.is_stuck()).then("tension_n").last())
    return [
        {"sensor": sensor, "day": day, "stuck_n": stuck_n, "hourly_ice": hourly[sensor]}
        | dict(
            zip(
                ("first_zero_n", "zero_n"),
                zeros.get(_zero_name(sensors[sensor]), (None, None)),
                strict=True,
            )
        )
        for sensor, stuck_n in stuck.sort("sensor").iter_rows()
    ]
