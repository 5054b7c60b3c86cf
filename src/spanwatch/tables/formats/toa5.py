"""Campbell Scientific's TOA5: a line on the logger, then names, units and processing."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from spanwatch.errors import InputError
from spanwatch.tables.cells import Cells
from spanwatch.tables.formats.delimited import read_delimited
from spanwatch.tables.formats.sheet import Sheet
from spanwatch.tables.headers import recognise
from spanwatch.tables.options import ReadOptions

OPENING = re.compile(
    r"""^ *["']?TOA5["']?\s*[,;\t|]\s*["']?([^,;\t|"'\r\n]*)""", re.MULTILINE | re.IGNORECASE
)
_BEFORE_A_FILE = re.compile(r"""^(?= *["']?TOA5\b)""", re.MULTILINE | re.IGNORECASE)
_NAMES_LINE = re.compile(r"^\W?(?:TIMESTAMP|RECORD)\b", re.MULTILINE | re.IGNORECASE)
_FILLED_LINE = re.compile(r"^[^\w\n]*\w.*$", re.MULTILINE)
_WIND_VECTOR = re.compile(r"(.*?)(?:_(?:S|U|D1|DU))?_WV[TC](?:\(1\))?", re.IGNORECASE)


def from_text(text: str, options: ReadOptions) -> Cells:
    """Read a logger's file, or several joined end to end. Its station becomes the site."""
    above, *parts = _BEFORE_A_FILE.split(text)
    files, line = [], above.count("\n")
    for part in _merged(parts):
        cells = _one_file(part, options)
        files.append(replace(cells, places=cells.places + line))
        if (
            cells.frame.schema.names() != files[0].frame.schema.names()
            or cells.units != files[0].units
        ):
            raise InputError(
                f"line {line + 1}: another table begins, with other columns. Split the file there."
            )
        line += part.count("\n")
    frame = pl.concat([each.frame for each in files], how="vertical_relaxed")
    return replace(files[0], frame=frame, places=pl.concat([each.places for each in files]))


def _merged(files: list[str]) -> Iterator[str]:
    """Run together the files that share a heading, as a logger's daily ones do."""
    for heading, alike in itertools.groupby(files, _heading):
        first, *others = alike
        rows = (file.removeprefix(heading) for file in others)
        yield ("\n" * heading.count("\n")).join([first, *rows])


def _heading(file: str) -> str:
    *_, last = itertools.islice(_FILLED_LINE.finditer(file), 4)
    return file[: last.end()]


def _one_file(text: str, options: ReadOptions) -> Cells:
    names = _NAMES_LINE.search(text, 0, 1 << 16)
    below = names.start() if names else text.find("\n") + 1
    heading = list(itertools.islice(_FILLED_LINE.finditer(text, below), 3))
    if len(heading) < 3 or not (opening := OPENING.match(text)):
        raise InputError(
            "the TOA5 file is cut off within its four lines of headings. Copy it again."
        )
    # Other lines of the heading are emptied, not cut, so that every row keeps its number.
    table = (
        "\n" * text.count("\n", 0, below)
        + text[below : heading[2].start()]
        + text[heading[2].end() :]
    )
    sheet = Sheet(read_delimited(table.encode(), options.decimal, has_units=True), options)
    sites = pl.repeat(
        opening[1].strip() or None, sheet.cells.frame.height, dtype=pl.String, eager=True
    )
    meanings = {name: (stem, "") for name in sheet.cells.frame.columns if (stem := _meaning(name))}
    return sheet.described("Campbell TOA5", meanings, {"site": (sites, "")})


def _meaning(name: str) -> str | None:
    """Name the columns that a logger's own suffixes hide from the usual headers."""
    if (vector := _WIND_VECTOR.fullmatch(name)) and (meaning := recognise(vector[1])):
        return meaning.quantity.stem
    peak = recognise(name[:-4]) if name.lower().endswith("_max") else None
    return "wind_gust" if peak and peak.quantity.stem in ("wind_speed", "wind_gust") else None
