"""What each reading says: its ice and level, and whether it calls for an alert of each kind."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.health.measuring import NO_ICE_READING, STUCK, measure
from spanwatch.health.sensors import locate
from spanwatch.health.weighing import NO_TENSION, SWINGING, column
from spanwatch.health.zeroing import Zero
from spanwatch.physics import galloping, wind
from spanwatch.physics.levels import LEVELS
from spanwatch.service.context import Context
from spanwatch.service.watch.hysteresis import BETWEEN, OFF, ON, RELEASE
from spanwatch.tables.flags import Flag, as_text, find_flags
from spanwatch.tables.read import open_table
from spanwatch.tables.records import feature_problems, read_records
from spanwatch.tables.table import Table
lazy from spanwatch.galloping.prediction import judge

KINDS = ("level", "galloping", "fault")
GALLOPING_AMPLITUDE_M = 0.5
RESULTS = pl.Schema(
    {
        **dict.fromkeys(("radial_ice_mm", "growth_mm_h", "hours_to_limit", "health"), pl.Float64()),
        "level": pl.Int64(),
        **dict.fromkeys(("cause", "reason", "flags"), pl.String()),
    }
)
NOT_ON_THE_LINE = "its tower is not in the line"
_ICE_COLUMNS = ("radial_ice_mm", "tension_n", "max_tension_n", "min_tension_n")


def weighs_ice(rows: pl.DataFrame) -> bool:
    """Tell whether these readings have anything that a level can come from."""
    return any(name in rows for name in _ICE_COLUMNS)


def judged(
    context: Context,
    rows: pl.DataFrame,
    zeros: dict[str, Zero],
    may_zero: Booleans,
    still_stuck: Booleans,
) -> tuple[pl.DataFrame, dict[str, Zero]]:
    """Return `RESULTS`, and each kind's `KIND_state` and `KIND_message`; and the new zeros."""
    table = open_table(rows)
    flags = find_flags(table)
    if weighs_ice(rows):
        flags_now = [*flags, Flag("tension_n", "stuck", np.flatnonzero(still_stuck))]
        found, _, _, zeros, swinging = measure(
            table, context.grid.line, context.thresholds, flags_now, zeros, may_zero
        )
        results = pl.DataFrame(found).select(RESULTS.names()).cast(RESULTS)
    else:
        results, swinging = RESULTS.to_frame().clear(len(table)), np.zeros(len(table), np.bool_)
        results = results.with_columns(flags=as_text(((str(f), f.rows) for f in flags), len(table)))
    unsound = {str(flag): _unsound_rows(flag) for flag in flags}
    return results.with_columns(
        **level_signal(context),
        **_fault_signal(table, as_text(unsound.items(), len(table))),
        **_galloping_signal(context, table, results, flags, swinging),
    ), zeros


def level_signal(context: Context) -> dict[str, pl.Expr]:
    """Return the state and the words for a table's `level`, `health` and `radial_ice_mm`."""
    alert_at, level = context.settings.alert_at, pl.col("level")
    names = {number: each.name.lower() for number, each in enumerate(LEVELS)}
    return {
        "level_state": pl.when(level >= alert_at)
        .then(ON)
        .when(pl.col("health") >= RELEASE * context.thresholds[alert_at - 1])
        .then(BETWEEN)
        .when(level.is_not_null())
        .then(OFF),
        "level_message": pl.format(
            "Level {}, {}: {} mm of radial ice",
            level,
            level.replace_strict(names, default=None),
            pl.col("radial_ice_mm").round(1),
        ),
    }


def is_stuck() -> pl.Expr:
    """Mark the results whose load cell is stuck."""
    return pl.col("reason") == STUCK


def _unsound_rows(flag: Flag) -> Integers:
    if flag.fault == "out of range":
        return flag.rows
    return flag.rows[:0] if flag.rows_known_in_time is None else flag.rows_known_in_time


