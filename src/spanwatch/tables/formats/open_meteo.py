"""Open-Meteo's JSON and CSV, for one place or several, and for one run or an ensemble."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from spanwatch.errors import InputError
from spanwatch.tables.cells import Cells, quoted
from spanwatch.tables.formats import sea_level
from spanwatch.tables.formats.delimited import read_delimited
from spanwatch.tables.formats.sheet import Sheet, unless
from spanwatch.tables.headers import bracketed
from spanwatch.tables.options import ReadOptions
lazy from spanwatch.tables.formats import json_records

OPENING = re.compile(
    r"^.{0,16}latitude\W+longitude\W+elevation\W+utc_offset_seconds\W+timezone\W+timezone_abbreviation\W*$",
    re.MULTILINE | re.IGNORECASE,
)
_BEFORE_A_BLOCK = re.compile(
    r"""^(?=(?:"?location_id[^\w\n]+)?"?time\b)""", re.MULTILINE | re.IGNORECASE
)
_MOST_BLOCKS = 8  # an answer has one for each step: hourly, daily and so on
_PLACE = ("latitude", "longitude", "elevation", "utc_offset_seconds")
_VARIABLES = frozendict(  # each quantity's sources, the best first
    air_temp=("temperature_2m",),
    dew_point=("dew_point_2m", "dewpoint_2m"),
    humidity=("relative_humidity_2m", "relativehumidity_2m"),
    precipitation=("precipitation",),
    precipitation_type=("weather_code", "weathercode"),
    pressure=("surface_pressure", "pressure_msl"),
    visibility=("visibility",),
    wind_gust=("wind_gusts_10m", "windgusts_10m"),
    wind_speed=("windspeed_10m", *(f"wind_speed_{height}m" for height in (10, 80, 100, 120))),
    wind_from=(
        "winddirection_10m",
        *(f"wind_direction_{height}m" for height in (10, 80, 100, 120)),
    ),
)
_KNOWN = "|".join(name for names in _VARIABLES.values() for name in names)
_OF_A_MEMBER = re.compile(
    rf"({_KNOWN}|temperature_\d+hpa)_(?!probability|previous|spread|max|min|mean|sum|hours|type)(.+)"
)


def from_json(document: Any, options: ReadOptions) -> Cells | None:
    """Return the hourly rows of a response, if the document is one."""
    places = document if isinstance(document, list) else [document]
    if not places or not isinstance(places[0], dict):
        return None
    if places[0].get("error") is True and "reason" in places[0]:
        raise InputError(
            f"it holds Open-Meteo's error, not weather: {quoted(places[0]['reason'])}."
        )
    if not {"generationtime_ms", "hourly_units"} & places[0].keys():
        return None
    columns: dict[str, list[Any]] = {}
    try:
        for place in places:
            block = "hourly" if "hourly" in place else "minutely_15"
            rows, units = (
                len(place[block]["time"]),
                {name.lower(): str(unit) for name, unit in place[f"{block}_units"].items()},
            )
            fixed = {name: [place.get(name)] * rows for name in _PLACE}
            for name, values in (place[block] | fixed).items():
                columns.setdefault(name.lower(), []).extend(values)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            "the Open-Meteo response has no hourly values with units. Ask it for hourly=."
        ) from error
    cells = json_records.from_columns(columns, "Open-Meteo JSON")
    return _described(replace(cells, units=units), options)


def from_text(text: str, options: ReadOptions) -> Cells:
    """Read a table of places followed by blocks of values, of which the hourly one is kept."""
    preamble, *blocks = _BEFORE_A_BLOCK.split(text)
    if len(blocks) > _MOST_BLOCKS:
        raise InputError(
            "it holds several of Open-Meteo's answers. Give each as a file of its own."
        )
    titles = opening.start() if (opening := OPENING.search(preamble)) else 0
    places = Sheet(read_delimited(preamble[titles:].encode(), options.decimal), options)
    sheets, line = [], preamble.count("\n")
    for block in blocks:
        cells = read_delimited(block.encode(), options.decimal)
        sheets.append(Sheet(replace(cells, places=cells.places + line), options))
        line += block.count("\n")
    within_days = [
        sheet
        for sheet in sheets
        if sheet.stamps("time")[0].dt.time().n_unique() > 1 or len(sheets) == 1
    ]
    if not within_days or places.cells.frame.is_empty():
        raise InputError("the Open-Meteo file has no hourly values. Ask it for hourly=.")
    sheet = max(within_days, key=lambda each: each.cells.frame.height)
    ids = places.text("location_id").fill_null("0")
    rows = (
        sheet.text("location_id")
        .fill_null("0")
        .replace_strict(
            dict(zip(ids, range(len(ids)), strict=True)), default=None, return_dtype=pl.Int64
        )
    )
    split = {header: bracketed(header) for header in sheet.cells.frame.columns}
    frame = pl.DataFrame({split[each.name][0].lower(): each for each in sheet.cells.frame})
    frame = frame.with_columns(**{name: places.numbers(name).gather(rows) for name in _PLACE})
    units = {name.lower(): unit for name, unit in split.values()}
    return _described(
        replace(sheet.cells, frame=frame, units=units, format="Open-Meteo CSV"), options
    )


def place_name(latitude: float, longitude: float) -> str:
    """Return a name such as ``43.7N 79.4W``."""
    return (
        f"{round(abs(latitude), 4):g}{'NS'[latitude < 0]}"
        f" {round(abs(longitude), 4):.7g}{'EW'[longitude < 0]}"
    )


def _described(cells: Cells, options: ReadOptions) -> Cells:
    sheet = Sheet(_one_row_a_member(cells), options)
    stamps, zoned = sheet.stamps("time")
    # The service applies one offset to the whole response, even across a change of the clocks.
    offset = (
        (sheet.numbers("utc_offset_seconds").fill_null(0) * ~zoned * 1e6)
        .cast(pl.Int64)
        .cast(pl.Duration("us"))
    )
    frame = sheet.cells.frame.with_columns(time=(stamps - offset).dt.replace_time_zone("UTC"))
    sources = {
        stem: next((name for name in names if name in sheet), "")
        for stem, names in _VARIABLES.items()
    }
    meanings = {name: (stem, "") for stem, name in sources.items() if name} | {
        "elevation": ("elevation", "m")
    }
    derived = {"modelled": (pl.repeat(True, frame.height, eager=True), ""), **dict(_aloft(sheet))}
    if sources["pressure"] == "pressure_msl":
        del meanings["pressure_msl"]
        derived |= sea_level.station_pressure(
            sheet.numbers("pressure_msl"), sheet.numbers("elevation")
        )
    if height := re.search(r"\d+", sources["wind_speed"]):
        derived["wind_height"] = pl.repeat(float(height[0]), frame.height, eager=True), "m"
    places = pl.DataFrame(
        {name: sheet.numbers(name) for name in ("latitude", "longitude")}
    ).fill_null(0)
    if len(distinct := places.unique()) > 1:
        names = distinct.with_columns(
            site=pl.Series([place_name(*row) for row in distinct.iter_rows()])
        )
        derived["site"] = places.join(names, places.columns, maintain_order="left")["site"], ""
    sheet = Sheet(replace(sheet.cells, frame=frame.drop("utc_offset_seconds")), options)
    return sheet.described(cells.format, meanings, derived)


def _one_row_a_member(cells: Cells) -> Cells:
    """Stack the columns of an ensemble's members, or of several models, under `member`."""
    members: dict[str, dict[str, str]] = {}
    for header in cells.frame.columns:
        if parts := _OF_A_MEMBER.fullmatch(header):
            members.setdefault(parts[2], {})[header] = parts[1]
    if not members:
        return cells
    varying = {name for own in members.values() for name in own.values()}
    if control := {name: name for name in cells.frame.columns if name in varying}:
        members = {"control": control, **members}
    shared = [
        name
        for name in cells.frame.columns
        if name not in varying and not name.endswith(tuple(f"_{each}" for each in members))
    ]
    frames = [
        cells.frame.select(*shared, *own).rename(own).with_columns(member=pl.lit(member))
        for member, own in members.items()
    ]
    units: Mapping[str, str] = {
        name: cells.units.get(header, "")
        for own in members.values()
        for header, name in own.items()
        if cells.units.get(header) != "undefined"
    }
    return replace(
        cells,
        frame=pl.concat(frames, how="diagonal_relaxed"),
        places=pl.concat([cells.places] * len(frames)),
        units={**cells.units, **units},
    )


def _aloft(sheet: Sheet) -> Iterator[tuple[str, tuple[pl.Series, str]]]:
    """Yield the warmest of the pressure levels that lie above the ground, if there are any."""
    levels = {
        name: int(level[1])
        for name in sheet.cells.frame.columns
        if (level := re.fullmatch(r"temperature_(\d+)hpa", name))
    }
    if known := [name for name in levels if sheet.numbers(name).count()]:
        ground = sheet.numbers("surface_pressure")
        above = (unless(ground < levels[name], sheet.numbers(name)) for name in known)
        yield (
            "warmest_aloft",
            (pl.select(pl.max_horizontal(*above)).to_series(), sheet.cells.units.get(known[0], "")),
        )
