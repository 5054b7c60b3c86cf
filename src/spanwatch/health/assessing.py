"""``spanwatch health assess``: the ice on the wire now, its growth, and its level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime

import polars as pl

from spanwatch.files import PathLike, check_output
from spanwatch.health.measuring import measure
from spanwatch.health.zeroing import read_zeros, write_zeros
from spanwatch.line.options import LineOptions
from spanwatch.line.spans import Line, read_line
from spanwatch.physics.levels import LEVELS, checked_thresholds
from spanwatch.tables.flags import find_flags
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table

CHECK_THE_SENSOR = "Check the sensor; do not take it as clear"
_SILENT_H = 3
_SENSORS_TRACED, _MOST_POINTS = 6, 400


@dataclass(frozen=True)
class SensorNow:
    """One sensor's last reading. `level` is None if it cannot be graded, or has fallen silent."""

    sensor: str
    time: datetime | None
    radial_ice_mm: float | None
    growth_mm_h: float | None
    hours_to_limit: float | None
    level: int | None
    cause: str | None
    reason: str | None
    flags: str | None
    action: str


@dataclass(frozen=True)
class Assessment:
    """The given rows with their ice and level, and each sensor's last state, worst first."""

    table: pl.DataFrame = field(repr=False)
    source: str
    simulated: bool
    rows: int
    unknown: int
    sensors: Sequence[SensorNow]
    flags: Mapping[str, int]
    traces: Mapping[str, Sequence[tuple[datetime, float | None]]] = field(repr=False)
    """The worst sensors' radial ice over time, thinned."""
    assumed: Sequence[str]
    notes: Sequence[str]


def assess(
    readings: TableSource,
    line: TableSource,
    *,
    zeros: PathLike | None = None,
    levels: str | Sequence[float] | None = None,
    line_options: LineOptions | None = None,
    options: ReadOptions | None = None,
) -> Assessment:
    """Turn load cells' forces and angles, or else a measured `radial_ice_mm`, into a level.

    `zeros` is a file that the sensors' zeros are read from, if it exists, and saved to.
    """
    thresholds, lines = checked_thresholds(levels), read_line(line, line_options, options)
    return assess_on(readings, lines, zeros, thresholds, options, other_headers=lines.headers)[0]


def assess_on(
    readings: TableSource,
    line: Line,
    zeros: PathLike | None,
    thresholds: Sequence[float],
    options: ReadOptions | None,
    *,
    other_headers: Sequence[str] | None,
) -> tuple[Assessment, pl.DataFrame]:
    """Return the assessment, and each sensor's last sound reading with its tower's row."""
    if zeros:
        check_output(zeros)
    table = open_table(readings, options, other_headers=other_headers)
    saved = read_zeros(zeros)
    results, marks, sensors, found = measure(table, line, thresholds, find_flags(table), saved)
    rows = pl.DataFrame(
        results
        | {
            "sensor": table.series,
            "time": table["time"],
            "tower": sensors.tower,
            "is_earth": sensors.is_earth,
        }
    ).sort("time", "health", maintain_order=True)  # of rows that conflict, the worst is the last
    latest = _latest(rows)
    notes = [*line.notes, *table.cells.notes]
    if zeros:
        write_zeros(zeros, saved | found)
    elif found:
        notes.append(
            f"Sensors zeroed on ice-free periods: {len(found):,}. --zeros FILE saves"
            " that for later files."
        )
    assessment = Assessment(
        table=table.with_results(results),
        source=table.source,
        simulated=table.is_simulated or line.simulated,
        rows=len(table),
        unknown=results["level"].null_count(),
        sensors=latest,
        flags={text: len(marked) for text, marked in marks if len(marked)},
        traces={each.sensor: _trace(rows, each.sensor) for each in latest[:_SENSORS_TRACED]},
        assumed=line.assumed,
        notes=notes,
    )
    return assessment, rows.drop_nulls(["level", "time"]).unique("sensor", keep="last")


def _latest(rows: pl.DataFrame) -> list[SensorNow]:
    behind_h = (pl.col("time").max() - pl.col("time")).dt.total_seconds() / 3600
    is_silent = (behind_h > _SILENT_H).fill_null(False)
    last = rows.unique("sensor", keep="last", maintain_order=True).with_columns(
        level=pl.when(~is_silent).then("level"),
        reason=pl.when(is_silent)
        .then(pl.format("silent for {} h", behind_h.round().cast(pl.Int64)))
        .otherwise("reason"),
    )
    actions = {level: each.action for level, each in enumerate(LEVELS)}
    last = last.with_columns(
        action=pl.col("level").replace_strict(actions, default=CHECK_THE_SENSOR)
    )
    last = last.sort(
        pl.col("level").cast(pl.Float64).fill_null(0.5),
        "health",
        descending=True,
        nulls_last=True,
        maintain_order=True,
    )
    return [
        SensorNow(*row) for row in last.select(each.name for each in fields(SensorNow)).iter_rows()
    ]


def _trace(rows: pl.DataFrame, sensor: str) -> list[tuple[datetime, float | None]]:
    own = rows.filter(sensor=sensor).drop_nulls("time")
    stretch = pl.int_range(pl.len()) // (own.height // _MOST_POINTS + 1)
    return (
        own.group_by(stretch.alias("stretch"), maintain_order=True)
        .agg(pl.col("time", "radial_ice_mm").max())
        .drop("stretch")
        .rows()
    )
