"""Excel workbooks. A sheet becomes CSV text, so that it is understood just as that would be."""

import io
import re
import zipfile
import zlib

import fastexcel
import polars as pl

from spanwatch.errors import InputError
from spanwatch.tables import limits
from spanwatch.tables.cells import quoted
from spanwatch.tables.headers import recognise

_WIDE_COLUMN = re.compile(rb' r="([A-Z]{2,})\d')
_ROW_NUMBER = re.compile(rb'row r="(\d{1,9})"')
_ROWS_TO_JUDGE_BY = 30


def sheet_as_text(content: bytes, wanted: str | None) -> tuple[str, str]:
    """Return the name and text of the wanted sheet, or of the only one that holds readings."""
    try:
        if content.startswith(b"PK"):
            _check_size(content)
        book = fastexcel.read_excel(content)
        names = [
            name for name in book.sheet_names if not wanted or name.casefold() == wanted.casefold()
        ]
        if not names:
            raise InputError(
                f"--sheet {quoted(wanted)} is not a sheet. {_choices(book.sheet_names)}"
            )
        loaded = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names
        )
        sheets = {
            each.name: each.to_polars()
            for each in loaded
            if each.height and (wanted or each.visible == "visible")
        }
    except InputError:
        raise
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(
            "it is damaged, locked by a password, or not a workbook. Save it again as .xlsx or CSV."
        ) from error
    candidates = [name for name, cells in sheets.items() if _has_known_headers(cells)] or list(
        sheets
    )
    if not candidates:
        raise InputError("the workbook is empty. It needs a header and at least one row.")
    if len(candidates) > 1:
        raise InputError(
            f"several sheets hold a table. Choose one with --sheet. {_choices(candidates)}"
        )
    cells = sheets[candidates[0]]
    # A cell that holds a time of day alone comes with the date on which Excel's calendar starts.
    cells = cells.select(pl.all().str.strip_prefix("1899-12-31 ").replace("", None))
    return quoted(candidates[0]), cells.write_csv(
        include_header=False, quote_style="never" if cells.width == 1 else None
    )


def _check_size(content: bytes) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away could fill the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_unpacked(sum(part.file_size for part in archive.infolist()), len(content))
        for part in archive.infolist():
            xml = archive.read(part)  # which also proves the size that the part declares
            if "worksheets/" in part.filename:
                last_row = _ROW_NUMBER.match(xml, xml.rfind(b'row r="'))
                width = max(map(_column_number, set(_WIDE_COLUMN.findall(xml))), default=26)
                limits.check_shape(
                    int(last_row[1]) if last_row else 1, width, limits.MAX_SHEET_CELLS
                )


def _column_number(letters: bytes) -> int:
    return sum(
        (letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:4]))
    )


def _has_known_headers(cells: pl.DataFrame) -> bool:
    rows = cells.head(_ROWS_TO_JUDGE_BY).iter_rows()
    return any(sum(bool(cell and recognise(cell)) for cell in row) > 1 for row in rows)


def _choices(names: list[str]) -> str:
    return f"The sheets are {', '.join(map(quoted, names))}."
