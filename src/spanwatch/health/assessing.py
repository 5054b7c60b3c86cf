"""``spanwatch health assess``: the ice on the wire now, its growth, and its level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats
from spanwatch.errors import InputError
from spanwatch.files import PathLike, check_output
from spanwatch.health.sensors import Sensors, locate
from spanwatch.health.weighing import MOMENTS, NEGATIVE_MM, Weighing, column, temperature_c, weigh
from spanwatch.health.zeroing import read_zeros, write_zeros
from spanwatch.line.mechanics import CAUSES, Wires, bare, strain
from spanwatch.line.options import LineOptions
from spanwatch.line.spans import Line, read_line
from spanwatch.physics.ice import ice_mass_kg_m
from spanwatch.physics.levels import LEVELS, UNKNOWN, checked_thresholds, level_of
from spanwatch.quantities import QUANTITIES
from spanwatch.tables.flags import as_text, find_flags
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.table import Table
from spanwatch.tables.timeline import Timeline, ticks_in

_GROWTH_WINDOW_H, _LONGEST_GROWTH_WINDOW_H = 3, 12
_LEAST_GROWTH_MM_H = 0.05
_SILENT_H = 3
_SENSORS_TRACED, _MOST_POINTS = 6, 400
STRING_COLUMNS = tuple(
    f"{moment}{name}"
    for moment in MOMENTS
    for name in ("tension_n", "deflection_deg", "inclination_deg")
)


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
    has_forces = _require_columns(table)
    sensors, wires = locate(table, line), Wires.of(line.wires)
    timeline = table.timeline or Timeline(None, table.series_codes)
    own = wires[np.maximum(sensors.before, sensors.after)]
    saved = read_zeros(zeros)
    weighing = (
        weigh(table, line, wires, sensors, timeline, saved)
        if has_forces
        else _as_measured(table, own)
    )
    found = [
        flag
        for flag in find_flags(table)
        if flag.column in (None, "air_temp_c", "radial_ice_mm", *STRING_COLUMNS)
    ]
    stuck = np.isin(
        np.arange(len(table)),
        [
            row
            for flag in found
            if flag.fault == "stuck" and flag.column == "tension_n"
            for row in flag.rows
        ],
    )
    faults = {"sensor fault: the tension is stuck": stuck & has_forces, **weighing.faults}
    string_problem = sensors.string_problem if has_forces else None
    reason = pl.select(
        pl.coalesce(
            sensors.problem,
            string_problem,
            *(pl.when(pl.Series(rows)).then(pl.lit(text)) for text, rows in faults.items()),
        )
    ).to_series()
    unknown = np.where(reason.is_null().to_numpy(), 0, np.nan)

    mass = np.maximum(weighing.ice_kg_m, 0) + unknown
    thickness, ratio, cause = _graded(
        wires, sensors, mass, weighing.wind_load_n_m, temperature_c(table)
    )
    growth = _growth_mm_h(thickness, timeline)
    to_go = np.maximum(own.design_ice_mm - thickness, 0)
    marks = [(str(flag), flag.rows) for flag in found]
    doubts: dict[str, Booleans] = weighing.flags | {
        "temperature assumed": np.isnan(column(table, "air_temp_c")) & ~np.isnan(mass)
    }
    marks += [(text, np.flatnonzero(rows)) for text, rows in doubts.items()]
    numbers = {
        "radial_ice_mm": thickness,
        "radial_ice_low_mm": np.maximum(weighing.range_mm[0], 0) + unknown,
        "radial_ice_high_mm": np.maximum(weighing.range_mm[1], 0) + unknown,
        "ice_kg_m": mass,
        "share_of_design": thickness / own.design_ice_mm,
        "growth_mm_h": growth,
        "hours_to_limit": np.where(
            to_go == 0, 0, to_go / np.where(growth > _LEAST_GROWTH_MM_H, growth, np.nan)
        ),
        "health": np.clip(ratio, 0, 1),
    }
    results = {
        name: pl.Series(values.round(4), nan_to_null=True) for name, values in numbers.items()
    } | {
        "level": pl.Series(level_of(ratio=ratio, thresholds=thresholds)).replace(UNKNOWN, None),
        "cause": pl.Series([*CAUSES, None]).gather(
            np.where(np.isnan(ratio), len(CAUSES), cause).astype(np.int64)
        ),
        "reason": reason,
        "flags": as_text(marks, len(table)),
    }
    rows = pl.DataFrame(
        results
        | {
            "sensor": table.series,
            "time": table["time"],
            "tower": sensors.tower,
            "is_earth": sensors.is_earth,
        }
    ).sort("time", maintain_order=True)
    latest = _latest(rows)
    notes = [*line.notes, *table.cells.notes]
    if zeros:
        write_zeros(zeros, saved | weighing.zeros)
    elif weighing.zeros:
        notes.append(
            f"Sensors zeroed on ice-free periods: {len(weighing.zeros):,}. --zeros FILE saves"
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


def _require_columns(table: Table) -> bool:
    """Check the columns, and tell whether there are forces to weigh."""
    given = [name for name in (*STRING_COLUMNS, "air_temp_c") if table.name_of(QUANTITIES[name])]
    has_forces = any(name.endswith("tension_n") for name in given)
    if not has_forces and not table.name_of(QUANTITIES["radial_ice_mm"]):
        raise InputError(
            f"{table.source}: no column gives tension_n or radial_ice_mm. Name one with --column"
            f' "HEADER=tension". {table.hint("tension")}'
        )
    table.require(
        [
            "time",
            "site",
            *(key for key in ("line", "wire") if key in table),
            *given,
            *([] if has_forces else ["radial_ice_mm"]),
        ]
    )
    return has_forces


def _as_measured(table: Table, wires: Wires) -> Weighing:
    thickness = column(table, "radial_ice_mm")
    faults = {
        "no ice reading": np.isnan(thickness),
        "sensor fault: the ice is below zero": thickness < NEGATIVE_MM,
    }
    mass = ice_mass_kg_m(radial_ice_mm=thickness, diameter_m=wires.diameter_m)
    return Weighing(mass, (thickness, thickness), np.zeros(len(table)), {}, faults, {})


def _graded(
    wires: Wires, sensors: Sensors, mass: Floats, wind_load_n_m: Floats, temp_c: Floats
) -> tuple[Floats, Floats, Floats]:
    """Return the thickness, and the health and cause of the worse of the tower's two spans."""
    sides = (
        wires[np.where(own < 0, other, own)]
        for own, other in ((sensors.before, sensors.after), (sensors.after, sensors.before))
    )
    first, second = (strain(each, bare(each, temp_c), mass, wind_load_n_m) for each in sides)
    return (
        second.radial_ice_mm,
        np.maximum(first.ratio, second.ratio),
        np.where(first.ratio > second.ratio, first.cause, second.cause),
    )


def _growth_mm_h(thickness: Floats, timeline: Timeline) -> Floats:
    """Return the change over the last three hours, or else since the sound reading before."""
    ordered, growth = timeline.ordered(thickness), np.full(len(thickness), np.nan)
    sound = np.flatnonzero(~np.isnan(ordered))
    ticks = timeline.ticks[sound]
    earlier = np.minimum(
        np.searchsorted(ticks, ticks - ticks_in(_GROWTH_WINDOW_H)),
        np.maximum(np.searchsorted(ticks, ticks) - 1, 0),
    )
    hours = (ticks - ticks[earlier]) / ticks_in(1)
    growth[sound] = (ordered[sound] - ordered[sound[earlier]]) / np.where(
        (hours > 0) & (hours <= _LONGEST_GROWTH_WINDOW_H), hours, np.nan
    )
    return timeline.restored(growth)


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
        action=pl.col("level").replace_strict(
            actions, default="Check the sensor; do not take it as clear"
        )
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
