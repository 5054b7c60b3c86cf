"""Several files as one table. Each is converted alone, so they may differ in format and units."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import polars as pl

from spanwatch.errors import InputError
from spanwatch.quantities import QUANTITIES
from spanwatch.tables.cells import Cells
from spanwatch.tables.headers import plain
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.table import Table


def joined(tables: Sequence[Table]) -> Table:
    """Return the tables' rows in the order given, under their vocabulary names."""
    frames = [table.converted() for table in tables]
    _check_alike(tables, frames)
    spellings: dict[str, str] = {}
    frames = [
        frame.rename(
            {
                name: spelled
                for name in frame.columns
                if (spelled := spellings.setdefault(plain(name), name)) not in frame
            }
        )
        for frame in frames
    ]
    notes = [f"{table.source}: {note}" for table in tables for note in table.cells.notes]
    if _are_different_sites(frames):
        names = [PurePath(table.source).name.partition(".")[0] for table in tables]
        names = names if len(set(names)) == len(names) else [table.source for table in tables]
        frames = [
            frame.with_columns(site=pl.lit(name)) for frame, name in zip(frames, names, strict=True)
        ]
        notes.append("The files cover the same times and name no site, so each is taken as one.")
    mixed = {
        name
        for frame in frames
        for name, kind in frame.schema.items()
        if any(other.schema.get(name, kind) != kind for other in frames)
    }
    frames = [
        frame.with_columns(pl.col(mixed & set(frame.columns)).cast(pl.String)) for frame in frames
    ]
    places = [
        f"{table.source}, {table.cells.place_word} " + table.cells.places.cast(pl.String)
        for table in tables
    ]
    cells = Cells(
        pl.concat(frames, how="diagonal"),
        pl.concat(places),
        " and ".join(dict.fromkeys(table.cells.format for table in tables)),
        place_word="",
        notes=tuple(notes),
    )
    first = tables[0]
    source = f"{first.source} and {len(tables) - 1} more"
    # The columns are converted already, so only what concerns unread stamps may apply again.
    whole = Table(
        source,
        cells,
        ReadOptions(timezone=first.options.timezone, date_format=first.options.date_format),
    )
    whole.options = replace(
        first.options,
        column={header: name for table in tables for header, name in table.options.column.items()},
        unit={header: unit for table in tables for header, unit in table.options.unit.items()},
    )
    whole.aliases = {
        column.header: name for table in tables for name, column in table.columns.items()
    }
    return whole


def _check_alike(tables: Sequence[Table], frames: Sequence[pl.DataFrame]) -> None:
    for quantity in QUANTITIES.values():
        if quantity.stem != quantity.name and any(quantity.name in frame for frame in frames):
            for table, frame in zip(tables, frames, strict=True):
                if quantity.stem in frame:
                    table.require([quantity.name])  # it has no unit, while another file's has
    times = {
        getattr(frame.schema["time"], "time_zone", ""): table.source
        for table, frame in zip(tables, frames, strict=True)
        if "time" in frame
    }
    if None in times and "UTC" in times:
        raise InputError(
            f"{times[None]}: its stamps have no zone, but those of {times['UTC']} do. Add"
            " --timezone."
        )


def _are_different_sites(frames: Sequence[pl.DataFrame]) -> bool:
    if any("site" in frame or frame.schema.get("time") != pl.Datetime for frame in frames):
        return False
    rows = pl.concat(frames, how="diagonal_relaxed").unique()
    keys = [name for name in ("line", "wire", "member", "time") if name in rows]
    return bool(rows.select(keys).is_duplicated().sum() > rows.height / 2)
