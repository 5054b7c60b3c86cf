"""Opens any table that a user gives: a path, several paths, a Polars table or a pandas table."""

import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from spanwatch.errors import InputError, raise_problems
from spanwatch.files import PathLike
from spanwatch.tables import limits
from spanwatch.tables.cells import Cells
from spanwatch.tables.columns import check_options
from spanwatch.tables.flags import with_flags
from spanwatch.tables.formats import frames
from spanwatch.tables.formats.detect import read_content, with_publisher
from spanwatch.tables.joining import joined
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.table import Table
from spanwatch.tables.zones import find_zone

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Upload:
    """A file that came over the network, with a name for messages."""

    name: str
    content: bytes = field(repr=False)


type OneSource = PathLike | Upload | pl.DataFrame | pandas.DataFrame
type TableSource = OneSource | Sequence[OneSource]


def read_table(source: TableSource, options: ReadOptions | None = None) -> pl.DataFrame:
    """Return a table in spanwatch's vocabulary: known columns renamed and in standard units.

    A known column that states no unit keeps its values, under the name without a unit, such as
    ``wind_speed``. Other columns pass through, as do two that could each be the same quantity.
    A last column, `flags`, names what is doubtful in each row. No value is changed for it.

    Raises
    ------
    InputError
        Listing every cell or header that cannot be read, each with its remedy.
    """
    return with_flags(open_table(source, options))


def open_table(
    source: TableSource,
    options: ReadOptions | None = None,
    remembered: ReadOptions | None = None,
    *,
    other_headers: Sequence[str] | None = (),
) -> Table:
    """Read a table, leaving each column's faults until it is needed.

    `remembered` options come from a model, and need not all apply to this table. `options` may
    also name the `other_headers` of a command's other tables, or with None any header at all.
    """
    given = options or ReadOptions()
    options = given.over(remembered) if remembered else given
    if options.timezone:
        find_zone(options.timezone)
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("No table was given.")
    parts = []
    for number, each in enumerate(sources, 1):
        unnamed = "the table" if len(sources) == 1 else f"table {number}"
        name = os.fspath(each) if isinstance(each, str | os.PathLike) else unnamed
        name = each.name if isinstance(each, Upload) else name
        try:
            parts.append((name, cells := _read_cells(each, options)))
            if cells.frame.is_empty():
                raise InputError("it has no rows of data. Add at least one below the header.")
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
    headers = list(dict.fromkeys(header for _, cells in parts for header in cells.own_headers))
    if other_headers is not None:
        raise_problems(
            parts[0][0], check_options([*headers, *other_headers], given, parts[0][1].encoding)
        )
    tables = [
        Table(
            name,
            cells,
            given.over(remembered.for_headers(cells.own_headers)) if remembered else given,
        )
        for name, cells in parts
    ]
    return tables[0] if len(tables) == 1 else joined(tables)


def _read_cells(source: object, options: ReadOptions) -> Cells:
    if isinstance(source, Upload):
        with limits.for_uploads():
            return read_content(source.content, options)
    if isinstance(source, pl.DataFrame):
        return with_publisher(frames.from_polars(source), options)
    if hasattr(source, "reset_index"):
        return with_publisher(frames.from_pandas(source), options)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"expected a path, a Polars or a pandas table; got {type(source).__name__}."
        )
    try:
        status = Path(source).stat()
        limits.check_size(status.st_size)
        if stat.S_ISCHR(status.st_mode):  # one such as /dev/zero never ends
            raise InputError("it is a device, not a file.")
        content = Path(source).read_bytes()
    except OSError as error:
        raise InputError(f"it cannot be opened: {error.strerror}.") from error
    return read_content(content, options)
