"""Made-up lines, with a forecast of an ice storm and the load cells' readings before it."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import polars as pl

from spanwatch.arrays import Floats
from spanwatch.errors import InputError
from spanwatch.files import PathLike, make_folder
from spanwatch.line.mechanics import Wires
from spanwatch.line.spans import PHASE, read_line
from spanwatch.physics import air, cable, glaze, strings
from spanwatch.physics.ice import ice_mass_kg_m
from spanwatch.simulation import LINE_TOWERS
from spanwatch.simulation.winter import wander
from spanwatch.tables.write import write_table

FILE_NAMES = ("line.csv", "weather.csv", "readings.csv")
MAX_TOWERS = 1_000_000
_FEWEST_TOWERS = 8  # with fewer, no tower could carry a load cell
_FORECAST_H, _READINGS_H = 168, 72
_MOST_TOWERS_A_LINE = 100
_MOST_SENSORS = 300
_KM_A_DEGREE = 111.2
_PLACE_DEG = 0.1
_STRING_WEIGHT_N = 800.0


@dataclass(frozen=True)
class SimulatedLine:
    """A tower list, a week's hourly forecast, and the three days of readings before it."""

    line: pl.DataFrame = field(repr=False)
    weather: pl.DataFrame = field(repr=False)
    readings: pl.DataFrame = field(repr=False)

    def write(self, folder: PathLike) -> list[Path]:
        """Write the three tables into a folder, and return their paths."""
        paths = [make_folder(folder) / name for name in FILE_NAMES]
        for table, path in zip((self.line, self.weather, self.readings), paths, strict=True):
            write_table(table, path)
        return paths


def simulate_line(
    towers: int = LINE_TOWERS, seed: int = 0, start: date | None = None
) -> SimulatedLine:
    """Return tables marked ``simulated``. The forecast starts on the day `start`, or else today."""
    if not _FEWEST_TOWERS <= towers <= MAX_TOWERS:
        raise InputError(
            f"--rows must be from {_FEWEST_TOWERS} to {MAX_TOWERS:,} towers; got {towers:,}."
        )
    random = np.random.default_rng(seed)
    first = np.datetime64(start or datetime.now(UTC).date(), "us")
    line = _towers(random, towers)
    tables = line, _forecast(random, line, first), _readings(random, line, first)
    return SimulatedLine(
        *(
            each.with_columns(pl.col("^time$").dt.replace_time_zone("UTC"), simulated=True)
            for each in tables
        )
    )


