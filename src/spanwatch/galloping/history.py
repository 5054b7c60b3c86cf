"""Looks back from each row over its own site's earlier rows, by time and never by row count."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats
from spanwatch.tables.records import Records
from spanwatch.tables.timeline import Timeline, ticks_in

LEAST_HISTORY_H = 6
_USUAL_DAYS = 30
_VALUE = pl.col("value")


class Past(Timeline):
    """Windows that end at each row. A row with no time has only itself.

    Attributes
    ----------
    is_known
        Marks the rows whose last day holds a reading at least six hours old.
    interval_h
        The hours that each row's totals cover, judged by the steps before it.
    """

    def __init__(self, records: Records, step_s: float) -> None:
        super().__init__(records.time, records.series)
        self._clock = pl.Series(self.ticks)
        self.is_known: Booleans = self.reach_h(24) >= LEAST_HISTORY_H
        self.interval_h = self.intervals_h(step_s)

    def reach_h(self, hours: float) -> Floats:
        """Return the age of the oldest reading within the last `hours`."""
        oldest = np.searchsorted(self.ticks, self.ticks - ticks_in(hours))
        return self.restored((self.ticks - self.ticks[oldest]) / ticks_in(1))

    def means(self, values: Floats, windows_h: Sequence[int]) -> dict[int, Floats]:
        """Return the mean of the known values over each of the last `windows_h` hours."""
        means = self._select(values, *(_VALUE.rolling_mean_by(*self._window(h)) for h in windows_h))
        return dict(zip(windows_h, means, strict=True))

    def usual(self, values: Floats) -> Floats:
        """Return the mean over the last 30 days."""
        return self.means(values, [24 * _USUAL_DAYS])[24 * _USUAL_DAYS]

    def ceiling(self, values: Floats, expected: float) -> Floats:
        """Return the level that a sensor seldom passes, or `expected` until two weeks show it."""
        window = self._window(2 * 24 * _USUAL_DAYS)
        (seen,) = self._select(values, _VALUE.rolling_quantile_by(*window, quantile=0.98))
        trust = np.minimum(self.reach_h(2 * 24 * _USUAL_DAYS) / (14 * 24), 1)
        return np.asarray(trust * seen + (1 - trust) * expected)

    def total_since(self, gains: Floats, reset: Booleans, most_h: int) -> Floats:
        """Return the sum of known `gains` since the last `reset`, over at most `most_h` hours."""
        totals = np.append(
            0, np.cumsum(np.round(np.nan_to_num(gains[self.order]) * 1e6).astype(np.int64))
        )
        rows = np.arange(len(gains))
        after_reset = np.maximum.accumulate(np.where(reset[self.order], rows + 1, 0))
        first = np.maximum(
            after_reset, np.searchsorted(self.ticks, self.ticks - ticks_in(most_h), "right")
        )
        return self.restored((totals[rows + 1] - totals[first]) / 1e6)

    def _window(self, hours: int) -> tuple[pl.Expr, str]:
        return pl.col("clock").set_sorted(), f"{ticks_in(hours)}i"

    def _select(self, values: Floats, *expressions: pl.Expr) -> list[Floats]:
        ordered = pl.Series(values[self.order], nan_to_null=True)
        frame = pl.DataFrame({"value": ordered, "clock": self._clock})
        named = (expression.alias(str(number)) for number, expression in enumerate(expressions))
        return [self.restored(column.to_numpy()) for column in frame.select(named)]
