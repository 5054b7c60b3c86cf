"""What the readers of publishers' formats share: columns by name, and a way to state meanings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal

import polars as pl

from spanwatch.errors import InputError
from spanwatch.tables.cells import CellError, Cells, trimmed
from spanwatch.tables.headers import bracketed, plain
from spanwatch.tables.numbers import decimal_mark_of, parse_numbers
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.stamps import parse_stamps

type Derived = dict[str, tuple[pl.Series, str]]
"""The values and unit of each quantity that a reader worked out, by its stem."""


class Sheet:
    """Cells whose columns are found whatever their case, spacing or bracketed unit."""

    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.cells, self.options = cells, options
        self._headers = {plain(bracketed(each)[0]): each for each in reversed(cells.frame.columns)}

    def __contains__(self, name: str) -> bool:
        return plain(name) in self._headers

    def header(self, name: str) -> str:
        """Return a column's header as the file spells it."""
        return self._headers[plain(name)]

    def text(self, name: str) -> pl.Series:
        """Return a column as text, null where it is missing or the file has no such column."""
        if name not in self:
            return pl.repeat(None, self.cells.frame.height, dtype=pl.String, eager=True)
        return trimmed(self.cells.frame[self.header(name)])

    def numbers(self, name: str, text: pl.Series | None = None) -> pl.Series:
        """Return a column as numbers, or the `text` that was made from it."""
        cells = self.text(name) if text is None else text
        return self._parsed(name, lambda: parse_numbers(cells, self._decimal_mark))

    def stamps(self, name: str) -> tuple[pl.Series, pl.Series]:
        """Return a column's times, and which of them named a zone."""
        return self._parsed(name, lambda: parse_stamps(self.text(name), self.options.date_format))

    def filtered(self, keep: pl.Series) -> Sheet:
        """Return only the marked rows."""
        cells = replace(
            self.cells, frame=self.cells.frame.filter(keep), places=self.cells.places.filter(keep)
        )
        return Sheet(cells, self.options)

    def described(
        self,
        format_name: str,
        meanings: Mapping[str, tuple[str, str]] = frozendict(),
        derived: Mapping[str, tuple[pl.Series, str]] = frozendict(),
        *,
        clock: Literal["utc", "standard"] | None = None,
        notes: Sequence[str] = (),
    ) -> Cells:
        """Return the cells with their publisher's conventions spelled out.

        `meanings` gives the quantity and unit of a column as it stands. `derived` gives the values
        and unit of a quantity that had to be worked out; one with no values is left out.
        """
        stated = {self.header(name): meaning for name, meaning in meanings.items() if name in self}
        added = {f"[{stem}]": values for stem, (values, _) in derived.items() if values.count()}
        stated |= {
            f"[{stem}]": (stem, unit) for stem, (_, unit) in derived.items() if f"[{stem}]" in added
        }
        return replace(
            self.cells,
            frame=self.cells.frame.with_columns(**added),
            format=format_name,
            meanings={header: stem for header, (stem, _) in stated.items()},
            units={
                **self.cells.units,
                **{header: unit for header, (_, unit) in stated.items() if unit},
            },
            derived=frozenset(added),
            clock=clock,
            notes=(*self.cells.notes, *notes),
        )

    @cached_property
    def _decimal_mark(self) -> str | None:
        return self.options.decimal or decimal_mark_of(self.cells.frame)

    def _parsed[Values](self, name: str, parse: Callable[[], Values]) -> Values:
        try:
            return parse()
        except CellError as error:
            raise InputError(self.cells.describe(error, self.header(name))) from error


def unless(hidden: pl.Series, values: pl.Series) -> pl.Series:
    """Return `values` with null in the `hidden` rows."""
    return pl.select(pl.when(~hidden.fill_null(False)).then(values)).to_series()
