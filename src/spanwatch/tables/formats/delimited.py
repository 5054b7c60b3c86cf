"""CSV and its relatives: any usual separator, with titles, units and empty rows."""

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from spanwatch.errors import InputError
from spanwatch.quantities import Kind
from spanwatch.tables import limits
from spanwatch.tables.cells import Cells, distinct_names
from spanwatch.tables.formats.layout import OPENING_ROWS, Row, find_layout, unit_in
from spanwatch.tables.headers import recognise

_SEPARATORS = "\t;|,"  # the comma is last, as it also turns up inside numbers and names
_NO_CONTENT = " \t\r\xa0\u3000`-="  # rules and code fences are no rows either
_SUMMARY_ROW = re.compile(
    r"(grand )?(totals?|sum|mean|average|min(imum)?|max(imum)?|合计|总计|平均值?):?"
)
_OPENING_BYTES = 1 << 20
_PLAIN_NUMBER = re.compile(r"(-?\d+(\.\d+)?)?")
_SURE_DECIMAL_POINT = re.compile(r"-?\d+\.(\d\d?|\d{4,})")


def read_delimited(text: bytes, decimal: str | None = None, *, has_units: bool = False) -> Cells:
    """Split UTF-8 into a header and cells. `has_units` promises a units row under the header."""
    opening = codecs.getincrementaldecoder("utf-8")().decode(text[:_OPENING_BYTES])
    lines = [
        re.sub(r'"[^"]*"', "", line)
        for line in opening.split("\n", OPENING_ROWS)[:OPENING_ROWS]
        if line.strip()
    ]
    separator = max(_SEPARATORS, key=lambda each: _evenness(lines, each))
    limits.check_shape(0, 1 + max((line.count(separator) for line in lines), default=0))
    records = list(itertools.islice(_records(opening, separator), OPENING_ROWS))
    rows = [row for _, row in records]
    if not any(map(any, rows)):
        raise InputError("the file is empty. It needs a header and at least one row.")
    layout = find_layout(rows, has_units=has_units)
    widest = max(map(len, rows[layout.first_data :]), default=0)
    header = [""] * widest if layout.header is None else rows[layout.header]
    names = distinct_names(header)
    # Polars counts the columns on the first line that it reads, so that must not be empty.
    first = next((n for n in range(layout.first_data, len(rows)) if rows[n]), layout.first_data)
    lines_above = records[first - 1][0] if first else 0

    is_long = len(text) > _OPENING_BYTES and decimal != ","
    numeric = _plainly_numeric(header, rows[layout.first_data : -1]) if is_long else []
    frame, places = _split(text, separator, len(header), lines_above, numeric)
    frame.columns = names
    if (idle := _is_blank(frame) | _repeats_header(frame, header)).any():
        frame, places = frame.filter(~idle), places.filter(~idle)
    notes = []
    while frame.height > 1 and _SUMMARY_ROW.fullmatch(word := str(frame[-1, 0]).strip().lower()):
        notes.append(f"Left out the {word} row at the end.")
        frame, places = frame[:-1], places[:-1]
    unused = [
        n
        for n, given in zip(names, header, strict=True)
        if not given and _is_blank(frame[[n]]).all()
    ]
    units = [] if layout.units is None else map(unit_in, rows[layout.units])
    return Cells(
        frame.drop(unused),
        places,
        "CSV",
        "line",
        dict(zip(names, units, strict=False)),
        decimal="." if pl.Float64 in frame.dtypes else None,
        notes=tuple(notes),
    )


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record's last line number and its trimmed cells."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for row in reader:
            yield (line := reader.line_num), [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(
            f"line {line + 1}: a quote is never closed, or a cell is too long."
        ) from error


def _evenness(lines: Sequence[str], separator: str) -> float:
    """Score a separator by the share of the opening lines that it splits, and splits alike."""
    alike = Counter(filter(None, (line.count(separator) for line in lines)))
    return (alike.total() + max(alike.values())) / len(lines) if alike else separator == ","


def _plainly_numeric(header: Row, rows: Sequence[Row]) -> list[int]:
    """Return the measurements that open with plain numbers, to be read as such in one pass."""
    columns = {
        number: [row[number] for row in rows if len(row) > number]
        for number, name in enumerate(header)
        if (meaning := recognise(name)) and meaning.quantity.kind in (Kind.NUMBER, Kind.BEARING)
    }
    plain = [
        number for number, cells in columns.items() if all(map(_PLAIN_NUMBER.fullmatch, cells))
    ]
    proven = any(
        _SURE_DECIMAL_POINT.fullmatch(cell) for number in plain for cell in columns[number]
    )
    return plain if proven else []


def _split(
    text: bytes, separator: str, width: int, lines_above: int, numeric: Sequence[int]
) -> tuple[pl.DataFrame, pl.Series]:
    """Return the cells below the heading, and each row's line number."""
    has_quotes = b'"' in text
    count = None
    if has_quotes or len(text) * width > limits.most_cells():
        limits.check_shape(
            count := text.count(b"\n") + (not text.endswith(b"\n")) - lines_above, width
        )
    schema = {str(column): pl.String for column in range(width)}
    attempts = [schema | {str(column): pl.Float64 for column in numeric}] * bool(numeric) + [schema]
    for types in [] if has_quotes and f'{separator} "'.encode() in text else attempts:
        try:
            frame = pl.read_csv(
                text, has_header=False, skip_lines=lines_above, separator=separator, schema=types
            )
        except pl.exceptions.PolarsError:
            continue
        if count in (None, frame.height):  # or else a quoted cell spans lines
            return frame, pl.int_range(
                lines_above + 1, lines_above + 1 + frame.height, dtype=pl.UInt32, eager=True
            )
    body = text.split(b"\n", lines_above)[lines_above:] or [b""]
    # Ragged rows and odd quoting go row by row, so that a fault can be named by its line.
    rows, lines, previous = [], [], lines_above
    for line, row in _records(body[0].decode(), separator):
        if any(row[width:]):
            raise InputError(
                f"line {previous + 1} has {len(row)} cells, but the header has {width}."
                f" Put quotes around any cell that holds {separator!r}."
            )
        if any(cell.count(separator) >= width - 1 and "\n" in cell for cell in row):
            raise InputError(f"line {previous + 1}: a quote is never closed. Close or remove it.")
        rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
        lines.append(previous + 1)
        previous = lines_above + line
    return pl.DataFrame(rows, schema, orient="row"), pl.Series(lines, dtype=pl.UInt32)


def _is_blank(frame: pl.DataFrame) -> pl.Series:
    blank = pl.repeat(True, frame.height, eager=True)
    for column in sorted(frame, key=lambda each: each.dtype == pl.String):  # numbers are quicker
        blank &= (
            column.str.strip_chars(_NO_CONTENT).fill_null("") == ""
            if column.dtype == pl.String
            else column.is_null()
        )
        if not blank.any():
            break
    return blank


def _repeats_header(frame: pl.DataFrame, header: Row) -> pl.Series:
    """Mark the headers that joining files end to end leaves among the rows."""
    repeats = pl.repeat(any(header) and pl.Float64 not in frame.dtypes, frame.height, eager=True)
    for column, name in zip(frame, header, strict=True):
        if not repeats.any():
            break
        repeats &= column.str.strip_chars(" \ufeff").fill_null("") == name
    return repeats
