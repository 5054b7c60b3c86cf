"""Turns operators' marks into a table that models can learn from."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl
import sqlalchemy as sa
from pydantic_core import from_json

from spanwatch.errors import InputError
from spanwatch.health.picture_paths import NEAREST_MINUTES
from spanwatch.learn.splits import DAY
from spanwatch.outlook.places import GREATEST_DISTANCE_KM, NOWHERE, place_of_each_wire
from spanwatch.outlook.readings import read_weather
from spanwatch.physics import wind
from spanwatch.quantities import QUANTITIES, Role
from spanwatch.service.context import Context
from spanwatch.service.errors import NotFoundError, TooLargeError
from spanwatch.service.forecasts import overlaid
from spanwatch.service.store import pictures, readings
from spanwatch.service.store.marks import IN_FORCE
from spanwatch.service.store.schema import forecasts, marks, sensors
from spanwatch.service.times import SECONDS, STAMPS
from spanwatch.tables.read import open_table
from spanwatch.tables.write import write_table

type Source = Literal["readings", "weather"]

MAX_EXPORT_ROWS = 2_000_000
_LEAD_IN_S = 3 * DAY  # a model's history reaches back so far
_LABELS = {"galloping": pl.Int8, "level": pl.Int8}
_NOT_INPUTS = [n for n, each in QUANTITIES.items() if each.role is Role.OUTCOME] + ["picture"]


def export(context: Context, out: Path, source: Source | None, since: float) -> None:
    """Write the rows in and before each mark. A row that no mark covers has no label.

    A ``.zip`` holds the table and its pictures. With no `source`, it is the readings if any is
    marked, and otherwise the weather.
    """
    with context.database.reading() as connection:
        made = connection.execute(IN_FORCE.where(marks.c.ended_at >= since).order_by(marks.c.id))
        covered = _covered(context, made.all())
        if covered.is_empty():
            raise NotFoundError("Nothing has been marked.")
        table = None if source == "weather" else _from_readings(connection, covered)
        if table is None and source != "readings":
            table = _from_weather(context, connection, covered)
        if table is None:
            raise NotFoundError(f"No mark covers any {source or 'readings or weather'}.")
        if context.grid.line.simulated:
            table = table.with_columns(simulated=True)
        if out.suffix == ".zip":
            _write_with_pictures(connection, table, out)
        else:
            write_table(_finished(table), out)


def _covered(context: Context, made: Sequence[sa.Row[Any]]) -> pl.DataFrame:
    """Return a row for each mark and each of its spans, with that span's two towers."""
    schema = {each.name: each.type.python_type for each in marks.c}
    given = pl.DataFrame([tuple(each) for each in made], schema, orient="row").cast(_LABELS)  # type: ignore[arg-type]
    spans = context.grid.spans.select(
        "line", "from_tower", "to_tower", own="span", first="site", second="to_site"
    )
    site, span = pl.col("site"), pl.col("span")
    at_first, at_second = (
        site.is_null() | (site == pl.col("first")),
        site.is_null() | (site == pl.col("second")),
    )
    return (
        given.join(spans, "line")
        .filter(span.is_null() | (span == pl.col("own")), at_first | at_second)
        .with_columns(
            span="own",
            tower=pl.concat_list(
                pl.when(at_first).then("from_tower"), pl.when(at_second).then("to_tower")
            ).list.drop_nulls(),
        )
    )


def _labelled(rows: pl.DataFrame, covered: pl.DataFrame, key: str) -> pl.DataFrame | None:
    """Of marks that overlap, the latest that gives a label counts."""
    periods = covered.select(key, "id", "started_at", "ended_at", *_LABELS).unique()
    within = (
        rows.lazy()
        .select(key, "time")
        .unique()
        .join(periods.lazy(), key)
        .filter(pl.col("time").is_between("started_at", "ended_at"))
        .group_by(key, "time")
        .agg(pl.col(_LABELS).sort_by("id").drop_nulls().last())
        .collect(engine="streaming")
    )
    if within.is_empty():
        return None
    inputs = rows.drop(_NOT_INPUTS, strict=False)
    return inputs.join(within, [key, "time"], how="left", maintain_order="left")


def _periods(covered: pl.DataFrame) -> list[tuple[float, float]]:
    """Return the marks' periods with their lead-in, joined where they overlap."""
    joined: list[tuple[float, float]] = []
    for start, end in covered.select("started_at", "ended_at").unique().sort("started_at").rows():
        if joined and start - _LEAD_IN_S <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start - _LEAD_IN_S, end))
    return joined


def _check_size(rows: int) -> None:
    if rows > MAX_EXPORT_ROWS:
        raise TooLargeError(f"An export may have {MAX_EXPORT_ROWS:,} rows. Give a later ?since=.")


