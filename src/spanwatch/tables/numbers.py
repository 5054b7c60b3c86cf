"""Turns a column of cells into numbers. The decimal mark is one decision for the whole column."""

import math

import numpy as np
import polars as pl

from spanwatch.tables.cells import CellError, trimmed

LOGGER_BLANKS = (-999.0, -999.9, -999.99, -7999.0, -9999.0, -9999.9, -99999.0, -2147483648.0)
"""Numbers that loggers and archives write for a missing value."""

_SAMPLE_ROWS = 2000
_TWO_VALUES = r"\d\D*[/~～–|]\D*\d"
_OTHER_MARK = frozendict({".": ",", ",": "."})


def _grouped(mark: str) -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{_OTHER_MARK[mark]}]\d*)?$"


def decimal_mark_shown(cells: pl.Series) -> str | None:
    """Return the decimal mark that some cell proves: ``1,5`` does, but ``1,500`` does not."""
    for mark in ",.":
        if not (marked := cells.str.contains(mark, literal=True)).any():
            continue
        having = cells.filter(marked).str.strip_chars()
        fraction = having.str.contains(
            rf"^[-+−]?[\d\s'{_OTHER_MARK[mark]}]*[{mark}]\d+([eE][-+]?\d+)?$"
        )
        if (fraction & ~having.str.contains(_grouped(mark))).any():
            return mark
    return None


def parse_numbers(
    cells: pl.Series, file_mark: str | None, blanks: tuple[float, ...] = LOGGER_BLANKS
) -> pl.Series:
    """Return floats, with null for missing. `file_mark` settles a column that proves no mark."""
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return _finite(cells.cast(pl.Float64), blanks)
    cells = cells.cast(pl.String)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count() or file_mark == ",":
        odd = (numbers.is_null() & cells.is_not_null()).arg_true()
        if file_mark == "," or trimmed(cells.gather(odd)).count():
            numbers = _parse_as_typed(cells, file_mark)
    return _finite(numbers, blanks)


def _parse_as_typed(cells: pl.Series, file_mark: str | None) -> pl.Series:
    text = (
        trimmed(cells)
        .str.normalize("NFKC")
        .str.replace(r"^[−–]", "-")
        .str.strip_chars("'")
        .str.strip_suffix("%")
    )
    text = text.str.replace_all(r"(\d)[\s'’](\d{3})", "${1}${2}").str.strip_chars()
    mark = decimal_mark_shown(text) or file_mark
    if mark is None and (open_ended := text.str.contains(_grouped(","))).any():
        raise CellError.among(
            cells, open_ended, "could have a decimal comma or a thousands comma",
            'Add --decimal "," or --decimal ".".',
        )  # fmt: skip
    thousands = _OTHER_MARK[mark or "."]
    ungrouped = text.str.replace_all(thousands, "", literal=True)
    text = ungrouped.zip_with(text.str.contains(_grouped(thousands)).fill_null(False), text)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if (bad := numbers.is_null() & text.is_not_null()).any():
        if (doubled := bad & text.str.contains(_TWO_VALUES)).sum() > bad.sum() / 2:
            problem = "holds two values in one cell, such as day and night"
            raise CellError.among(cells, doubled, problem, "Give each its own row, with a time.")
        raise CellError.among(cells, bad, "is not a number", "Correct the cell, or empty it.")
    return numbers


def _finite(numbers: pl.Series, blanks: tuple[float, ...]) -> pl.Series:
    highest_blank = max(blanks, default=-math.inf)
    numbers = numbers.rechunk()  # so that NumPy can look at it without a copy
    values = numbers.to_numpy()
    if np.count_nonzero(values > highest_blank) == numbers.count() and math.inf not in values:
        return numbers
    suspects = (numbers.is_finite().not_() | (numbers <= highest_blank)).arg_true()
    odd = numbers.gather(suspects)
    missing = suspects.filter(
        ~odd.is_finite() | odd.is_in(pl.Series(blanks, dtype=pl.Float64).implode())
    )
    return numbers.clone().scatter(missing, None) if len(missing) else numbers


def decimal_mark_of(frame: pl.DataFrame) -> str | None:
    """Return a file's decimal mark, by the vote of its columns."""
    sample = frame.gather_every(max(1, frame.height // _SAMPLE_ROWS))
    shown = [
        decimal_mark_shown(cells) for cells in sample if cells.dtype == pl.String and cells.count()
    ]
    return max(".,", key=shown.count) if any(shown) else None


def looks_numeric(cells: pl.Series) -> bool:
    """Tell whether most of a column's opening cells are numbers."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric() or cells.dtype == pl.Boolean
    sample = cells.drop_nulls().head(_SAMPLE_ROWS)
    figures = sample.str.contains(r"^\s*[-+−]?[\d.,]*\d[\d\s.,]*([eE][-+]?\d+)?\s*$").sum()
    return figures > 0 and figures >= trimmed(sample).count() / 2


def as_numbers_if_lossless(cells: pl.Series, file_mark: str | None) -> pl.Series:
    """Return a column as numbers where that loses nothing, and otherwise as it came."""
    if cells.dtype != pl.String or not looks_numeric(cells):
        return cells
    if cells.str.contains(r"^\s*(\+|0\d|-?\d{16,}\s*$)").any():  # codes, not amounts
        return cells
    if (whole := cells.cast(pl.Int64, strict=False)).null_count() == cells.null_count():
        return whole
    try:
        return parse_numbers(cells, file_mark, blanks=())
    except CellError:
        return cells
