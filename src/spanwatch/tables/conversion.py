"""Turns one column's cells into a quantity's values, in the vocabulary's unit."""

import unicodedata
from typing import cast

import polars as pl

from spanwatch.quantities import Kind, Quantity, Role
from spanwatch.tables import units
from spanwatch.tables.cells import CellError
from spanwatch.tables.columns import Column
from spanwatch.tables.coordinates import parse_coordinates
from spanwatch.tables.labels import parse_yes_no
from spanwatch.tables.numbers import parse_numbers
from spanwatch.tables.weather_words import compass_to_degrees, parse_weather

_HIGH_BLANKS = (99.9, 999.0, 999.9, 999.99, 9999.0, 9999.9, 99999.0, 999999.0, -99.0, -99.9)
_TRACES = ("T", "t", "trace", "Trace", "TRACE", "微量")


def convert_column(
    cells: pl.Series, column: Column, quantity: Quantity, mark: str | None, said: str
) -> dict[str, pl.Series]:
    """Return the column under its name, with any other that its cells or header imply.

    `mark` is the file's decimal mark, and `said` whatever a user said of the column's unit.
    """
    match quantity.kind:
        case Kind.TEXT:
            return {column.name: _names(cells, any_case=quantity.role is Role.KEY)}
        case Kind.YES_NO:
            return {column.name: parse_yes_no(cells)}
        case Kind.PRECIPITATION_TYPE:
            types, mixed = parse_weather(cells, automatic="4680" in column.header + said)
            return {column.name: types, "mixed_precipitation": mixed}
        case _ if quantity.stem in ("latitude", "longitude"):
            return {column.name: parse_coordinates(cells, quantity.stem, mark)}
        case _:
            return _measurements(cells, column, quantity, mark)


def _names(cells: pl.Series, *, any_case: bool) -> pl.Series:
    """Tidy the spaces in names. A site in another letter case or width is the same site."""
    text, tidied = cells.cast(pl.String), {}
    first_spellings: dict[str, str] = {}
    for given in text.drop_nulls().unique(maintain_order=True):
        name = " ".join(given.replace("\0", " ").split()) if any_case else given.strip()
        name = name.removesuffix(".0") if cells.dtype.is_float() else name
        if any_case:
            name = first_spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if name != given or not name:
            tidied[given] = name or None
    return text.replace(tidied) if tidied else text


def _measurements(
    cells: pl.Series, column: Column, quantity: Quantity, mark: str | None
) -> dict[str, pl.Series]:
    implied = {}
    if quantity.stem == "wind_speed" and column.height_m:
        implied["wind_height_m"] = pl.repeat(column.height_m, len(cells), eager=True)
    if quantity.kind is Kind.BEARING:
        cells = compass_to_degrees(cells)
    if quantity.stem in ("precipitation", "flat_ice_gain") and cells.dtype == pl.String:
        trace = cells.str.strip_chars().is_in(_TRACES).fill_null(False)
        if trace.any():
            implied[f"{quantity.stem}_trace"] = trace
            cells = cells.clone().scatter(trace.arg_true(), "0")
    if (
        column.unit
        and (ending := units.unit_after_numbers(cells, column.unit.symbol))
        and units.find_unit(ending, quantity.unit) == column.unit
    ):
        cells = cells.str.strip_chars().str.strip_suffix(ending)
    given = parse_numbers(cells, mark)
    if column.unit is None:
        return {column.name: given, **implied}
    if column.unit.symbol == "%" and 0 < cast(float, given.max() or 0) <= 1:
        raise CellError(
            f'no value is above 1%. If they are fractions, add --unit "{column.header}=fraction".'
        )
    values = units.convert(given, column.unit, quantity.unit)
    if (impossible := ~values.is_between(*quantity.valid)).any():
        values = values.clone().scatter((impossible & given.is_in(_HIGH_BLANKS)).arg_true(), None)
    return {column.name: values, **implied}
