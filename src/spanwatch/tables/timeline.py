"""Puts rows in time order within each series, for anything that looks at a row's neighbours."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spanwatch.arrays import Floats, Integers
from spanwatch.learn.splits import DAY, HOUR

LONGEST_FILL_H = 3
_APART_MS = round(100 * DAY * 1000)


class Timeline:
    """One clock for all series: each starts after the last, farther than any window reaches.

    A row with no time is a series of its own.

    Attributes
    ----------
    steps, ticks
        In time order, the milliseconds since the row before, and their running sum.
    has_neighbour
        In time order, marks the rows that come at most three hours after another of their series.
    """

    def __init__(self, time: Floats | None, series: Integers) -> None:
        rows = len(series)
        time = np.full(rows, np.nan) if time is None else time
        if (untimed := np.isnan(time)).any():
            series, time = np.where(untimed, -1 - np.arange(rows), series), np.nan_to_num(time)
        self.order, self._is_in_order = _order(time, series)
        milliseconds = self.ordered(time) * 1000
        np.rint(milliseconds, out=milliseconds)
        self.steps = np.empty(rows, np.int64)
        np.subtract(milliseconds[1:], milliseconds[:-1], out=self.steps[1:], casting="unsafe")
        series = self.ordered(series)
        self.begins = np.append(0, np.flatnonzero(series[1:] != series[:-1]) + 1)
        self.steps[self.begins] = _APART_MS
        np.minimum(self.steps, _APART_MS, out=self.steps)
        self.ticks = np.cumsum(self.steps, out=milliseconds.view(np.int64))
        self.has_neighbour = self.steps <= ticks_in(LONGEST_FILL_H)

    def ordered[Item: np.generic](self, values: NDArray[Item]) -> NDArray[Item]:
        """Return a column in time order."""
        return values if self._is_in_order else values.take(self.order)

    def restored[Item: np.generic](self, ordered: NDArray[Item]) -> NDArray[Item]:
        """Return a column in the table's own order again."""
        if self._is_in_order:
            return ordered
        values = np.empty_like(ordered)
        values[self.order] = ordered
        return values

    def intervals_h(self, step_s: float) -> Floats:
        """Return the hours that each row's totals cover, judged by the steps up to it.

        After missing rows a total still covers the usual step, and after an extra report less.
        `step_s` is the usual step until a series has shown its own.
        """
        distinct, hours = self.steps > 0, self.steps / ticks_in(1)
        steps = pl.Series(np.where(hours <= 24, hours, np.nan)[distinct], nan_to_null=True)
        frame = pl.DataFrame({"step": steps, "stretch": np.cumsum(hours > 24)[distinct]})
        usual = pl.max_horizontal(
            pl.col("step").rolling_quantile(0.5, "lower", 5, min_samples=2).over("stretch"),
            pl.col("step").rolling_quantile(0.75, "lower", 25, min_samples=5).over("stretch"),
        )
        intervals = frame.select(pl.min_horizontal("step", usual.fill_null(step_s / HOUR)))
        return self.restored(intervals.to_series().to_numpy()[np.cumsum(distinct) - 1])

    def filled(self, values: Floats) -> Floats:
        """Return `values` with the last reading standing in for up to three hours."""
        ordered = self.ordered(values)
        last = np.maximum.accumulate(np.where(np.isnan(ordered), 0, np.arange(len(ordered))))
        age = self.ticks - self.ticks[last]
        fresh = ((age > 0) & (age <= ticks_in(LONGEST_FILL_H))) | ~np.isnan(ordered)
        return self.restored(np.where(fresh, ordered[last], np.nan))


def ticks_in(hours: float) -> int:
    """Return hours on a timeline's clock."""
    return round(hours * HOUR * 1000)


def seconds_of(stamps: pl.Series) -> tuple[Floats, bool]:
    """Return times as seconds since 1970, and whether they have a zone."""
    seconds = stamps.dt.epoch("us").to_numpy() / 1e6
    return seconds, getattr(stamps.dtype, "time_zone", None) is not None


def _order(time: Floats, series: Integers) -> tuple[Integers, bool]:
    """Most files are sorted by site or by time already, and then need no full sort."""
    rising, same = time[1:] >= time[:-1], series[1:] == series[:-1]
    if (rising | ~same).all():
        starts = np.append(series[0], series[1:][~same])
        if len(starts) < len(series) / 2 and len(np.unique(starts)) == len(starts):
            return np.arange(len(time)), True
    if rising.all() and 0 <= series.min() <= series.max() < 2**15:
        return np.argsort(series.astype(np.int16), kind="stable"), False
    return np.lexsort((time, series)), False
