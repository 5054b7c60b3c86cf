"""Reads a tower list, fills in its options and defaults, and keeps an account of both."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import polars as pl

from spanwatch.errors import InputError, raise_problems
from spanwatch.line.geometry import SWAPPED_HINT, distance_m
from spanwatch.line.options import LineOptions
from spanwatch.quantities import QUANTITIES, Kind, Role
from spanwatch.tables.cells import quoted
from spanwatch.tables.features import is_key
from spanwatch.tables.formats.geojson import WAYS
from spanwatch.tables.headers import recognise
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.table import Table

SHORTEST_SEGMENT_M = 10
COLUMNS = (
    "line", "site", "latitude", "longitude", "elevation_m", "bundle", "current_a",
    *(name for name, quantity in QUANTITIES.items() if quantity.role is Role.TOWER),
)  # fmt: skip
_DEFAULTS: Mapping[str, tuple[object, str]] = frozendict(
    attachment_height_m=(20.0, "wires are attached 20 m up"),
    terrain=("farmland", "the terrain is farmland"),
    wind_factor=(1.0, "the wind factor is 1"),
    bundle=(1.0, "each phase is one conductor"),
    current_a=(0.0, "no current warms the wire"),
)


@dataclass(frozen=True)
class Towers:
    """One row a tower, with every column of `COLUMNS`, and `place` for messages."""

    table: Table
    frame: pl.DataFrame
    assumed: list[str]
    notes: list[str]


def read_towers(source: TableSource, line: LineOptions, options: ReadOptions | None) -> Towers:
    """Return the towers of each line in the file's order."""
    table = open_table(
        source, replace(options or ReadOptions(), sheet=line.sheet), other_headers=None
    )
    fills = dict(_checked_fills(line.fill))
    given = [
        name
        for name in (COLUMNS[:4] if line.only_places else COLUMNS)
        if table.name_of(QUANTITIES[name])
    ]
    absent = [
        f"no column gives {name}, which is never guessed. Add one, or give {option}."
        for name, option in (
            ("conductor", "--conductor NAME"),
            ("design_ice_mm", "--design-ice-mm MM"),
        )
        if name not in given and name not in fills and not line.only_places
    ]
    raise_problems(table.source, [*table.problems([*given, "latitude", "longitude"]), *absent])
    frame = pl.DataFrame({name: table[name] for name in given}).with_columns(
        pl.lit(None, pl.String if QUANTITIES[name].kind is Kind.TEXT else pl.Float64).alias(name)
        for name in COLUMNS
        if name not in given
    )
    frame = frame.with_columns(
        pl.col(name).fill_null(value) for name, value in fills.items()
    ).with_row_index("place")
    _check_coordinates(table, frame)
    assumed, notes = [], list(table.cells.notes)
    if not table.cells.format.startswith(WAYS) and (unread := _unread_numbers(table)):
        notes.append(
            f"Not read from the line: {', '.join(map(quoted, unread))}. Name any that matters with"
            ' --column "HEADER=NAME".'
        )
    if not frame["line"].count():
        assumed.append(f"The towers are one line, named {(name := PurePath(table.source).stem)}")
        frame = frame.with_columns(line=pl.lit(name))
    # A spreadsheet often names each line only on its first row.
    frame = frame.with_columns(pl.col("line").forward_fill().backward_fill())
    frame = frame.sort(pl.col("place").min().over("line"), "place")
    if table.cells.format.startswith(WAYS):
        frame, merged = _without_short_segments(frame)
        notes += [f"Merged {merged:,} segments under {SHORTEST_SEGMENT_M} m."] * bool(merged)
    if unnamed := frame["site"].null_count():
        notes.append(f"Numbered {unnamed:,} unnamed towers along their lines.")
        frame = frame.with_columns(
            pl.col("site").fill_null((pl.int_range(pl.len()) + 1).over("line").cast(pl.String))
        )
    frame = frame.with_columns(has_height=pl.col("attachment_height_m").is_not_null())
    for name, (value, words) in _DEFAULTS.items():
        assumed += assumption(words, frame[name].null_count(), frame.height, "towers")
        frame = frame.with_columns(pl.col(name).fill_null(value))
    return Towers(table, frame, assumed, notes)


def assumption(words: str, count: int, total: int, things: str) -> list[str]:
    """Return the sentence for a default, if it was used."""
    where = "" if count == total else f" ({count:,} of {total:,} {things})"
    return [words[0].upper() + words[1:] + where] if count else []


def _checked_fills(fill: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for given, value in fill.items():
        quantity = meaning.quantity if (meaning := recognise(given)) else None
        if (
            quantity is None
            or quantity.name not in COLUMNS
            or given.replace("-", "_") not in (quantity.name, quantity.stem)
        ):
            raise InputError(
                f"--fill: {quoted(given)} is not a column of a line. Use {', '.join(COLUMNS[4:])}."
            )
        if quantity.kind is Kind.TEXT:
            yield quantity.name, str(value).strip()
            continue
        number = pl.Series([str(value)]).cast(pl.Float64, strict=False)
        if not number.is_between(*quantity.valid).any():
            low, high = quantity.valid
            raise InputError(
                f"{quantity.name} must be from {low:g} to {high:g}; got {quoted(value)}."
            )
        yield quantity.name, number.item()


def _unread_numbers(table: Table) -> list[str]:
    """A height or a tension under an unknown header would quietly give way to a default."""
    return [
        column.header
        for name, column in table.columns.items()
        if not column.quantity
        and column.header not in table.options.column
        and not is_key(table, name)
        and table.looks_numeric(name)
    ]


def _check_coordinates(table: Table, frame: pl.DataFrame) -> None:
    north, east = frame["latitude"].abs(), frame["longitude"].abs()
    if ((north > 360) | (east > 360)).sum() > frame.height / 2:
        raise InputError(
            f"{table.source}: the coordinates are projected, not degrees. Export them in WGS 84"
            " (EPSG:4326)."
        )
    if ((north > 90) & (east <= 90)).sum() > frame.height / 2:
        raise InputError(f"{table.source}: the latitudes pass 90°. {SWAPPED_HINT}")


def _without_short_segments(frame: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Maps put extra vertices at gantries. Drop each that is near the last one kept."""
    north, east, lines = (
        frame["latitude"].to_numpy(),
        frame["longitude"].to_numpy(),
        frame["line"].rle_id().to_numpy(),
    )
    keep = np.ones(frame.height, np.bool_)
    short = (distance_m(north[:-1], east[:-1], north[1:], east[1:]) < SHORTEST_SEGMENT_M) & (
        np.diff(lines) == 0
    )
    for vertex in np.flatnonzero(short) + 1:
        last = vertex - 1
        while not keep[last]:
            last -= 1
        keep[vertex] = (
            distance_m(north[last], east[last], north[vertex], east[vertex]) >= SHORTEST_SEGMENT_M
        )
    return frame.filter(keep), int((~keep).sum())
