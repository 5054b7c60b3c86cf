"""Latitudes and longitudes as surveyors write them: with minutes, seconds and a hemisphere."""

import re

import polars as pl

from spanwatch.tables.cells import CellError
from spanwatch.tables.numbers import parse_numbers

_HEMISPHERES = frozendict(
    latitude=({"n", "north", "北纬"}, {"s", "south", "南纬"}),
    longitude=({"e", "east", "东经"}, {"w", "west", "西经"}),
)
_SURVEYED = re.compile(
    r"(?P<before>[nsew]|[北南]纬|[东西]经)?\s*(?P<minus>[-−])?(?P<degrees>\d{1,3}(?:\.\d+)?)"
    r"(?:[°º度:\s]+(?P<minutes>[0-5]?\d(?:\.\d+)?)"
    r"(?:['′’分:\s]+(?P<seconds>(?:[0-5]?\d(?:\.\d+)?|60(?:\.0+)?)))?)?"
    r"""[°º度'′’分"″”秒\s]*(?P<after>[nsew])?"""
)


def parse_coordinates(cells: pl.Series, stem: str, mark: str | None) -> pl.Series:
    """Return degrees north or east. A header such as ``Longitude (W)`` gives the sign."""
    if cells.dtype == pl.String:
        words = cells.filter(cells.cast(pl.Float64, strict=False).is_null()).drop_nulls().unique()
        cells = cells.replace({word: _in_degrees(word, stem) for word in words})
    degrees = parse_numbers(cells, mark)
    positive, negative = _HEMISPHERES[stem]
    said = set(re.findall(r"[^\W_]+", cells.name.casefold()))
    if not said & negative or said & positive:
        return degrees
    if (degrees > 0).any() and (degrees < 0).any():
        raise CellError("its header names one hemisphere, but it holds both signs. Rename it.")
    return -degrees.abs()


def _in_degrees(cell: str, stem: str) -> str:
    """Return a cell as decimal degrees, or as it is if it is no coordinate of this kind."""
    parts = _SURVEYED.fullmatch(cell.strip().casefold().replace(",", "."))
    if parts is None:
        return cell
    positive, negative = _HEMISPHERES[stem]
    sides = {parts["before"], parts["after"]} - {None}
    figures = [part for part in parts.group("degrees", "minutes", "seconds") if part]
    if (
        len(sides) > 1
        or not sides <= (negative if parts["minus"] else positive | negative)
        or any("." in figure for figure in figures[:-1])
    ):
        return cell
    degrees = sum(float(figure) / 60**place for place, figure in enumerate(figures))
    return f"{-degrees if parts['minus'] or sides & negative else degrees:.9f}"
