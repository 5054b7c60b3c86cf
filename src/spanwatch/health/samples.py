"""A table's sensors and pictures, as a health model sees them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.errors import raise_problems
from spanwatch.extras import require_extra
from spanwatch.files import PathLike
from spanwatch.health.descriptors import Described, describe
from spanwatch.health.encoding import Inputs
from spanwatch.health.measuring import STRING_COLUMNS, measure
from spanwatch.health.picture_paths import matched_pictures, named_pictures
from spanwatch.health.sensors import locate
from spanwatch.health.settings import Method, Recipe
from spanwatch.line.spans import Line
from spanwatch.physics import air, wind
from spanwatch.physics.levels import THRESHOLDS
from spanwatch.physics.phase import WET_SNOW_WET_BULB_C
from spanwatch.quantities import BY_ANY_NAME, Kind
from spanwatch.tables.cleaning import cleaned_as_in_the_paper
from spanwatch.tables.flags import Flag
from spanwatch.tables.read import TableSource
from spanwatch.tables.records import Records, feature_problems, kind_of, read_records
from spanwatch.tables.table import Table
from spanwatch.tables.timeline import Timeline

WEIGHED = ("ice_from_tension_mm", "share_of_design")
CROSSWIND = "wind_across_span_m_s"
FROM_THE_LINE = (*WEIGHED, CROSSWIND)
DERIVED = frozendict(
    wet_bulb_c=("air_temp_c", "humidity_pct"),
    freezing=("air_temp_c", "humidity_pct"),
    normal_wind_m_s=("wind_speed_m_s", "wind_line_angle_deg"),
)
"""What the default method adds, each with the readings that it is made from."""
PICTURE = "picture"
_WIRE_DATA = ("diameter", "bundle")


@dataclass(frozen=True)
class Sensors:
    """The readings that a model takes, in the paper's two groups."""

    weather: Sequence[str]
    mechanical: Sequence[str]

    @property
    def names(self) -> list[str]:
        """Both groups."""
        return [*self.weather, *self.mechanical]

    def without(self, names: Collection[str]) -> Sensors:
        """Return the others."""
        groups = self.weather, self.mechanical
        return Sensors(*([name for name in group if name not in names] for group in groups))


@dataclass(frozen=True)
class Samples:
    """One entry for each row of a table. A missing, impossible or stuck reading is NaN."""

    records: Records
    paths: Sequence[Path | None]
    pictures: Described
    flags: Sequence[Flag]
    notes: Sequence[str]

    def lacking(self, names: Collection[str]) -> Samples:
        """Return the samples as if these sensors, or the camera, had failed."""
        lost = {*names, *(WEIGHED if any(map(makes_levels, names)) else ())}
        readings = {
            name: values * np.nan if name in lost else values
            for name, values in self.records.readings.items()
        }
        pictures = Described({}, ["lost"] * len(self.paths)) if PICTURE in lost else self.pictures
        return replace(self, records=replace(self.records, readings=readings), pictures=pictures)

    def inputs(self, sensors: Sensors, method: Method, held_out: Booleans | bool = False) -> Inputs:
        """Clean the readings, carrying nothing between the held-out rows and the others."""
        records = self.records
        readings = {name: records.readings[name] for name in sensors.names}
        sensed = np.zeros(len(records), np.bool_)
        for name, values in readings.items():
            if not is_wire_data(name):
                sensed |= ~np.isnan(values)
        if method == "paper" and records.time is not None:
            timeline = Timeline(records.time, 2 * records.series + held_out)
            cleaned = cleaned_as_in_the_paper(readings, timeline)
            readings = {name: values for name, (values, _) in cleaned.items()}
        columns = with_physics(readings) if method == "auto" else readings
        matrix = np.reshape(list(columns.values()), (len(columns), len(records))).T
        return Inputs(list(columns), matrix, sensed, self.pictures.matrices, self.pictures.seen)


def is_wire_data(name: str) -> bool:
    """Tell whether a column describes the wire, and so says nothing of its state."""
    return name in BY_ANY_NAME and BY_ANY_NAME[name].stem in _WIRE_DATA


def makes_levels(name: str) -> bool:
    """Tell whether the physics takes a level from this reading, or from one just like it."""
    return is_string_reading(name) or weighs_ice(name)


def is_string_reading(name: str) -> bool:
    """Tell whether a column is a force or an angle of any string, as `earth_tension_n` is."""
    quantity = BY_ANY_NAME.get(name)
    return quantity.name in STRING_COLUMNS if quantity else name.endswith(STRING_COLUMNS)


