"""A user's table in the vocabulary. A column's faults count only when that column is needed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from spanwatch.arrays import Integers
from spanwatch.errors import raise_problems
from spanwatch.parallel import map_jobs, threads_for
from spanwatch.quantities import BY_ANY_NAME, SERIES_KEYS, Kind, Quantity, Role
from spanwatch.tables.cells import CellError, Cells, distinct_names, quoted
from spanwatch.tables.columns import Column, find_header, listing, plan_columns, unit_remedy
from spanwatch.tables.conversion import convert_column
from spanwatch.tables.headers import recognise
from spanwatch.tables.labels import parse_yes_no
from spanwatch.tables.numbers import (
    as_numbers_if_lossless,
    decimal_mark_of,
    looks_numeric,
    parse_numbers,
)
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.timeline import Timeline, seconds_of
from spanwatch.tables.times import join_parts, parse_times


class Table:
    """The columns of one file, each under its vocabulary name or else its own header.

    Attributes
    ----------
    source
        The file's name, for messages.
    cells
        The file's own headers and cells.
    columns
        What each header became, by its new name.
    aliases
        For files that were joined, what each of their headers became.
    """

    def __init__(self, source: str, cells: Cells, options: ReadOptions) -> None:
        def spelled_out(given: Mapping[str, str]) -> dict[str, str]:
            return {
                header: said
                for name, said in given.items()
                if (header := find_header(name, cells.own_headers))
            }

        self.source, self.cells = source, cells
        self.options = replace(
            options, column=spelled_out(options.column), unit=spelled_out(options.unit)
        )
        self.aliases: Mapping[str, str] = {}
        plan = plan_columns(cells, self.options)
        self.columns = {column.name: column for column in plan.columns}
        self.time_headers = list(plan.time_parts.values())
        self._unsettled = dict(plan.problems)
        self._faults: dict[str, str] = {}
        self._values: dict[str, pl.Series] = {}
        wanted: list[Column | None] = [
            c for c in plan.columns if c.quantity and c.quantity.kind is not Kind.TIME
        ]
        if plan.time_parts:
            wanted.insert(0, None)
        keys = [column for column in wanted if column and column.name in SERIES_KEYS]
        mark = self._decimal_mark

        def convert(column: Column | None) -> dict[str, pl.Series] | str:
            """Return a column's values, or with no column the time's, or else the fault."""
            header = column.header if column else self.time_headers[0]
            try:
                if column and column.quantity:
                    said = self.options.unit.get(header, "")
                    return convert_column(cells.frame[header], column, column.quantity, mark, said)
                parts = {part: cells.frame[each] for part, each in plan.time_parts.items()}
                stamps = parts["stamp"] if "stamp" in parts else join_parts(parts)
                return {"time": self._parse_times(stamps, self.time_headers)}
            except CellError as error:
                return cells.describe(error, header)

        # The keys go first, since a repeated hour is settled within each series.
        for batch in keys, [column for column in wanted if column not in keys]:
            for column, values in zip(
                batch, map_jobs(convert, batch, threads=threads_for(len(self))), strict=True
            ):
                self._keep(column.name if column else "time", values)

    def __len__(self) -> int:
        return self.cells.frame.height

    def __contains__(self, name: str) -> bool:
        """Tell whether the file has such a column, even one that cannot be read."""
        return any(
            name in each for each in (self.columns, self._values, self._faults, self._unsettled)
        )

    def __getitem__(self, name: str) -> pl.Series:
        """Return a column's values. One that passes through comes as the file has it."""
        self.require([name])
        if name in self._values:
            return self._values[name].alias(name)
        return self.cells.frame[self.columns[name].header].alias(name)

    @property
    def readable(self) -> list[str]:
        """The columns of the vocabulary that could be read."""
        return [name for name in self._values if name in BY_ANY_NAME]

    @property
    def open_questions(self) -> list[str]:
        """Problems that matter only to a command that needs the column."""
        return [*self._unsettled.values(), *(self._faults[name] for name in self._dispensable)]

    @cached_property
    def series(self) -> pl.Series:
        """Each row's line, site, wire and member as one name; empty where there is none."""
        return self._joined(SERIES_KEYS)

    @cached_property
    def series_names(self) -> list[str]:
        """The distinct names of `series`, sorted."""
        return self._runs["value"].unique().sort().to_list()

    @cached_property
    def series_codes(self) -> Integers:
        """Each row's place in `series_names`."""
        codes = self._runs["value"].cast(pl.Enum(self.series_names)).to_physical().cast(pl.Int64)
        return np.repeat(codes.to_numpy(), self._runs["len"].to_numpy())

    @cached_property
    def _runs(self) -> pl.DataFrame:
        return self.series.rle().struct.unnest()

    @cached_property
    def places(self) -> pl.Series:
        """Each row's line and site as one name."""
        return self._joined(("line", "site"))

    @cached_property
    def timeline(self) -> Timeline | None:
        """The rows in time order, if any has a time and it is settled whose rows they are."""
        if (
            "time" not in self._values
            or not self["time"].count()
            or self._unsettled.keys() & SERIES_KEYS
        ):
            return None
        return Timeline(seconds_of(self["time"])[0], self.series_codes)

    @cached_property
    def is_simulated(self) -> bool:
        """Whether any row bears the simulator's mark."""
        header = find_header("simulated", self.cells.frame.columns)
        try:
            return header is not None and bool(parse_yes_no(self.cells.frame[header]).any())
        except CellError:
            return False

    def find(self, wanted: str) -> str | None:
        """Return the name of the column that a user means by a header or by a quantity."""
        if header := find_header(wanted, self.cells.own_headers):
            return next(name for name, column in self.columns.items() if column.header == header)
        if (header := find_header(wanted, self.aliases)) and self.aliases[header] in self:
            return self.aliases[header]
        if meaning := recognise(wanted):
            return self.name_of(meaning.quantity)
        return None

    def name_of(self, quantity: Quantity) -> str | None:
        """Return the name that a quantity has here: its stem if the file states no unit."""
        return next((name for name in (quantity.name, quantity.stem) if name in self), None)

    def header(self, name: str) -> str:
        """Return the header under which a user knows a column."""
        return self.columns[name].header if name in self.columns else name

    def hint(self, wanted: str) -> str:
        """Return what to tell a user whose column was not found."""
        return listing(wanted, self.cells.own_headers, self.cells.encoding)

    def problems(self, names: Iterable[str]) -> list[str]:
        """Return all that keeps these columns from being read, each with its remedy."""
        found = []
        for name in names:
            quantity = BY_ANY_NAME.get(name)
            if name in self._faults:
                found.append(self._faults[name])
            elif quantity and quantity.stem in self._unsettled:
                found.append(self._unsettled[quantity.stem])
            elif name not in self:
                found.append(self._absence(name, quantity))
        return list(dict.fromkeys(found))

    def require(self, names: Iterable[str]) -> None:
        """Raise one error that lists every problem with these columns."""
        raise_problems(self.source, self.problems(names))

    def read_numbers(self, name: str) -> list[str]:
        """Read a column that passes through as numbers; return its problems, if any."""
        if name in self.columns and not self.columns[name].quantity and name not in self._values:
            try:
                self._values[name] = parse_numbers(self[name], self._decimal_mark)
            except CellError as error:
                return [self.cells.describe(error, self.header(name))]
        return self.problems([name])

    def read_yes_no(self, name: str, positive: str | None = None) -> pl.Series | str:
        """Return any column as booleans, or its problem."""
        if name not in self.columns:
            return next(iter(self.problems([name])), f"{quoted(name)} is not a label.")
        try:
            return parse_yes_no(self.cells.frame[self.header(name)], positive)
        except CellError as error:
            return self.cells.describe(error, self.header(name))

    def read_times(self, header: str) -> pl.Series | str:
        """Return any column as times, or its problem."""
        try:
            return self._parse_times(self.cells.frame[header], [header])
        except CellError as error:
            return self.cells.describe(error, header)

    def looks_numeric(self, name: str) -> bool:
        """Tell whether most of a column's opening cells are numbers."""
        return looks_numeric(self.cells.frame[self.header(name)])

    def in_vocabulary(self) -> pl.DataFrame:
        """Return every column. Each key and reading of the vocabulary must be readable."""
        if needed := [name for name in self._faults if name not in self._dispensable]:
            self.require([*needed, *self._unsettled])
        spare = distinct_names([*BY_ANY_NAME, *self.columns, *map(self.header, self._dispensable)])
        return self.converted().rename(
            dict(zip(reversed(self._dispensable), reversed(spare), strict=False))
        )

    def converted(self) -> pl.DataFrame:
        """Return every column under its new name, with the cells as given where they are faulty."""
        timed = "time" in self._values
        values = {}
        for name, column in self.columns.items():
            if timed and column.header in self.time_headers:
                values["time"] = self._values["time"]
            else:
                values[name] = self._values[name] if name in self._values else self._typed(name)
        return pl.DataFrame(values | self._values)

    def with_results(self, results: Mapping[str, pl.Series]) -> pl.DataFrame:
        """Return the file's own columns, then `results`. A header that clashes gains a number."""
        own = {
            name: c.header for name, c in self.columns.items() if c.header not in self.cells.derived
        }
        headers = distinct_names([*results, *own.values()])[len(results) :]
        return pl.DataFrame(dict(zip(headers, map(self._typed, own), strict=True)) | dict(results))

    @property
    def _dispensable(self) -> list[str]:
        """Faulty columns that hold no readings, such as raw GPS text. They pass through."""
        return [
            name
            for name in self._faults
            if BY_ANY_NAME[name].role in (Role.PLACE, Role.MARK, Role.TOWER)
        ]

    def _joined(self, names: Iterable[str]) -> pl.Series:
        keys = [self._values[name].alias(name) for name in names if name in self._values]
        if len(keys) < 2:
            return (keys[0].fill_null("") if keys else pl.repeat("", len(self), eager=True)).alias(
                "series"
            )
        return pl.select(series=pl.concat_str(keys, separator=" / ", ignore_nulls=True)).to_series()

    def _typed(self, name: str) -> pl.Series:
        column = self.columns[name]
        cells = self.cells.frame[column.header]
        is_name = column.quantity and column.quantity.kind in (Kind.TEXT, Kind.TIME)
        return cells if is_name else as_numbers_if_lossless(cells, self._decimal_mark)

    @cached_property
    def _decimal_mark(self) -> str | None:
        return self.options.decimal or self.cells.decimal or decimal_mark_of(self.cells.frame)

    def _keep(self, name: str, values: dict[str, pl.Series] | str) -> None:
        if isinstance(values, str):
            self._faults[name] = values
        else:  # what a column implies yields to a column that says it outright
            self._values |= {
                each: values[each] for each in values if each == name or each not in self.columns
            }

    def _parse_times(self, stamps: pl.Series, headers: list[str]) -> pl.Series:
        said = [*headers, *(self.cells.units.get(each, "") for each in headers)]
        return parse_times(stamps, said, self.options, self.series, self.cells.clock)

    def _absence(self, name: str, quantity: Quantity | None) -> str:
        if quantity is None:
            return f"there is no column {quoted(name)}. {self.hint(name)}"
        if name != quantity.stem and quantity.stem in self:
            header = self.header(quantity.stem)
            return f"column {quoted(header)}: no unit given. {unit_remedy(header, quantity)}"
        if quantity.name in self:
            header = self.header(quantity.name)
            return (
                f"column {quoted(header)} has a unit, but the model learned {name} with none."
                f' If the unit is the same, add --unit "{header}=none"; else train again with'
                " --unit."
            )
        return f'no column gives {name}. Name it with --column "HEADER={name}". {self.hint(name)}'
