"""Tables whose columns already have types: Parquet, Polars and pandas."""

import io
from typing import Any

import polars as pl

from spanwatch.errors import InputError
from spanwatch.tables import limits
from spanwatch.tables.cells import Cells, distinct_names, quoted

_TICKS_A_DAY = frozendict(day=1, ms=86_400 * 10**3, us=86_400 * 10**6, ns=86_400 * 10**9)
_CALENDAR_DAYS = (-719_162, 2_932_896)


def from_parquet(content: bytes) -> Cells:
    """Read a Parquet file, once its own account of its size has passed the limits."""
    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        limits.check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        return from_polars(scan.collect(), "Parquet")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError("the Parquet file is cut off or damaged. Copy it again.") from error


def from_polars(frame: pl.DataFrame, format_name: str = "Polars") -> Cells:
    """Return a table's cells in types that the parsers know: numbers, booleans, times or text."""
    frame = pl.DataFrame(dict(zip(distinct_names(frame.columns), map(_flat, frame), strict=True)))
    return Cells(frame, pl.int_range(1, frame.height + 1, eager=True), format_name)


def from_pandas(frame: Any) -> Cells:
    """Convert column by column, as Polars' own conversion needs PyArrow for text."""
    if frame.ndim == 1:
        frame = frame.to_frame()
    if any(frame.index.names) or frame.index.dtype.kind == "M":
        frame = frame.reset_index(
            names=None if any(frame.index.names) else "time", allow_duplicates=True
        )
    columns = []
    for _, column in frame.items():
        if getattr(column.dtype, "tz", None):
            values = pl.Series(
                column.dt.tz_convert(None).to_numpy("datetime64[us]")
            ).dt.replace_time_zone("UTC")
        elif column.dtype.kind == "M":
            values = pl.Series(column.to_numpy("datetime64[us]"))
        elif column.dtype.kind in "iufb" and (array := column.to_numpy()).dtype != object:
            values = pl.Series(array, nan_to_null=True)
        else:
            values = pl.Series(
                column.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String
            )
        columns.append(values)
    names = distinct_names(map(str, frame.columns))
    return from_polars(pl.DataFrame(dict(zip(names, columns, strict=True))), "pandas")


def _flat(cells: pl.Series) -> pl.Series:
    if cells.dtype in (pl.Date, pl.Datetime):
        days = cells.to_physical() // _TICKS_A_DAY[getattr(cells.dtype, "time_unit", "day")]
        if (wild := ~days.is_between(*_CALENDAR_DAYS)).any():
            raise InputError(
                f"row {wild.arg_true()[0] + 1}, column {quoted(cells.name)}: the date is not"
                " between the years 1 and 9999. Correct the cell, or empty it."
            )
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.Series(
            [None if cell is None else str(cell) for cell in cells.to_list()], dtype=pl.String
        )
    return cells.cast(pl.String) if cells.dtype in (pl.Categorical, pl.Enum) else cells
