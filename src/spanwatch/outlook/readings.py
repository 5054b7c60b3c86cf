"""A weather table's rows as arrays, in the units that physics needs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.episodes import usual_step
from spanwatch.errors import InputError
from spanwatch.learn.splits import DAY, HOUR
from spanwatch.physics import air
from spanwatch.physics.phase import Falling
from spanwatch.quantities import PRECIPITATION_TYPES, QUANTITIES
from spanwatch.tables.flags import find_flags, out_of_range
from spanwatch.tables.table import Table
from spanwatch.tables.timeline import LONGEST_FILL_H, Timeline, seconds_of

NEEDED = frozendict(
    air_temp_c="temperature", wind_speed_m_s="wind", precipitation_mm_h="precipitation"
)
_GIVEN = (
    "air_temp_c", "wind_speed_m_s", "precipitation_mm", "wind_gust_m_s", "wind_from_deg",
    "humidity_pct", "dew_point_c", "pressure_hpa", "visibility_m", "cloud_base_m",
    "warmest_aloft_c", "wind_height_m",
)  # fmt: skip
_LONGEST_STEP_H = 6
_SAFELY_WARM_C = 3
_STRAY_GAP, _FEW_STAMPS = 330 * DAY, 3
_LONGEST_FORECAST = 120 * DAY


@dataclass(frozen=True)
class Readings:
    """One entry for each row of the table. A column that the table lacks is all NaN.

    Attributes
    ----------
    order
        The rows to use, by series and time. Of rows with one key it has the wettest.
    places
        One row a place, with its name, `line`, `site`, `latitude`, `longitude` and `elevation_m`.
    """

    table: Table
    time: Floats
    zoned: bool
    place: Integers
    member: Integers
    order: Integers
    interval_h: Floats
    columns: dict[str, Floats]
    places: pl.DataFrame
    assumed: list[str]
    not_assessed: list[str]
    notes: list[str]

    @property
    def series(self) -> Integers:
        """Each row's place and member as one number."""
        return self.place * (int(self.member.max()) + 1) + self.member


def read_weather(table: Table) -> Readings:
    """Return a table's weather, or list all that physics cannot do without."""
    given = [
        name
        for number, name in enumerate(_GIVEN)
        if number < len(NEEDED) or table.name_of(QUANTITIES[name])
    ]
    table.require(
        [
            "time",
            *given,
            *(name for name in ("line", "site", "member", "precipitation_type") if name in table),
        ]
    )
    time, zoned = seconds_of(table["time"])
    if np.isnan(time).all():
        raise InputError(f"{table.source}: no row has a time. Fill in the time column.")
    _refuse_stray_dates(table, time)
    columns = {name: np.full(len(table), np.nan) for name in _GIVEN}
    for name in given:
        values = table[name].to_numpy()
        columns[name] = np.where(out_of_range(name, values), np.nan, values)
    place, places = _places(table)
    member = _codes(table["member"]) if "member" in table else np.zeros(len(table), np.int64)
    series = place * (member.max() + 1) + member

    order = np.lexsort((-np.nan_to_num(columns["precipitation_mm"], nan=-1), time, series))
    order = order[~np.isnan(time[order])]
    order = order[np.append(True, (np.diff(series[order]) != 0) | (np.diff(time[order]) != 0))]
    if (step_s := usual_step(time[order], series[order])) > _LONGEST_STEP_H * HOUR:
        raise InputError(
            f"{table.source}: its rows are {step_s / HOUR:g} h apart. Ice needs weather at least"
            f" every {_LONGEST_STEP_H} h."
        )
    interval_h = Timeline(time, series).intervals_h(step_s)
    columns["precipitation_mm_h"] = columns.pop("precipitation_mm") / interval_h
    notes = list(table.cells.notes)
    if spare := len(table) - len(order):
        notes.append(
            f"{spare:,} rows have no time, or the time and place of another row. Of those, the"
            " wettest was used."
        )
    columns |= (
        _humidities(columns) | _kinds(table, time, notes) | {"wind_stuck": np.zeros(len(table))}
    )
    for flag in find_flags(table):
        if (flag.column, flag.fault) == ("wind_speed_m_s", "stuck"):
            columns["wind_stuck"][flag.rows] = 1
    return Readings(
        table,
        time,
        zoned,
        place,
        member,
        order,
        interval_h,
        columns,
        places,
        *_account(columns),
        notes,
    )


def bridged(values: Floats, clock_h: Floats, interval_h: Floats | float = 1.0) -> Floats:
    """Interpolate across gaps of up to three hours. On `clock_h` the series lie far apart."""
    known = ~np.isnan(values)
    if known.all() or not known.any():
        return values
    stamps, gaps = clock_h[known], np.flatnonzero(~known)
    after = np.searchsorted(stamps, clock_h[gaps])
    inside = (after > 0) & (after < len(stamps))
    gaps, after = gaps[inside], after[inside]
    starts = (clock_h - interval_h)[known]
    gaps = gaps[starts[after] - stamps[after - 1] <= LONGEST_FILL_H + 1e-6]
    filled = values.copy()
    filled[gaps] = np.interp(clock_h[gaps], stamps, values[known])
    return filled


