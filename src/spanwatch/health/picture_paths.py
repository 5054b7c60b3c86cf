"""Finds each row's picture: by its `picture` column, or in a folder by time."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import polars as pl

from spanwatch.errors import InputError
from spanwatch.files import PathLike
from spanwatch.parallel import map_jobs
from spanwatch.pictures import SUFFIXES, time_taken
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.table import Table

NEAREST_MINUTES = 30
_STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)(?:\D{0,2}| at )(\d\d)\D?(\d\d)(?:\D?(\d\d))?"
)


def named_pictures(table: Table, source: TableSource) -> list[Path | None]:
    """Return the `picture` column's paths, each from the folder of its own table."""
    if "picture" not in table:
        return [None] * len(table)
    sources = list(source) if isinstance(source, list | tuple) else [source]
    homes = [
        Path(each).parent if isinstance(each, str | os.PathLike) else Path() for each in sources
    ]
    if len(set(homes)) > 1:
        sizes = [len(open_table(each, table.options, other_headers=None)) for each in sources]
        homes = [home for home, size in zip(homes, sizes, strict=True) for _ in range(size)]
    else:
        homes = homes[:1] * len(table)
    return [
        home / name.replace("\\", "/") if name else None
        for home, name in zip(homes, table["picture"], strict=True)
    ]


def matched_pictures(table: Table, folder: PathLike) -> tuple[list[Path | None], str]:
    """Give each row the nearest picture in time from its own site; and say how that went."""
    table.require(["time"])
    files = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in SUFFIXES)
    taken = pl.Series(map_jobs(_time_of, files), dtype=pl.Datetime("us"))
    times = table["time"].dt.cast_time_unit("us")
    if getattr(times.dtype, "time_zone", None) and taken.count():
        if not table.options.timezone:
            raise InputError(
                f"{table.source} has stamps with a zone, and pictures have none. Give the camera's"
                " zone with --timezone."
            )
        stamps = pl.DataFrame({"time": taken.dt.to_string("%F %T"), "file": range(len(files))})
        clock = type(table.options)(timezone=table.options.timezone)
        taken = open_table(stamps, clock)["time"].cast(times.dtype)
    places = table.places.unique().to_list()
    owners = [_owner(path.relative_to(folder), places) for path in files]
    pictures = pl.DataFrame({"time": taken, "place": pl.Series(owners, dtype=pl.String)})
    pairs = (
        pl.DataFrame({"time": times, "place": table.places})
        .with_row_index("row")
        .drop_nulls()
        .sort("time")
        .join_asof(
            pictures.with_row_index("file").drop_nulls().sort("time"),
            on="time",
            by="place",
            strategy="nearest",
            tolerance=f"{NEAREST_MINUTES}m",
            check_sortedness=False,
        )
        .drop_nulls()
    )
    account = (
        f"Of {len(files):,} pictures in {Path(folder).name}, {taken.null_count():,} have no time in"
        f" their name or EXIF, and {owners.count(None):,} do not name one site in their path."
        f" {pairs.height:,} rows have one within {NEAREST_MINUTES} minutes."
    )
    if pairs.is_empty():
        raise InputError(f"--picture-folder: {account}")
    found = dict(pairs.select("row", "file").iter_rows())
    return [files[found[row]] if row in found else None for row in range(len(table))], account


def _time_of(path: Path) -> datetime | None:
    for stamp in _STAMP.finditer(path.stem):
        with suppress(ValueError):
            return datetime.strptime("".join(stamp.groups("00")), "%Y%m%d%H%M%S")
    return time_taken(path)


def _owner(path: Path, places: Sequence[str]) -> str | None:
    """Return the one place that a path names. Its line matters only where towers share a name."""
    if len(places) == 1:
        return places[0]
    text = _STAMP.sub("/", path.as_posix()).casefold()

    def is_named(part: str) -> bool:
        return bool(re.search(rf"(?<![a-z\d]){re.escape(part.casefold())}(?![a-z\d])", text))

    named = [place for place in places if place and is_named(place.split(" / ")[-1])]
    if len(named) > 1:
        named = [place for place in named if all(map(is_named, place.split(" / ")))]
    return named[0] if len(named) == 1 else None
