"""A reference line, steady weather, and a way to join spells of it."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pyproj

START = datetime(2025, 1, 10, tzinfo=UTC)
RAIN = {"precipitation_mm": 2.54, "precipitation_type": "freezing_rain"}


def towers(spans=(300,), name="North", **columns):
    """Return a line of Drake that runs north, with its wires at an anemometer's height."""
    places = [(0.0, 45.0)]
    for length in spans:
        places.append(pyproj.Geod(ellps="WGS84").fwd(*places[-1], 0, length)[:2])
    usual = {
        "conductor": "Drake",
        "design_ice_mm": 15,
        "horizontal_tension_n": 28_000,
        "reference_temp_c": 15,
        "attachment_height_m": 10 + 2 / 3 * 6.4185,
    }
    named = {"line": name, "tower": [f"T{n + 1}" for n in range(len(places))]}
    return pl.DataFrame(
        named
        | {"longitude": [east for east, _ in places], "latitude": [north for _, north in places]}
        | usual
        | columns
    )


def weather(*spells, start=START):
    """Each spell is its hours and how it differs from dry, saturated frost in a west wind."""
    usual = {
        "air_temp_c": -2.0,
        "humidity_pct": 100.0,
        "wind_speed_m_s": 5.0,
        "wind_from_deg": 270.0,
        "precipitation_mm": 0.0,
        "precipitation_type": "none",
    }
    rows = [usual | changes for hours, changes in spells for _ in range(hours)]
    times = [start + timedelta(hours=hour + 1) for hour in range(len(rows))]
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(time=pl.Series(times))
