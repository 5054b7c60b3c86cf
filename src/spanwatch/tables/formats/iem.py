"""ASOS airport reports as the Iowa Environmental Mesonet serves them."""

from typing import Literal

import polars as pl

from spanwatch.tables.cells import Cells
from spanwatch.tables.formats import sea_level
from spanwatch.tables.formats.running_totals import shares_of_the_hour
from spanwatch.tables.formats.sheet import Sheet, unless

CEILING_COVERS = ("BKN", "OVC", "VV")
_MEANINGS = frozendict(
    station=("site", ""),
    valid=("time", ""),
    elevation=("elevation", "m"),
    tmpc=("air_temp", "°C"),
    tmpf=("air_temp", "°F"),
    dwpc=("dew_point", "°C"),
    dwpf=("dew_point", "°F"),
    relh=("humidity", "%"),
    sped=("wind_speed", "mph"),
    sknt=("wind_speed", "kn"),
    gust_mph=("wind_gust", "mph"),
    gust=("wind_gust", "kn"),
    alti=("pressure", "inHg"),
    vsby=("visibility", "mi"),
)
_TRACE_BY_API = 0.0001
_HPA_PER_INCH = 33.8638864
_AMERICAN = r"^(\w{3}|[KP]\w{3}|T[IJ]\w\w)$"


def read(sheet: Sheet) -> Cells | None:
    """Return the cells with IEM's conventions, if they are IEM's."""
    if (
        "station" not in sheet
        or "valid" not in sheet
        or not any(name in sheet for name in ("tmpf", "tmpc", "sknt", "sped", "p01i", "p01m"))
    ):
        return None
    # Of two units for one quantity the later wins, which is the one that the station reports in.
    chosen = {stem: name for name, (stem, _) in _MEANINGS.items() if name in sheet}
    meanings = {name: _MEANINGS[name] for name in chosen.values()}
    stations, (stamps, _) = sheet.text("station"), sheet.stamps("valid")
    rain_name, rain_unit = ("p01i", "in") if "p01i" in sheet else ("p01m", "mm")
    rain, rain_trace = _amounts(sheet, rain_name)
    # Elsewhere the reports carry no amount, and IEM writes zero for it.
    rain = unless(
        ~stations.str.to_uppercase().str.contains(_AMERICAN) & (rain == 0) & ~rain_trace, rain
    )
    direction = sheet.numbers("drct")
    layers = [
        unless(
            ~sheet.text(f"skyc{n}").is_in(CEILING_COVERS).fill_null(False),
            sheet.numbers(f"skyl{n}"),
        )
        for n in range(1, 5)
    ]
    derived = {
        "wind_from": (unless(direction == 0, direction), "°"),  # north is 360, and 0 is calm
        "cloud_base": (pl.select(pl.coalesce(layers)).to_series(), "ft"),
        **shares_of_the_hour(stations, stamps, None, rain_unit, precipitation=(rain, rain_trace)),
        **shares_of_the_hour(
            stations, stamps, None, "in", flat_ice_gain=_amounts(sheet, "ice_accretion_1hr")
        ),
    }
    if "wxcodes" in sheet:
        derived["precipitation_type"] = sheet.text("wxcodes").fill_null("NSW"), ""
    notes = []
    if "alti" in sheet and (elevation := sheet.numbers("elevation")).count():
        del meanings["alti"]
        derived |= sea_level.station_pressure(_HPA_PER_INCH * sheet.numbers("alti"), elevation)
    elif "alti" in sheet:
        notes.append(sea_level.NOTE)
    clock = _clock(sheet, stamps)
    if clock is None and not sheet.options.timezone:
        notes.append("IEM writes no zone. If you asked it for UTC, add --timezone UTC.")
    return sheet.described("IEM ASOS", meanings, derived, clock=clock, notes=notes)


def _amounts(sheet: Sheet, name: str) -> tuple[pl.Series, pl.Series]:
    amounts = sheet.numbers(name, sheet.text(name).str.replace("^[Tt]$", "1e-4"))
    trace = (amounts == _TRACE_BY_API).fill_null(False)
    return amounts * ~trace, trace


def _clock(sheet: Sheet, stamps: pl.Series) -> Literal["utc"] | None:
    """The download can be in any zone, but each report's own text tells the time in UTC."""
    same = sheet.text("metar").str.extract(r"\b(\d{6})Z") == stamps.dt.to_string("%d%H%M")
    return "utc" if same.sum() > 0.9 * same.count() else None
