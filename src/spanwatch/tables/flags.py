"""Flags what is doubtful in a table. It changes no value."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.parallel import map_jobs, threads_for
from spanwatch.quantities import BY_ANY_NAME, QUANTITIES, Kind, Role
from spanwatch.tables import sensor_checks
from spanwatch.tables.cells import distinct_names
from spanwatch.tables.table import Table
from spanwatch.tables.timeline import Timeline

type Fault = Literal[
    "out of range", "spike", "stuck", "trace", "partial hour", "repeated row", "conflicting row"
]

_MARKS: Mapping[str, tuple[str, Fault]] = frozendict(
    precipitation_trace=("precipitation", "trace"),
    precipitation_partial=("precipitation", "partial hour"),
    flat_ice_gain_trace=("flat_ice_gain", "trace"),
)
_OUR_OWN = re.compile(rf"(?:(?:\w+ )?(?:{'|'.join(get_args(Fault.__value__))})(?:; |$))+")


@dataclass(frozen=True)
class Flag:
    """The rows that bear one flag, on one column or else on the whole row.

    `rows_known_in_time` are those of them that could be told from earlier rows alone.
    """

    column: str | None
    fault: Fault
    rows: Integers
    rows_known_in_time: Integers | None = None

    def __str__(self) -> str:
        return f"{self.column} {self.fault}" if self.column else self.fault


def find_flags(table: Table) -> list[Flag]:
    """Return every flag that some row bears, in the columns that can be read."""
    names = [
        name for name in table.readable if BY_ANY_NAME[name].kind in (Kind.NUMBER, Kind.BEARING)
    ]
    readings = {name: table[name].to_numpy() for name in names}
    flags = [
        Flag(name, "out of range", np.flatnonzero(out_of_range(name, values)))
        for name, values in readings.items()
    ]
    for mark, (stem, fault) in _MARKS.items():
        if mark in table.readable:
            flags.append(
                Flag(table.name_of(BY_ANY_NAME[stem]) or stem, fault, _rows_of(table[mark]))
            )
    if (timeline := table.timeline) is not None:
        modelled = (
            table["modelled"].fill_null(False).to_numpy() if "modelled" in table.readable else None
        )
        flags += _sensor_faults(readings, timeline, modelled)
        flags += _repeats(table, timeline)
    return [flag for flag in flags if len(flag.rows)]


def out_of_range(name: str, values: Floats) -> Booleans:
    """Mark the impossible values. A column with no stated unit has no range."""
    low, high = QUANTITIES[name].valid if name in QUANTITIES else (-np.inf, np.inf)
    return (values < low) | (values > high)


def as_text(marks: Iterable[tuple[str, Integers]], rows: int) -> pl.Series:
    """Return each row's marks as one text, or null if it has none."""
    listed = pl.repeat(None, rows, dtype=pl.String, eager=True)
    parts = [
        pl.DataFrame({"row": marked}).with_columns(text=pl.lit(text))
        for text, marked in marks
        if len(marked)
    ]
    if not parts:
        return listed
    texts = pl.concat(parts).group_by("row").agg(pl.col("text").str.join("; ")).sort("row")
    return listed.scatter(texts["row"], texts["text"])


def with_flags(table: Table, flags: Iterable[Flag] | None = None) -> pl.DataFrame:
    """Return the table in the vocabulary with its `flags`, in place of an earlier reading's."""
    frame = table.in_vocabulary()
    if "flags" in frame:
        ours = all(
            _OUR_OWN.fullmatch(each)
            for each in frame["flags"].cast(pl.String).drop_nulls().unique()
        )
        frame = (
            frame.drop("flags")
            if ours
            else frame.rename({"flags": distinct_names([*frame.columns, "flags"])[-1]})
        )
    marks = ((str(flag), flag.rows) for flag in (find_flags(table) if flags is None else flags))
    return frame.with_columns(flags=as_text(marks, len(table)))


def _sensor_faults(
    readings: Mapping[str, Floats], timeline: Timeline, modelled: Booleans | None
) -> Iterator[Flag]:
    sensors = {
        name: timeline.ordered(values if modelled is None else np.where(modelled, np.nan, values))
        for name, values in readings.items()
        if BY_ANY_NAME[name].role in (Role.WEATHER, Role.LINE)
    }
    by_stem = {BY_ANY_NAME[name].stem: values for name, values in sensors.items()}
    icing = sensor_checks.icing_weather(sensors, timeline)

    def check(name: str) -> list[Flag]:
        rows = sensor_checks.spikes(name, sensors, timeline)
        found = [
            Flag(name, "spike", timeline.order[rows[~out_of_range(name, sensors[name][rows])]])
        ]
        if (stem := BY_ANY_NAME[name].stem) in sensor_checks.STUCK_HOURS:
            whole, known = sensor_checks.stuck(stem, by_stem, timeline, icing)
            found.append(Flag(name, "stuck", timeline.order[whole], timeline.order[known]))
        return found

    for found in map_jobs(check, list(sensors), threads=threads_for(len(timeline.steps))):
        yield from found


def _repeats(table: Table, timeline: Timeline) -> Iterator[Flag]:
    """A repeat has an earlier row's key and values. Rows of one key with other values conflict."""
    later = np.flatnonzero(timeline.steps == 0)
    if not len(later):
        return
    places = np.union1d(later - 1, later)
    rows = timeline.order[places]
    measured = [name for name in table.readable if BY_ANY_NAME[name].role is not Role.KEY]
    columns = [table[name] for name in measured] or [
        each for each in table.cells.frame if each.name not in table.time_headers
    ]
    frame = pl.DataFrame(
        {str(number): each.gather(rows) for number, each in enumerate(columns)}
        | {"key": timeline.ticks[places]}
    )
    first = frame.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    versions = pl.DataFrame({"key": frame["key"], "first": first}).select(
        pl.col("first").sum().over("key")
    )
    yield Flag(None, "repeated row", rows[~first.to_numpy()])
    yield Flag(None, "conflicting row", rows[versions.to_series().to_numpy() > 1])


def _rows_of(marked: pl.Series) -> Integers:
    return marked.arg_true().to_numpy().astype(np.int64)