def _from_readings(connection: sa.Connection, covered: pl.DataFrame) -> pl.DataFrame | None:
    covered = covered.explode("tower", empty_as_null=False)
    by_tower = covered.partition_by("tower", as_dict=True)
    named = sa.select(sensors.c.id, sensors.c.tower, sensors.c.line, sensors.c.site, sensors.c.wire)
    parts, count = [], 0
    for sensor in connection.execute(named.order_by(sensors.c.id)).all():
        for start, end in _periods(by_tower[sensor.tower,]) if (sensor.tower,) in by_tower else ():
            rows = readings.between(connection, [sensor.id], start, end + 1e-6, MAX_EXPORT_ROWS + 1)
            _check_size(count := count + rows.height)
            shots = pictures.between(connection, [sensor.id], start, end + 1e-6)
            if rows.height:
                values = pl.DataFrame(
                    map(from_json, rows["content"]), infer_schema_length=None, strict=False
                )
                own = values.with_columns(rows["time"]) if values.width else rows.select("time")
            else:  # a camera with no sensors
                own = pl.DataFrame({"time": [each.time for each in shots]}, {"time": pl.Float64})
            keys = {name: pl.lit(getattr(sensor, name), pl.String) for name in sensor._fields[1:]}
            parts += [own.with_columns(**keys)] * bool(own.height)
    if not parts:
        return None
    return _labelled(pl.concat(parts, how="diagonal_relaxed"), covered, "tower")


def _from_weather(
    context: Context, connection: sa.Connection, covered: pl.DataFrame
) -> pl.DataFrame | None:
    parts, count, grid = [], 0, context.grid
    wires = grid.wires.with_row_index("row").join(
        covered.select("line", "span").unique(), ["line", "span"]
    )
    wires = wires.unique(["line", "span"], keep="first", maintain_order=True)
    for start, end in _periods(covered):
        then = sa.select(forecasts).where(forecasts.c.last_at >= start, forecasts.c.first_at <= end)
        weather = overlaid(None, connection.execute(then.order_by(forecasts.c.id)))
        if (
            weather is None
            or (weather := weather.filter(SECONDS.is_between(start, end))).is_empty()
        ):
            continue
        found = read_weather(open_table(weather.drop("received_at")))
        try:
            place = place_of_each_wire(grid.line, found, GREATEST_DISTANCE_KM)[0]
        except InputError:  # it was for an earlier line file
            continue
        inputs = [
            n for n in weather.columns if n in QUANTITIES and QUANTITIES[n].role is Role.WEATHER
        ]
        rows = weather.select(*inputs, "simulated", time=SECONDS, at=found.place).filter(
            found.member == 0
        )
        spans = wires.select("line", "span", "azimuth_deg", at=place[wires["row"].to_numpy()])
        _check_size(count := count + spans.height * rows["time"].n_unique())
        parts.append(spans.filter(pl.col("at") != NOWHERE).join(rows, "at").drop("at"))
    if not parts:
        return None
    rows = pl.concat(parts, how="diagonal_relaxed").sort("line", "span", "time")
    if "wind_from_deg" in rows:
        angle = wind.wind_line_angle_deg(
            wind_from_deg=rows["wind_from_deg"].to_numpy(),
            span_azimuth_deg=rows["azimuth_deg"].to_numpy(),
        )
        rows = rows.with_columns(
            wind_line_angle_deg=pl.Series(np.round(angle, 1), nan_to_null=True)
        )
    key = pl.format("{}\n{}", "line", "span").alias("tower")
    return _labelled(
        rows.with_columns(key).drop("azimuth_deg").rename({"span": "site"}),
        covered.with_columns(key),
        "tower",
    )


def _finished(table: pl.DataFrame) -> pl.DataFrame:
    keys = [name for name in ("time", "line", "site", "wire") if name in table]
    labels = [name for name in ("picture", *_LABELS) if name in table]
    table = table.with_columns(STAMPS).select(*keys, pl.exclude(*keys, *labels, "tower"), *labels)
    return table.select(each for each in table if each.count() or each.name in _LABELS)


def _write_with_pictures(connection: sa.Connection, table: pl.DataFrame, out: Path) -> None:
    nearest = 60 * NEAREST_MINUTES
    graded = table.filter(pl.col("level").is_not_null())
    shots = []
    for tower, first, last in (
        graded.group_by("tower").agg(a=pl.min("time"), b=pl.max("time")).rows()
    ):
        ids = connection.scalars(sa.select(sensors.c.id).where(sensors.c.tower == tower)).all()
        taken = pictures.between(connection, list(ids), first - nearest, last + nearest)
        shots += [(tower, e.time, f"pictures/{e.id}.{_suffix(e.media_type)}", e.id) for e in taken]
    schema = {"tower": pl.String, "time": pl.Float64, "picture": pl.String, "shot": pl.Int64}
    table = (
        table.with_row_index("row")
        .sort("time")
        .join_asof(
            pl.DataFrame(shots, schema, orient="row").sort("time"),
            on="time", by="tower", strategy="nearest", tolerance=nearest, check_sortedness=False,
        )
        .sort("row")
    )  # fmt: skip
    write_table(_finished(table.drop("row", "shot")), listed := out.with_suffix(".csv"))
    with zipfile.ZipFile(out, "w") as archive:
        archive.write(listed, "marks.csv", zipfile.ZIP_DEFLATED)
        for name, shot in table.select("picture", "shot").drop_nulls().unique().sort("shot").rows():
            archive.writestr(name, pictures.content(connection, shot)[0])


def _suffix(media_type: str) -> str:
    return media_type.rpartition("/")[2].rpartition("-")[2]