def complete(columns: dict[str, Floats], clock_h: Floats, interval_h: Floats | float) -> None:
    """Bridge short gaps in place, and add `bridged`, `known`, `in_doubt` and `wet_bulb_c`."""
    given = _has_all(columns)
    for name in (*NEEDED, "humidity_pct", "pressure_hpa", "wind_height_m"):
        columns[name] = bridged(columns[name], clock_h, interval_h)
    known = _has_all(columns)
    if (unpointed := known & ~given & np.isnan(columns["wind_from_deg"])).any():
        east, north = (
            bridged(part(np.radians(columns["wind_from_deg"])), clock_h, interval_h)
            for part in (np.sin, np.cos)
        )
        columns["wind_from_deg"] = np.where(
            unpointed, np.degrees(np.arctan2(east, north)) % 360, columns["wind_from_deg"]
        )
    # Bridged precipitation is of the kind that fell on either side, the worse if they differ.
    rows = np.flatnonzero(
        known & ~given & np.isnan(columns["falling"]) & (columns["precipitation_mm_h"] > 0)
    )
    if len(rows) and len(sound := np.flatnonzero(given)):
        after = np.searchsorted(sound, rows)
        sides = (columns["falling"][sound.take(each, mode="clip")] for each in (after - 1, after))
        columns["falling"][rows] = np.fmin(*sides)
    columns["pressure_hpa"] = np.nan_to_num(columns["pressure_hpa"], nan=air.STANDARD_PRESSURE_HPA)
    columns["wind_height_m"] = np.nan_to_num(columns["wind_height_m"], nan=10)
    columns["wet_bulb_c"] = air.wet_bulb_c(
        air_temp_c=columns["air_temp_c"],
        humidity_pct=np.fmin(columns["humidity_pct"], 100),
        pressure_hpa=columns["pressure_hpa"],
    )
    marks = {
        "known": known,
        "bridged": known & ~given,
        "in_doubt": ~known & ~(columns["air_temp_c"] > _SAFELY_WARM_C),
    }
    columns |= {name: each.astype(np.float64) for name, each in marks.items()}


def _refuse_stray_dates(table: Table, time: Floats) -> None:
    """Every hour between a mistyped year and the rest would be worked out, as unknown."""
    stamps = np.unique(time[~np.isnan(time)])
    for gap in np.flatnonzero(np.diff(stamps) > _STRAY_GAP):
        if len(side := min(stamps[: gap + 1], stamps[gap + 1 :], key=len)) <= _FEW_STAMPS:
            place = table.cells.place(int(np.argmax(time == side[0])))
            raise InputError(
                f"{table.source}: {place} has a stray date, about a year or more from the rest."
                " Correct it, or remove the row."
            )


def _has_all(columns: Mapping[str, Floats]) -> Booleans:
    return np.asarray(~np.isnan(sum(columns[name] for name in NEEDED)))


def _codes(names: pl.Series) -> Integers:
    return names.fill_null("").rank("dense").to_numpy().astype(np.int64) - 1


def _places(table: Table) -> tuple[Integers, pl.DataFrame]:
    schema = {
        "line": pl.String,
        "site": pl.String,
        "latitude": pl.Float64,
        "longitude": pl.Float64,
        "elevation_m": pl.Float64,
    }
    rows = pl.DataFrame({"name": table.places}).with_columns(
        table[name] if name in table.readable else pl.lit(None, kind).alias(name)
        for name, kind in schema.items()
    )
    stamps = pl.DataFrame(
        [table[name] for name in ("time", "member", "wire") if name in table.readable]
    )
    if not rows["site"].count() and rows["latitude"].count() and stamps.is_duplicated().any():
        rows = rows.with_columns(
            name=pl.format("{} {}, {}", "name", "latitude", "longitude").str.strip_chars()
        )
    codes = _codes(rows["name"])
    places = (
        rows.with_columns(code=codes)
        .group_by("code")
        .agg(
            pl.col("name", "line", "site").first(),
            pl.col("latitude", "longitude", "elevation_m").median(),
        )
    )
    return codes, places.sort("code")


def _humidities(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    from_dew_point = air.humidity_pct(
        air_temp_c=columns["air_temp_c"], dew_point_c=columns["dew_point_c"]
    )
    return {
        "humidity_pct": np.where(
            np.isnan(columns["humidity_pct"]), from_dew_point, columns["humidity_pct"]
        )
    }


def _kinds(table: Table, time: Floats, notes: list[str]) -> dict[str, Floats]:
    if "precipitation_type" not in table:
        return {"falling": np.full(len(table), np.nan), "mixed": np.zeros(len(table))}
    falling = (
        table["precipitation_type"]
        .cast(pl.Enum(PRECIPITATION_TYPES))
        .to_physical()
        .cast(pl.Float64)
        .to_numpy()
    )
    is_modelled = "modelled" in table.readable and table["modelled"].all()
    if (
        is_modelled
        and np.nanmax(time) - np.nanmin(time) > _LONGEST_FORECAST
        and not (falling <= Falling.FREEZING_DRIZZLE).any()
    ):
        notes.append(
            "This looks like a reanalysis, which cannot report freezing rain, so its snow counts"
            " as of unknown type."
        )
        falling = np.where(falling == Falling.SNOW, np.nan, falling)
    return {
        "falling": falling.copy(),
        "mixed": table["mixed_precipitation"].fill_null(False).cast(pl.Float64).to_numpy(),
    }


def _account(columns: Mapping[str, Floats]) -> tuple[list[str], list[str]]:
    def lacks(*names: str) -> bool:
        return all(np.isnan(columns[name]).all() for name in names)

    assumed = {
        "The air is saturated, for want of humidity": lacks("humidity_pct"),
        "Wind was measured 10 m up": lacks("wind_height_m"),
        "Pressure is 1013 hPa": lacks("pressure_hpa"),
        "The type of precipitation follows from temperature, as none is given": lacks("falling"),
    }
    not_assessed = {
        "Rime and freezing mist, for want of visibility or a cloud base": lacks(
            "visibility_m", "cloud_base_m"
        ),
        "Freezing mist, for want of visibility": lacks("visibility_m")
        and not lacks("cloud_base_m"),
    }
    return [each for each, holds in assumed.items() if holds], [
        each for each, holds in not_assessed.items() if holds
    ]
