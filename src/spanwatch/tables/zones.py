"""Moves stamps from a local clock to UTC. A zone is never assumed."""

import re
import zoneinfo
from datetime import datetime, timedelta

import polars as pl

from spanwatch.errors import InputError
from spanwatch.tables.cells import CellError, quoted

_OFFSET = re.compile(r"(?:UTC|GMT)?(?:([-+])([01]?\d):?([0-5]\d)?)?|Z", re.IGNORECASE)


def find_zone(name: str) -> timedelta | str:
    """Return a fixed offset from UTC, or a zone's proper name."""
    if offset := _OFFSET.fullmatch(name.strip()):
        size = timedelta(hours=int(offset[2] or 0), minutes=int(offset[3] or 0))
        return -size if offset[1] == "-" else size
    for known in zoneinfo.available_timezones():
        if known.casefold() == name.strip().casefold():
            return known
    raise InputError(
        f"--timezone {quoted(name)} is not a zone. Use one like Europe/Oslo or +01:00."
    )


def standard_offset(zone: timedelta | str, near: datetime) -> timedelta:
    """Return a zone's offset in winter, which weather archives keep all year."""
    if isinstance(zone, timedelta):
        return zone
    seasons = (datetime(near.year, month, 15, tzinfo=zoneinfo.ZoneInfo(zone)) for month in (1, 7))
    return min(each.utcoffset() or timedelta(0) for each in seasons)


def local_to_utc(stamps: pl.Series, zone: timedelta | str, series: pl.Series) -> pl.Series:
    """Return naive `stamps` on the UTC clock. Row order in a series settles a repeated hour."""
    if isinstance(zone, timedelta):
        return stamps - zone
    early, late = (
        stamps.dt.replace_time_zone(zone, ambiguous=side, non_existent="null")
        .dt.convert_time_zone("UTC")
        .dt.replace_time_zone(None)
        for side in ("earliest", "latest")
    )
    remedy = "If the logger ignores summer time, give a fixed offset such as --timezone +01:00."
    if (skipped := early.is_null() & stamps.is_not_null()).any():
        raise CellError.among(stamps, skipped, f"does not exist in {zone}", remedy)
    repeated = (early != late).fill_null(False)
    if not repeated.any():
        return early
    clock = pl.col("clock")
    night = ["series", clock.dt.date()]
    rows = (
        pl.DataFrame({"clock": stamps, "series": series})
        .with_row_index()
        .with_columns(
            backwards=(clock.diff().median() < timedelta(0)).over("series").fill_null(False)
        )
        .filter(repeated)
        .with_columns(
            turn=pl.when("backwards")
            .then(clock >= clock.shift())
            .otherwise(clock <= clock.shift())
            .over(night)
            .fill_null(False)
        )
        .with_columns(
            second=(pl.col("turn").cum_sum().over(night) == 1) ^ pl.col("backwards"),
            settled=pl.col("turn").sum().over(night) == 1,
        )
    )
    if not rows["settled"].all():
        unsettled = repeated.clone().scatter(rows["index"], ~rows["settled"])
        problem = f"comes twice in {zone}, and the order of the rows does not say which this is"
        raise CellError.among(
            stamps, unsettled, problem, f"Write the stamp with its offset. {remedy}"
        )
    return late.zip_with(repeated.scatter(rows["index"], rows["second"]), early)