def weighs_ice(name: str) -> bool:
    """Tell whether a reading shows the load itself. An angle alone does not."""
    full = BY_ANY_NAME[name].name if name in BY_ANY_NAME else name
    is_force = is_string_reading(name) and full.endswith("tension_n")
    return is_force or full in ("radial_ice_mm", *WEIGHED)


def with_physics(readings: Mapping[str, Floats]) -> dict[str, Floats]:
    """Add the `DERIVED` columns where they can be had, and open out bearings."""
    columns: dict[str, Floats] = {}
    for name, values in readings.items():
        if kind_of(name) is Kind.BEARING:
            angle = np.radians(values)
            columns |= {f"{name} east": np.sin(angle), f"{name} north": np.cos(angle)}
        else:
            columns[name] = values
    if readings.keys() >= set(DERIVED["wet_bulb_c"]):
        columns["wet_bulb_c"] = air.wet_bulb_c(
            air_temp_c=readings["air_temp_c"], humidity_pct=readings["humidity_pct"]
        )
        # A few degrees decide between water and ice, and a scale of the whole year blurs them.
        columns["freezing"] = np.interp(columns["wet_bulb_c"], WET_SNOW_WET_BULB_C, [1, 0])
    if readings.keys() >= set(DERIVED["normal_wind_m_s"]):
        columns.setdefault(
            "normal_wind_m_s",
            wind.normal_wind_m_s(
                wind_speed_m_s=readings["wind_speed_m_s"],
                wind_line_angle_deg=readings["wind_line_angle_deg"],
            ),
        )
    return columns


def from_the_line(table: Table, flags: Sequence[Flag], line: Line) -> dict[str, Floats]:
    """Return what the physics makes of each row: any of `FROM_THE_LINE`, and its `level`."""
    found = {}
    if any(name in BY_ANY_NAME and weighs_ice(name) for name in table.columns):
        results = measure(table, line, THRESHOLDS, flags, {}).results
        results[WEIGHED[0]] = results["radial_ice_mm"]
        found = {name: results[name].cast(pl.Float64).to_numpy() for name in (*WEIGHED, "level")}
    if {"wind_speed_m_s", "wind_from_deg"} <= set(table.readable):
        sensors = locate(table, line)
        azimuths = np.append(line.wires["azimuth_deg"].to_numpy(), np.nan)
        readings = read_records(table, ["wind_speed_m_s", "wind_from_deg"], timed=False).readings
        found[CROSSWIND] = wind.normal_wind_m_s(
            wind_speed_m_s=readings["wind_speed_m_s"],
            wind_line_angle_deg=readings["wind_from_deg"]
            - azimuths[np.maximum(sensors.before, sensors.after)],
        )
    return found


def read_samples(
    table: Table,
    source: TableSource,
    flags: Sequence[Flag],
    sensors: Sensors,
    recipe: Recipe,
    physics: Mapping[str, Floats],
    picture_folder: PathLike | None,
    *,
    with_pictures: bool = True,
) -> Samples:
    """Read the sensors and the pictures. A sensor with no column is missing in every row."""
    own = [name for name in sensors.names if name not in FROM_THE_LINE and _is_given(table, name)]
    raise_problems(table.source, feature_problems(table, own, timed=True))
    records, notes = read_records(table, own), list(table.cells.notes)
    missing = np.full(len(table), np.nan)
    readings = {
        name: records.readings.get(name, physics.get(name, missing)).copy()
        for name in sensors.names
    }
    flags = [flag for flag in flags if flag.column in readings]
    for flag in flags:
        if flag.column and flag.rows_known_in_time is not None:
            readings[flag.column][flag.rows_known_in_time] = np.nan
    paths: list[Path | None] = [None] * len(table)
    if with_pictures and picture_folder:
        paths, account = matched_pictures(table, picture_folder)
        notes.append(account)
    elif with_pictures:
        paths = named_pictures(table, source)
    if recipe.pictures == "deep" and any(paths):
        require_extra("deep")
    records = replace(records, readings=readings)
    return Samples(records, paths, describe(paths, recipe), flags, notes)


def picture_problems(samples: Samples) -> dict[str, Integers]:
    """Return the rows that have each problem with their picture."""
    problems = pl.DataFrame({"why": samples.pictures.problems}, {"why": pl.String})
    grouped = problems.with_row_index().drop_nulls().group_by("why", maintain_order=True).all()
    return {why: np.array(rows, np.int64) for why, rows in grouped.iter_rows()}


def _is_given(table: Table, name: str) -> bool:
    """A column in another unit than the model's counts, so that the reader can say so."""
    return name in table or (name in BY_ANY_NAME and table.name_of(BY_ANY_NAME[name]) is not None)
