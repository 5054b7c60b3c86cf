"""NOAA's Local Climatological Data. Both versions have the same headers, in different units."""

import polars as pl

from spanwatch.tables.cells import Cells
from spanwatch.tables.formats.iem import CEILING_COVERS
from spanwatch.tables.formats.running_totals import shares_of_the_hour
from spanwatch.tables.formats.sheet import Sheet, unless
from spanwatch.tables.weather_words import METAR_GROUP

_QUANTITIES = frozendict(
    HourlyDryBulbTemperature=("air_temp", "°F", "°C"),
    HourlyDewPointTemperature=("dew_point", "°F", "°C"),
    HourlyRelativeHumidity=("humidity", "%", "%"),
    HourlyWindSpeed=("wind_speed", "mph", "m/s"),
    HourlyWindGustSpeed=("wind_gust", "mph", "m/s"),
    HourlyWindDirection=("wind_from", "°", "°"),
    HourlyStationPressure=("pressure", "inHg", "hPa"),
    HourlyVisibility=("visibility", "mi", "km"),
)
_SUMMARIES = ("SOD", "SOM")
_ROUTINE, _SPECIAL, _SYNOPTIC = "FM-15", "FM-16", "FM-12"


def read(sheet: Sheet) -> Cells | None:
    """Return the hourly rows with NOAA's conventions, if the cells are LCD's."""
    if not all(name in sheet for name in ("STATION", "DATE", "REPORT_TYPE")) or not any(
        name in sheet for name in _QUANTITIES
    ):
        return None
    sheet, notes = _hourly_rows(sheet)
    metric = _is_metric(sheet)
    derived = {
        stem: (_values(sheet, name), units[metric]) for name, (stem, *units) in _QUANTITIES.items()
    }
    direction = derived["wind_from"][0]
    derived["wind_from"] = unless(direction == 0, direction), "°"  # north is 360, and 0 is calm
    ceiling = sheet.text("HourlySkyConditions").str.extract(
        rf"(?:{'|'.join(CEILING_COVERS)})\S*\s+(\d+\.?\d*)"
    )
    derived["cloud_base"] = 100 * ceiling.cast(pl.Float64), "m" if metric else "ft"
    if "HourlyPresentWeatherType" in sheet:
        derived["precipitation_type"] = _weather(sheet.text("HourlyPresentWeatherType")), ""
    reports = sheet.text("STATION"), sheet.stamps("DATE")[0], sheet.text("REPORT_TYPE") != _SPECIAL
    rain = (
        _values(sheet, "HourlyPrecipitation"),
        sheet.text("HourlyPrecipitation").str.starts_with("T"),
    )
    derived |= shares_of_the_hour(*reports, "mm" if metric else "in", precipitation=rain)
    ice = sheet.text("REM").str.extract(r" I1(\d{3})\b").cast(pl.Float64) / 100
    derived |= shares_of_the_hour(*reports, "in", flat_ice_gain=(ice, ice == 0))
    meanings = {"STATION": ("site", ""), "DATE": ("time", ""), "ELEVATION": ("elevation", "m")}
    return sheet.described(
        f"NOAA LCD, {'metric' if metric else 'US'} units",
        meanings,
        derived,
        clock="standard",
        notes=notes,
    )


def _hourly_rows(sheet: Sheet) -> tuple[Sheet, list[str]]:
    kind = sheet.text("REPORT_TYPE").fill_null("")
    with_reports = sheet.text("STATION").filter(kind == _ROUTINE).unique()
    passed_over = {
        "daily and monthly summaries": kind.is_in(_SUMMARIES),
        "synoptic rows, which repeat an hourly report": (kind == _SYNOPTIC)
        & sheet.text("STATION").is_in(with_reports.implode()).fill_null(False),
    }
    notes = [f"Left out {rows.sum():,} {what}." for what, rows in passed_over.items() if rows.any()]
    return sheet.filtered(~pl.select(pl.any_horizontal(*passed_over.values())).to_series()), notes


def _is_metric(sheet: Sheet) -> bool:
    """No pressure is alike in inches and hectopascals. Failing that, version 2 has lettered ids."""
    for name in "HourlyStationPressure", "HourlyAltimeterSetting", "HourlySeaLevelPressure":
        if len(pressures := _values(sheet, name).drop_nulls()):
            return bool((pressures > 100).sum() > len(pressures) / 2)
    return sheet.text("STATION").str.contains(r"^[A-Z]{2}").any()


def _values(sheet: Sheet, name: str) -> pl.Series:
    """A last ``s`` means suspect and ``V`` variable; the value still stands in NOAA's totals."""
    text = (
        sheet.text(name)
        .str.replace(r"^(\*|VRB).*", "")
        .str.strip_chars_end("sV")
        .str.replace("^T$", "0")
    )
    return sheet.numbers(name, text)


def _weather(cells: pl.Series) -> pl.Series:
    """Keep the METAR groups of the first of three observers that gives any; else it is unknown."""

    def groups(cell: str) -> str:
        parts = ([word.partition(":")[0] for word in part.split()] for part in cell.split("|"))
        found = (" ".join(filter(METAR_GROUP.fullmatch, words)) for words in parts)
        return next(filter(None, found), "M" if cell.strip("| ") else "NSW")

    cells = cells.fill_null("")
    return cells.replace({cell: groups(cell) for cell in cells.unique()})
