"""Finds the header, the units row and the first data row among a sheet's opening rows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from spanwatch.tables.cells import MISSING_MARKS
from spanwatch.tables.headers import bracketed, recognise
from spanwatch.tables.units import is_unit

OPENING_ROWS = 200
_FIGURE = re.compile(r"""['"]?[-+−]?[.,]?\d[-+\d\s.,:/'eETZ年月日%]*(?:[AaPp][Mm]|UTC)?['"]?""")

type Row = Sequence[str]


class Layout(NamedTuple):
    """Positions among the opening rows. A file may have no header, and most have no units row."""

    header: int | None
    units: int | None
    first_data: int


def find_layout(rows: Sequence[Row], *, has_units: bool = False) -> Layout:
    """Tell titles, header and units from data.

    The header is the row above the data that best names the columns: by words that stand over
    figures, and by words of the vocabulary.
    """
    filled = [number for number, row in enumerate(rows) if any(row)]
    if has_units and len(filled) > 1:
        return Layout(filled[0], filled[1], filled[1] + 1)
    body = [rows[number] for number in filled[len(filled) // 2 :]]
    numeric = [
        column
        for column in range(max(map(len, body)))
        if 0
        < sum(_is_figure(_cell(row, column)) for row in body)
        >= sum(_is_word(_cell(row, column)) for row in body)
    ]
    usual_fill = sorted(sum(map(bool, row)) for row in body)[len(body) // 2]
    header, best, data_rows = None, 0, []
    for number in filled:
        row = rows[number]
        words = sum(_is_word(_cell(row, column)) for column in numeric)
        if 2 * sum(map(bool, row)) <= usual_fill:
            continue
        if numeric and not words:
            data_rows.append(number)
            if len(data_rows) == 3:
                break
        elif (score := 1 + words + 2 * sum(recognise(cell) is not None for cell in row)) > best:
            header, best, data_rows = number, score, []
    if header is None:
        return Layout(None, None, data_rows[0] if data_rows else filled[0])
    below = next((number for number in filled if number > header), None)
    if below is not None and _is_units_row(rows[below], numeric):
        return Layout(header, below, below + 1)
    return Layout(header, None, header + 1)


def unit_in(cell: str) -> str:
    """Return the unit in a cell of a units row, without its brackets."""
    outside, inside = bracketed(cell)
    return "" if (unit := outside or inside) in ("-", "–", "/") else unit


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    return not _is_figure(cell) and cell.casefold() not in MISSING_MARKS


def _is_units_row(row: Row, numeric: Sequence[int]) -> bool:
    if any(_is_figure(cell) and cell != "1" for cell in row):
        return False
    over_figures = [unit_in(_cell(row, column)) for column in numeric] or map(unit_in, row)
    return any(is_unit(unit) and unit != "M" for unit in over_figures)
