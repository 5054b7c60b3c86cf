"""Builds the `time` column from one column of stamps, or from a date and an hour apart."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

import polars as pl

from spanwatch.tables.cells import CellError, trimmed
from spanwatch.tables.headers import bracketed, plain
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.stamps import parse_stamps
from spanwatch.tables.zones import find_zone, local_to_utc, standard_offset

_PART_NAMES = frozendict(
    date=("date", "data", "datum", "fecha", "日期"),
    year=("year", "yr", "yyyy", "年"),
    month=("month", "mo", "mon", "月"),
    day=("day", "dy", "dd", "日"),
    hour=("hour", "hr", "hh", "hhmm", "hora", "clock", "timeofday", "uhrzeit", "时", "时刻"),
    minute=("minute", "分"),
)
TIME_PARTS: Mapping[str, str] = frozendict(
    {name: part for part, names in _PART_NAMES.items() for name in names}
)
_ONLY_A_CLOCK = r"^\d{1,4}([:.h]\d\d){0,2}(\.\d+)?\s*([AaPp][Mm]|UTC|Z)?$"
_STANDARD_TIME = re.compile(r"(?:^|[\W_])lst(?:$|[\W_])", re.I)
_ZONE_IN_HEADER = re.compile(r"(?:^|[\W_])(?:utc|gmt)\s*([-+]\d\d?:?\d?\d?)?(?:$|[\W_])", re.I)


def time_part(header: str) -> str | None:
    """Return which part of a stamp a header names, such as ``date`` or ``hour``."""
    return TIME_PARTS.get(re.sub(r"(utc|gmt|local|lst)$", "", plain(bracketed(header)[0])))


def holds_only_clocks(cells: pl.Series) -> bool:
    """Tell whether a column gives the time of day without a date."""
    sample = trimmed(cells.drop_nulls().head(50)).drop_nulls()
    return sample.str.contains(_ONLY_A_CLOCK).sum() > len(sample) / 2


def join_parts(parts: Mapping[str, pl.Series]) -> pl.Series:
    """Write out one stamp for each row from its parts."""
    text = {part: trimmed(cells).str.replace(r"\.0$", "") for part, cells in parts.items()}
    if "date" in text:
        date = text["date"]
    else:
        date = text["year"] + "-" + text["month"] + "-" + text["day"]
    if "hour" not in text:
        return date
    date, hour = date.str.replace(r"[T ]0?0:00(:00(\.0+)?)?$", ""), text["hour"]
    if "minute" in text:
        hour = hour + ":" + text["minute"].str.zfill(2)
    elif hour.str.contains(r"^\d{3,4}\b").any():
        hour = hour.str.replace(r"^", "000").str.replace(r"^\d*(\d\d)(\d\d)\b", "${1}:${2}")
    return date + " " + hour.str.replace(r"^(\d\d?)($|\s)", "${1}:00${2}")


def parse_times(
    cells: pl.Series,
    headers: Sequence[str],
    options: ReadOptions,
    series: pl.Series,
    clock: str | None = None,
) -> pl.Series:
    """Return times in UTC where their zone is known, and otherwise on the file's own clock."""
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
    if cells.dtype in (pl.Datetime, pl.Date):
        stamps, zoned = cells.cast(pl.Datetime("us")), pl.repeat(False, len(cells), eager=True)
    else:
        stamps, zoned = parse_stamps(cells, options.date_format)
    naive = ~zoned & stamps.is_not_null()
    if naive.any():
        zone = timedelta(0) if clock == "utc" else _zone_in(headers)
        if zone is None and options.timezone:
            zone = find_zone(options.timezone)
            if clock == "standard" or any(_STANDARD_TIME.search(header) for header in headers):
                zone = standard_offset(zone, stamps.drop_nulls()[0])
        if zone is None and zoned.any():
            raise CellError.among(
                cells,
                naive,
                "has no zone, while other stamps do",
                "Add --timezone to say which it is in.",
            )
        if zone is None:
            return stamps
        local = pl.select(pl.when(naive).then(stamps)).to_series()
        stamps = local_to_utc(local, zone, series).zip_with(naive, stamps)
    return stamps.dt.replace_time_zone("UTC")


def _zone_in(headers: Sequence[str]) -> timedelta | str | None:
    stated = next(filter(None, map(_ZONE_IN_HEADER.search, headers)), None)
    return None if stated is None else find_zone(stated[1] or "UTC")
