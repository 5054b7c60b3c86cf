"""Fills gaps and smooths outliers, for a learned model's inputs. Physics never sees the result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.errors import InputError
from spanwatch.quantities import BY_ANY_NAME, Kind, Role
from spanwatch.scoring import ratio
from spanwatch.tables import sensor_checks
from spanwatch.tables.flags import out_of_range, with_flags
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.records import kind_of
from spanwatch.tables.timeline import Timeline, seconds_of, ticks_in

_PAPER_REACH_H = 3 * 24

type _Cleaned = dict[str, tuple[Floats, Booleans]]


@dataclass(frozen=True)
class Changes:
    """What cleaning did to one column: gaps filled, outliers replaced, and cells left empty."""

    column: str
    filled: int
    smoothed: int
    removed: int
    """Impossible values for which nothing could stand in."""
    still_missing: int


@dataclass(frozen=True)
class Cleaning:
    """The cleaned table. A column that changed keeps its values as read under `NAME_original`."""

    table: pl.DataFrame = field(repr=False)
    changes: Sequence[Changes]


def clean_table(
    source: TableSource,
    method: Literal["past", "paper"] = "past",
    *,
    held_out: ArrayLike | None = None,
    options: ReadOptions | None = None,
) -> Cleaning:
    """Clean the weather and line columns, always within one site and wire.

    Parameters
    ----------
    method
        ``past`` lets the last reading stand in for up to three hours, and never fills
        precipitation. ``paper`` is the LPR-MLP paper's form, which looks ahead: an outlier becomes
        the mean of its neighbours, a gap the mean of three days before and after, and what is still
        empty the nearest value before it, or else after it.
    held_out
        Marks the test rows. Nothing is then carried between them and the training rows.
    """
    if method not in ("past", "paper"):
        raise InputError(f'The method of cleaning is "past" or "paper"; got {method!r}.')
    table = open_table(source, options)
    table.require(["time"])
    sides = np.zeros(len(table), np.bool_) if held_out is None else np.asarray(held_out, np.bool_)
    if sides.shape != (len(table),):
        raise InputError(f"held_out needs one mark for each of the table's {len(table):,} rows.")
    timeline = Timeline(seconds_of(table["time"])[0], 2 * table.series_codes + sides)

    frame, changes = with_flags(table), []
    readings = {
        name: table[name].to_numpy()
        for name in table.readable
        if BY_ANY_NAME[name].role in (Role.WEATHER, Role.LINE)
        and BY_ANY_NAME[name].kind in (Kind.NUMBER, Kind.BEARING)
    }
    clean = cleaned_as_in_the_paper if method == "paper" else _cleaned_from_the_past
    for name, (values, outliers) in clean(readings, timeline).items():
        given = readings[name]
        known = ~np.isnan(values)
        counts = (np.isnan(given) & known, outliers & known, outliers & ~known, ~known)
        changes.append(Changes(name, *(int(each.sum()) for each in counts)))
        if any(each.any() for each in counts[:3]):
            frame = frame.with_columns(
                pl.Series(name, values, nan_to_null=True), frame[name].alias(f"{name}_original")
            )
    return Cleaning(frame, changes)


def cleaned_as_in_the_paper(readings: Mapping[str, Floats], timeline: Timeline) -> _Cleaned:
    """Return each column's cleaned values, and which of its rows were outliers."""
    in_order = {name: timeline.ordered(values) for name, values in readings.items()}
    cleaned = {}
    for name, given in readings.items():
        outliers = out_of_range(name, given)
        outliers[timeline.order[sensor_checks.spikes(name, in_order, timeline)]] = True
        marked = timeline.ordered(outliers)
        values = np.where(marked, np.nan, in_order[name])
        values = _as_in_the_paper(values, marked, timeline, kind_of(name))
        cleaned[name] = timeline.restored(values), outliers
    return cleaned


def _cleaned_from_the_past(readings: Mapping[str, Floats], timeline: Timeline) -> _Cleaned:
    cleaned = {}
    for name, given in readings.items():
        values = np.where(outliers := out_of_range(name, given), np.nan, given)
        is_total = BY_ANY_NAME[name].stem == "precipitation"
        cleaned[name] = values if is_total else timeline.filled(values), outliers
    return cleaned


def _as_in_the_paper(values: Floats, outliers: Booleans, timeline: Timeline, kind: Kind) -> Floats:
    series = np.searchsorted(timeline.begins, np.arange(len(values)), side="right")

    def nearest(values: Floats, way: int) -> Floats:
        """Return the nearest known value of the same series: before each row, or after it."""
        known, own = values[::way], series[::way]
        last = np.maximum.accumulate(np.where(np.isnan(known), 0, np.arange(len(known))))
        return np.where(own[last] == own, known[last], np.nan)[::way]

    def of_neighbours(part: Floats, rows: Integers) -> Floats:
        before, after = nearest(part, 1)[rows], nearest(part, -1)[rows]
        return np.asarray((np.fmin(before, after) + np.fmax(before, after)) / 2)

    def of_six_days(part: Floats, rows: Integers) -> Floats:
        first = np.searchsorted(timeline.ticks, timeline.ticks[rows] - ticks_in(_PAPER_REACH_H))
        last = np.searchsorted(
            timeline.ticks, timeline.ticks[rows] + ticks_in(_PAPER_REACH_H), "right"
        )
        sums, counts = (
            np.append(0, np.cumsum(each)) for each in (np.nan_to_num(part), ~np.isnan(part))
        )
        return ratio(sums[last] - sums[first], counts[last] - counts[first])

    def fill(rows: Integers, mean: Callable[[Floats, Integers], Floats]) -> None:
        if len(rows) and kind is Kind.BEARING:  # 350° and 10° meet at north
            east, north = (
                mean(np.sin(np.radians(values)), rows),
                mean(np.cos(np.radians(values)), rows),
            )
            values[rows] = np.degrees(np.arctan2(east, north)).round(6) % 360
        elif len(rows):
            values[rows] = mean(values, rows).round(6)

    values = values.copy()
    fill(np.flatnonzero(outliers), of_neighbours)
    fill(np.flatnonzero(np.isnan(values)), of_six_days)
    return nearest(nearest(values, 1), -1)
