"""A table as its file holds it, before any column has a meaning."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

MISSING_MARKS = (
    "", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "none", "nil",
    "m", "missing", "no data", "-", "--", "---", "–", "—", "?", ".", "/", "//", "///", "////",
    "\\n", "inf", "-inf", "#div/0!", "#value!", "#ref!", "#num!", "缺测",
)  # fmt: skip
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class CellError(ValueError):
    """A column cannot be read. `row` is the first place at fault, if the fault has one."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row

    @classmethod
    def among(cls, cells: pl.Series, bad: pl.Series, problem: str, remedy: str) -> CellError:
        """Describe the first of the `bad` cells, and count the others."""
        rows = bad.arg_true()
        others = f" ({len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
        return cls(f"{quoted(cells[rows[0]])} {problem}{others}. {remedy}", rows[0])


@dataclass(frozen=True)
class Cells:
    """Headers and cells as given, with each row's place in its file."""

    frame: pl.DataFrame
    places: pl.Series
    format: str
    place_word: str = "row"
    units: Mapping[str, str] = field(default_factory=dict)
    """Each header's unit, where a units row gives one."""
    encoding: str | None = None
    decimal: str | None = None
    """The decimal mark, if reading has settled it."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """The quantity that each header stands for in a known format."""
    derived: frozenset[str] = frozenset()
    """The columns that a known format's reader worked out, and that the file itself lacks."""
    clock: Literal["utc", "standard"] | None = None
    """What a known format's stamps are in: UTC, or a local time that ignores summer time."""
    notes: tuple[str, ...] = ()

    @property
    def own_headers(self) -> list[str]:
        """The headers that the file itself has."""
        return [header for header in self.frame.columns if header not in self.derived]

    def place(self, row: int) -> str:
        """Return where a user finds this row, such as ``line 418``."""
        return f"{self.place_word} {self.places[row]}".lstrip()

    def describe(self, error: CellError, header: str) -> str:
        """Return a column's problem with its place."""
        place = "" if error.row is None else f"{self.place(error.row)}, "
        return f"{place}column {quoted(header)}: {error}"


def quoted(value: object) -> str:
    """Return a user's text fit for a message: short, on one line, without control codes."""
    text = "".join(letter if letter.isprintable() else "?" for letter in str(value)[:61])
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'


def trimmed(cells: pl.Series) -> pl.Series:
    """Return cells as trimmed text, with null for every usual mark of a missing value."""
    text = cells.cast(pl.String).str.strip_chars()
    missing = text.str.to_lowercase().is_in(MISSING_MARKS)
    return pl.select(pl.when(~missing).then(text).alias(cells.name)).to_series()


def distinct_names(headers: Iterable[str]) -> list[str]:
    """Return headers with repeats numbered and blanks named by position."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, header in enumerate(headers, 1):
        name = base = " ".join(_CONTROL.sub(" ", header).split()) or f"column_{position}"
        if name == "*" or (name[0], name[-1]) == ("^", "$"):  # Polars would take it for a pattern
            name = f"{base} #1"
        while name in names:
            repeats[base] += 1
            name = f"{base} #{repeats[base] + 1}"
        names[name] = None
    return list(names)
