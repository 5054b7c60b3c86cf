"""Gives each reading its ice, its growth and its level, or the reason why it has none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.errors import InputError
from spanwatch.health.sensors import Sensors, locate
from spanwatch.health.weighing import MOMENTS, NEGATIVE_MM, Weighing, column, temperature_c, weigh
from spanwatch.health.zeroing import Zero
from spanwatch.line.mechanics import CAUSES, Wires, bare, strain
from spanwatch.line.spans import Line
from spanwatch.physics.ice import ice_mass_kg_m
from spanwatch.physics.levels import UNKNOWN, level_of
from spanwatch.quantities import QUANTITIES
from spanwatch.tables.flags import Flag, as_text
from spanwatch.tables.table import Table
from spanwatch.tables.timeline import Timeline, ticks_in

STUCK = "sensor fault: the tension is stuck"
NO_ICE_READING = "no ice reading"
STRING_COLUMNS = tuple(
    f"{moment}{name}"
    for moment in MOMENTS
    for name in ("tension_n", "deflection_deg", "inclination_deg")
)
_GROWTH_WINDOW_H, _LONGEST_GROWTH_WINDOW_H = 3, 12
_LEAST_GROWTH_MM_H = 0.05


class Measured(NamedTuple):
    """The result columns, the rows that bear each flag, and the zeros as they stand at the end."""

    results: dict[str, pl.Series]
    marks: list[tuple[str, Integers]]
    sensors: Sensors
    zeros: dict[str, Zero]


def measure(
    table: Table,
    line: Line,
    thresholds: Sequence[float],
    flags: Sequence[Flag],
    saved: dict[str, Zero],
    may_zero: Booleans | bool = True,
) -> Measured:
    """Weigh or take the ice of every row. Only the rows of `may_zero` can set a new zero."""
    has_forces = _require_columns(table)
    sensors, wires = locate(table, line), Wires.of(line.wires)
    timeline = table.timeline or Timeline(None, table.series_codes)
    own = wires[np.maximum(sensors.before, sensors.after)]
    weighing = (
        weigh(table, line, wires, sensors, timeline, saved, may_zero)
        if has_forces
        else _as_measured(table, own)
    )
    found = [
        flag
        for flag in flags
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
    faults = {STUCK: stuck & has_forces, **weighing.faults}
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
    return Measured(results, marks, sensors, weighing.zeros)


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
        NO_ICE_READING: np.isnan(thickness),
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
