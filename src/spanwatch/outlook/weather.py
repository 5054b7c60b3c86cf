"""Puts weather of any step onto one run of hours. Each hour is the one that ends at its stamp."""

from dataclasses import dataclass

import numpy as np

from spanwatch.arrays import Floats
from spanwatch.errors import InputError
from spanwatch.learn.splits import HOUR
from spanwatch.outlook.readings import Readings, complete

MAX_WEATHER_HOURS = 50_000_000
"""Over all places and members."""
_WORST_OF_THE_HOUR = frozendict(
    falling=-1, wind_gust_m_s=1, mixed=1, wind_stuck=1, warmest_aloft_c=1
)
_APART_H = 10


@dataclass(frozen=True)
class Weather:
    """Hourly weather. Each column is ``[place, member, hour]``."""

    readings: Readings
    time: Floats
    columns: dict[str, Floats]

    @property
    def members(self) -> int:
        """The size of the ensemble, or 1."""
        return int(self.columns["known"].shape[1])


def require_known_hours(weather: Weather) -> None:
    """Refuse weather from which no ice could be worked out."""
    if not weather.columns["known"].any():
        raise InputError(
            f"{weather.readings.table.source}: no hour has a temperature, a wind and a"
            " precipitation. Fill them in; dry is 0."
        )


def hourly(readings: Readings) -> Weather:
    """Average finer rows over each hour, and spread coarser ones over theirs."""
    rows = readings.order
    stamps, intervals = np.round(readings.time[rows]), readings.interval_h[rows]
    # An airport's hours end at its routine report, such as 53 minutes past.
    minutes = np.bincount((stamps // 60 % 60).astype(np.int64), minlength=60)
    offset = 60.0 * (minutes.argmax() if minutes.max() > 1.5 * minutes[0] else 0)
    first = np.floor(((stamps - intervals * HOUR).min() + 60 - offset) / HOUR) + 1
    last = max(first, np.ceil((stamps.max() - 60 - offset) / HOUR))
    shape = readings.places.height, int(readings.member.max()) + 1, int(last - first) + 1
    if np.prod(shape) > MAX_WEATHER_HOURS:
        raise InputError(
            f"{readings.table.source}: {shape[2]:,} hours at {shape[0] * shape[1]:,} places and"
            " members pass the limit"
            f" of {MAX_WEATHER_HOURS:,}. Check for a stray date, or split the period and use"
            " --state."
        )
    # One clock, in hours, on which each series follows the last.
    stride = shape[2] + _APART_H
    ends = readings.series[rows] * stride + (stamps - offset) / HOUR - first
    starts = np.maximum(ends - intervals, np.append(-np.inf, ends[:-1]))
    hours = np.add.outer(
        np.arange(shape[0] * shape[1]) * float(stride), np.arange(shape[2])
    ).ravel()
    is_aligned = len(ends) == len(hours) and np.array_equal(ends, hours)

    def total(values: Floats) -> Floats:
        running = np.cumsum(values * (ends - starts))
        knots = (
            np.column_stack([starts, ends]).ravel(),
            np.column_stack([np.append(0, running[:-1]), running]).ravel(),
        )
        return np.asarray(np.interp(hours, *knots) - np.interp(hours - 1, *knots))

    def mean(values: Floats) -> Floats:
        known = ~np.isnan(values)
        if is_aligned or not known.any():
            return values if is_aligned else np.full(len(hours), np.nan)
        covered = total(known.astype(np.float64))
        return np.round(total(np.nan_to_num(values)) / np.where(covered > 0.02, covered, np.nan), 5)

    def greatest(values: Floats) -> Floats:
        covering = np.minimum(np.searchsorted(ends, hours), len(ends) - 1)
        found = np.where(
            (starts[covering] < hours - 0.02) & (ends[covering] > hours - 1),
            values[covering],
            np.nan,
        )
        np.fmax.at(found, np.minimum(np.searchsorted(hours, ends - 0.02), len(hours) - 1), values)
        return found

    columns = {}
    for name, given in readings.columns.items():
        if sign := _WORST_OF_THE_HOUR.get(name):
            columns[name] = sign * greatest(sign * given[rows])
        elif name == "wind_from_deg":
            east, north = (mean(part(np.radians(given[rows]))) for part in (np.sin, np.cos))
            columns[name] = np.degrees(np.arctan2(east, north)) % 360
        else:
            columns[name] = mean(given[rows])
    complete(columns, hours, 1.0)
    time = (first + np.arange(shape[2])) * HOUR + offset
    return Weather(
        readings, time, {name: values.reshape(shape) for name, values in columns.items()}
    )