def _fault_signal(table: Table, unsound: pl.Series) -> dict[str, pl.Expr]:
    reason = pl.col("reason").replace(SWINGING, None)
    # One value that is missing is no fault, but two in a row are.
    is_missing = reason.is_in([NO_TENSION, NO_ICE_READING]).fill_null(False)
    is_lone = is_missing & ~is_missing.shift(1).over(pl.Series(table.series_codes)).fill_null(False)
    problem = pl.coalesce(pl.when(~is_lone).then(reason), unsound)
    return {
        "fault_state": pl.when(problem.is_not_null()).then(ON).when(~is_lone).then(OFF),
        "fault_message": "Faulty sensor: " + problem.str.strip_prefix("sensor fault: "),
    }


def _galloping_signal(
    context: Context, table: Table, results: pl.DataFrame, flags: list[Flag], swinging: Booleans
) -> dict[str, pl.Series | bool]:
    """It is on if any source says so, and unknown if one cannot tell and none says so."""
    is_reported = (
        table["galloping"].fill_null(False).to_numpy() if "galloping" in table.readable else False
    )
    sources: dict[str, Floats] = {
        "The terminal reports galloping": np.where(
            is_reported | (column(table, "amplitude_m") >= GALLOPING_AMPLITUDE_M), ON, OFF
        ),
        "The force swings widely, so the span may be galloping": np.where(swinging, ON, OFF),
    }
    has_wind = {"wind_speed_m_s", "normal_wind_m_s"} & set(table.readable)
    if has_wind and any(name in table.readable for name in _ICE_COLUMNS):
        ice, crosswind = results["radial_ice_mm"].to_numpy(), _crosswind(context, table, flags)
        index = galloping.galloping_index(radial_ice_mm=ice, normal_wind_m_s=crosswind)
        index[galloping.galloping_index(radial_ice_mm=ice, normal_wind_m_s=10.0) == 0] = 0
        sources["Galloping warning: there is enough ice in enough crosswind"] = np.select(
            [index >= galloping.WARNING_INDEX, index >= galloping.WATCH_INDEX, index >= 0],
            [ON, BETWEEN, OFF],
            np.nan,
        )
    if (model := context.model) and not feature_problems(table, model.feature_names, timed=True):
        verdict = judge(model, read_records(table, model.feature_names), flags)
        sources["The model predicts galloping"] = np.select(
            [verdict.predicted, verdict.judged], [ON, OFF], np.nan
        )
    states = np.array(list(sources.values()), np.float64)
    is_on = states == ON
    state = np.where(is_on.any(axis=0), ON, states.max(axis=0))
    return {
        "galloping_state": pl.Series(state, nan_to_null=True).cast(pl.Int64),
        "galloping_message": pl.Series(list(sources)).gather(is_on.argmax(axis=0)),
        # A steady force alone does not rule galloping out.
        "sees_galloping": len(sources) > 2
        or bool({"galloping", "amplitude_m"} & {*table.readable}),
    }


def _crosswind(context: Context, table: Table, flags: list[Flag]) -> Floats:
    """Return the wind across the more exposed of the tower's spans; all of it, if in doubt."""
    names = "wind_speed_m_s", "wind_from_deg", "wind_line_angle_deg", "normal_wind_m_s"
    sound: Mapping[str, Floats] = {name: column(table, name) for name in names}
    for flag in flags:
        if flag.column and flag.column in sound:
            sound[flag.column][_unsound_rows(flag)] = np.nan
    speed, bearing, angle, given = sound.values()
    sensors = locate(table, context.grid.line)
    azimuths = np.append(context.grid.line.wires["azimuth_deg"].to_numpy(), np.nan)
    before, after = (
        wind.normal_wind_m_s(
            wind_speed_m_s=speed,
            wind_line_angle_deg=np.where(np.isnan(angle), bearing - azimuths[side], angle),
        )
        for side in (sensors.before, sensors.after)
    )
    across = np.fmax(before, after)
    return np.where(np.isnan(given), np.where(np.isnan(across), speed, across), given)