def _towers(random: np.random.Generator, count: int) -> pl.DataFrame:
    size = min(_MOST_TOWERS_A_LINE, -(-count // 2))
    line, place = np.divmod(np.arange(count), size)
    lines = int(line[-1]) + 1
    is_corner = place % 10 == 0
    heading = np.radians(60 + 70 * line + np.cumsum(is_corner * random.normal(0, 25, count)))
    step_km = random.uniform(0.26, 0.4, count)
    origins = random.uniform(0, 4 * np.sqrt(lines), (2, lines))
    walked = (np.cumsum(np.roll(step_km * part(heading), 1)) for part in (np.cos, np.sin))
    north_km, east_km = (
        each - each[line * size] + origin[line]
        for each, origin in zip(walked, origins, strict=True)
    )
    is_light = line % 2 == 1
    return pl.DataFrame(
        {
            "line": [
                f"{'Valley' if number % 2 else 'Ridge'}{f' {number // 2 + 1}' if lines > 2 else ''}"
                for number in line.tolist()
            ],
            "tower": [f"T{number + 1}" for number in place.tolist()],
            "latitude": (46 + north_km / _KM_A_DEGREE).round(6),
            "longitude": (
                -75 + east_km / (_KM_A_DEGREE * np.cos(np.radians(46 + north_km / _KM_A_DEGREE)))
            ).round(6),
            "conductor": np.where(is_light, "Hawk", "Drake"),
            "design_ice_mm": np.where(is_light, 25, 15),
            "attachment_height_m": np.where(is_light, 19, 26),
            "elevation_m": (np.where(is_light, 180, 330) + 45 * np.sin(place / 6 + line)).round(),
            "kind": np.where(is_corner, "tension", "suspension"),
            "horizontal_tension_n": np.where(is_light, 17_000, 28_000),
            "reference_temp_c": 15,
            "spare_clearance_m": random.uniform(2.5, 6, count).round(1),
            "phase_dx_m": np.where(is_light, 5.0, 1.5),
            "phase_dz_m": np.where(is_light, 0.0, 7.5),
            "voltage_kv": np.where(is_light, 115, 230),
            "rating_a": np.where(is_light, 660, 900),
            "string_weight_n": _STRING_WEIGHT_N,
        }
    )


def _forecast(
    random: np.random.Generator, line: pl.DataFrame, first: np.datetime64
) -> pl.DataFrame:
    """Freezing rain on the second day, a gale behind it, and a thaw on the fifth."""
    places = line.select(
        (pl.col("latitude", "longitude") / _PLACE_DEG).round() * _PLACE_DEG
    ).unique(maintain_order=True)
    hour = np.arange(1, _FORECAST_H + 1)

    def shaped(hours: list[int], values: list[float], noise: float) -> Floats:
        return np.interp(hour, hours, values) + noise * (
            wander(random, len(hour), 6) + random.normal(0, 1, (places.height, 1))
        )

    temp = shaped([0, 30, 48, 72, 96, 120, 168], [-3, -1.5, -2, -7, -2, 5, 3], 0.3)
    rain = np.interp(hour, [26, 33, 42, 48], [0, 1.5, 1.2, 0]) * np.exp(shaped([0], [0], 0.12))
    wind = np.abs(shaped([0, 30, 46, 58, 74, 168], [2.5, 4, 5, 10, 3, 3], 0.3))
    columns = {
        "air_temp_c": temp,
        "humidity_pct": shaped([0, 28, 48, 64, 168], [82, 96, 96, 78, 80], 1).clip(0, 100),
        "wind_speed_m_s": wind,
        "wind_gust_m_s": 1.5 * wind,
        "wind_from_deg": shaped([0, 44, 56, 168], [70, 40, -50, -100], 4) % 360,
        "precipitation_mm": rain,
    }
    rows = places[np.repeat(np.arange(places.height), len(hour))].select(
        pl.col("latitude", "longitude").round(2),
        elevation_m=200,
        time=np.tile(first + hour * np.timedelta64(1, "h"), places.height),
    )
    rows = rows.with_columns(**{name: values.ravel().round(1) for name, values in columns.items()})
    falling = (
        pl.when(pl.col("precipitation_mm") > 0)
        .then(pl.lit("freezing_rain"))
        .otherwise(pl.lit("none"))
    )
    return rows.with_columns(
        precipitation_type=falling,
        visibility_m=pl.when(pl.col("precipitation_mm") > 0).then(4000).otherwise(20_000),
        modelled=True,
    )


@dataclass(frozen=True)
class LoadCells:
    """Monitored suspension towers: the span that each begins, and the wires on its two sides."""

    spans: pl.DataFrame
    before: Wires
    after: Wires

    def read(self, thickness: Floats, temp: Floats, crosswind: Floats) -> tuple[Floats, Floats]:
        """Return each string's true force and its swing, as ``[cell, step]``."""
        before, after = self.before, self.after
        weight = cable.weight_n_m(
            mass_kg_m=after.mass_kg_m
            + ice_mass_kg_m(radial_ice_mm=thickness, diameter_m=after.diameter_m)
        )
        blown = cable.wind_load_n_m(
            normal_wind_m_s=crosswind,
            diameter_m=after.diameter_m + thickness / 500,
            air_density_kg_m3=air.density_kg_m3(temp_c=temp),
        )
        carried = (before.length_m + after.length_m) / 2
        slopes = before.rise_m / before.length_m - after.rise_m / after.length_m
        vertical = strings.carried_force_n(
            weight_n_m=weight,
            tension_n=after.tension(np.hypot(weight, blown), temp),
            string_weight_n=_STRING_WEIGHT_N,
            carried_m=carried,
            slopes=slopes,
        )
        swing = cable.swing_deg(
            wind_load_n_m=blown * carried, weight_n_m=vertical - _STRING_WEIGHT_N / 2
        )
        return vertical / np.cos(np.radians(swing)), swing


def load_cells(towers: pl.DataFrame) -> LoadCells:
    """Put a load cell on every tenth tower."""
    spans = read_line(towers.head(10 * _MOST_SENSORS + 2)).wires.filter(wire=PHASE)
    rows = np.flatnonzero(
        (spans["kind"] == "suspension").to_numpy() & (np.arange(spans.height) % 10 == 2)
    )
    return LoadCells(spans[rows], *(Wires.of(spans)[each][:, None] for each in (rows - 1, rows)))


def _readings(
    random: np.random.Generator, towers: pl.DataFrame, first: np.datetime64
) -> pl.DataFrame:
    """A mild day to zero on, and then a light freezing rain, seen by load cells with offsets."""
    cells = load_cells(towers)
    rows = np.arange(cells.spans.height)
    hour = np.arange(1 - _READINGS_H, 1)

    def noise(spread: float) -> Floats:
        return random.normal(0, spread, (len(rows), len(hour)))

    temp = np.interp(hour, [-72, -40, -24, 0], [7, 6, -2, -3]) + noise(0.2)
    crosswind = np.abs(np.interp(hour, [-72, -30, -10, 0], [1, 2, 4, 2]) + noise(0.4))
    rain = np.interp(hour, [-14, -10, -4, 0], [0, 0.35, 0.3, 0]) * random.uniform(
        0.6, 1.3, (len(rows), 1)
    )
    thickness = np.cumsum(
        glaze.jones_radial_ice_mm_h(precipitation_mm_h=rain, normal_wind_m_s=crosswind), axis=1
    )
    force, swing = cells.read(thickness, temp, crosswind)
    columns = {
        "air_temp_c": temp.round(1),
        "tension_n": (force + random.normal(0, 250, (len(rows), 1)) + noise(15)).round(),
        "deflection_deg": (swing + noise(0.1)).round(1),
        "inclination_deg": noise(0.2).round(1),
    }
    keys = cells.spans.select("line", "site")[np.repeat(rows, len(hour))]
    return keys.with_columns(
        time=np.tile(first + hour * np.timedelta64(1, "h"), len(rows)),
        **{name: each.ravel() for name, each in columns.items()},
    )
