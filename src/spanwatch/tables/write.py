"""Writes a table whole or not at all, so that a spreadsheet shows its text as text."""

import contextvars
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from polars.io.plugins import register_io_source
lazy import xlsxwriter

from spanwatch.errors import OutputError
from spanwatch.files import PathLike, replacing
from spanwatch.tables.formats.frames import from_pandas

if TYPE_CHECKING:
    import pandas

_SUFFIXES = (".csv", ".parquet", ".xlsx")
_SHEET_ROWS = 1_048_575
_FORMULA = r"^\s*[=@]|^\s*[-+][-+\d\s.,:]*[^-+\d\s.,:]|^\s*[-+].*\d\s*[-+]|^[\t\r]"


def check_table_name(path: PathLike, also: Sequence[str] = ()) -> None:
    """Refuse a name whose ending is no format that we write."""
    if Path(path).suffix.lower() not in (suffixes := (*_SUFFIXES, *also)):
        raise OutputError(f"{path}: a table's name must end in {', '.join(suffixes)}.")


def write_table(table: pl.DataFrame | pandas.DataFrame, path: PathLike) -> None:
    """Write `table` as CSV, Parquet or an Excel workbook, by the ending of `path`."""
    if not isinstance(table, pl.DataFrame):
        table = from_pandas(table).frame
    write_batches(iter([table]), path, rows=table.height)


def write_batches(batches: Iterator[pl.DataFrame], path: PathLike, *, rows: int) -> None:
    """Write a table of so many `rows` as it is made. Only a workbook is held in memory."""
    check_table_name(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx" and rows > _SHEET_ROWS:
        raise OutputError(f"{rows:,} rows do not fit a worksheet. Write .csv or .parquet.")
    with replacing(path) as draft:
        if suffix == ".csv":
            with draft.open("wb") as file:
                for number, batch in enumerate(batches):
                    _as_text(batch).write_csv(file, include_header=not number)
        elif suffix == ".parquet":
            _write_parquet(batches, draft)
        else:
            _write_workbook(pl.concat(batches), draft)


def _write_parquet(batches: Iterator[pl.DataFrame], path: Path) -> None:
    first, context = next(batches), contextvars.copy_context()

    def source(*_: object) -> Iterator[pl.DataFrame]:
        yield first
        # Polars draws from a thread of its own, which would not know who watches the progress.
        while (batch := context.run(lambda: next(batches, None))) is not None:
            yield batch

    register_io_source(source, schema=first.schema).sink_parquet(path)


def _defused(text: pl.Series) -> pl.Series:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    formula = text.str.contains(_FORMULA).fill_null(False)
    if not formula.any():
        return text
    return ("'" + text).zip_with(formula & text.cast(pl.Float64, strict=False).is_null(), text)


def stamps_as_text(stamps: pl.Series) -> pl.Series:
    """Return times in ISO 8601, in UTC if they have a zone."""
    zoned = isinstance(stamps.dtype, pl.Datetime) and stamps.dtype.time_zone
    if zoned:
        return stamps.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    return stamps.dt.to_string("%Y-%m-%dT%H:%M:%S%.f")


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    def written(column: pl.Series) -> pl.Series:
        if column.dtype == pl.Datetime:
            return stamps_as_text(column)
        return _defused(column) if column.dtype == pl.String else column

    headers = _defused(pl.Series(table.columns))
    return pl.DataFrame(dict(zip(headers, map(written, table), strict=True)))


def _write_workbook(table: pl.DataFrame, path: Path) -> None:
    # A worksheet has no zones, so zoned stamps go in as text.
    columns = [stamps_as_text(c) if getattr(c.dtype, "time_zone", None) else c for c in table]
    settings = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with path.open("wb") as file, xlsxwriter.Workbook(file, settings) as workbook:
        sheet = workbook.add_worksheet()
        # Even with formulas off, text such as {=A1} would become an array formula.
        sheet.add_write_handler(str, lambda sheet, *place: sheet.write_string(*place))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.width - 1, 19)
        sheet.write_row(0, 0, table.columns, workbook.add_format({"bold": True}))
        for number, row in enumerate(pl.DataFrame(columns).iter_rows(), 1):
            sheet.write_row(number, 0, row)
