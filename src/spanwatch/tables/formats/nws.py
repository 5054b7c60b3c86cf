"""The US National Weather Service's forecast grid, whose values each last an ISO 8601 interval."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Any

lazy import pydantic

from spanwatch.errors import InputError
from spanwatch.tables.cells import Cells
from spanwatch.tables.formats.sheet import Sheet
from spanwatch.tables.options import ReadOptions
lazy from spanwatch.tables.formats import json_records

_LAYERS = frozendict(
    temperature="air_temp",
    dewpoint="dew_point",
    relativeHumidity="humidity",
    windSpeed="wind_speed",
    windGust="wind_gust",
    windDirection="wind_from",
    visibility="visibility",
    ceilingHeight="cloud_base",
    quantitativePrecipitation="precipitation",
    iceAccumulation="flat_ice_gain",
    weather="precipitation_type",
)
_TOTALS = ("quantitativePrecipitation", "iceAccumulation")
_HOUR = timedelta(hours=1)
_MOST_HOURS = 24 * 400


def from_json(document: Any, options: ReadOptions) -> Cells | None:
    """Return one row an hour, if the document is a grid point's."""
    grid = document.get("properties", document) if isinstance(document, dict) else None
    if not isinstance(grid, dict) or not any(
        isinstance(grid.get(name), dict) and "values" in grid[name] for name in _LAYERS
    ):
        return None
    try:
        layers = {
            name: hours for name in _LAYERS if (hours := dict(_hours(name, grid.get(name) or {})))
        }
        units = {name: _unit(grid[name].get("uom", "")) for name in layers}
        place = _place(document, grid)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(
            "the forecast grid has a layer that cannot be read. Get it again."
        ) from error
    times = sorted({time for hours in layers.values() for time in hours})
    columns = {name: [hours.get(time) for time in times] for name, hours in layers.items()}
    columns |= {name: [value] * len(times) for name, value in (place | {"modelled": True}).items()}
    cells = json_records.from_columns({"time": [time.isoformat() for time in times], **columns}, "")
    meanings = {name: (_LAYERS[name], unit) for name, unit in units.items()}
    return Sheet(replace(cells, place_word="hour"), options).described(
        "US National Weather Service grid", meanings
    )


def _hours(name: str, layer: dict[str, Any]) -> Iterator[tuple[datetime, Any]]:
    """Repeat a state at each hour's start. Share out what falls, stamped at each hour's end."""
    durations, hours_so_far = pydantic.TypeAdapter(timedelta), 0
    for entry in layer.get("values", ()):
        begins, _, lasts = entry["validTime"].partition("/")
        start = datetime.fromisoformat(begins)
        start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        hours, value = max(1, round(durations.validate_python(lasts) / _HOUR)), entry["value"]
        if (hours_so_far := hours_so_far + hours) > _MOST_HOURS:
            raise InputError(
                f'the layer "{name}" lasts more than the limit of {_MOST_HOURS:,} hours.'
            )
        if name == "weather":
            # The service's sleet is ice pellets.
            value = (
                ", ".join(each["weather"] or "none" for each in value).replace(
                    "sleet", "ice pellets"
                )
                or None
            )
        elif value is not None and name in _TOTALS:
            value /= hours
        elif value is not None and name == "ceilingHeight" and value < 0:  # no ceiling
            value = None
        late = name in (*_TOTALS, "weather")
        yield from ((start + (hour + late) * _HOUR, value) for hour in range(hours))


def _unit(code: str) -> str:
    return code.rpartition(":")[2].removesuffix("_(angle)")


def _place(document: dict[str, Any], grid: dict[str, Any]) -> dict[str, float]:
    place = {}
    if isinstance(geometry := document.get("geometry"), dict) and geometry.get("type") == "Polygon":
        corners = geometry["coordinates"][0][:-1]
        for axis, name in enumerate(("longitude", "latitude")):
            place[name] = round(fmean(corner[axis] for corner in corners), 4)
    if _unit((height := grid.get("elevation") or {}).get("unitCode", "")) == "m":
        place["elevation_m"] = height["value"]
    return place
