"""Tells whether new readings are unlike those that a model learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spanwatch.arrays import Booleans, Floats
from spanwatch.galloping.examples import Examples
from spanwatch.galloping.inputs import Input
from spanwatch.learn.splits import DAY

_YEAR_DAYS = 365.25
_SEASON_REACH_DAYS = 30
_FEWEST_ROWS = 100
_LEAST_DISTANCE = 0.25
_CRITICAL = 1.63  # Kolmogorov's, at 1%
_WEATHER_MEMORY = DAY


@dataclass(frozen=True)
class Drift:
    """One feature's new readings against the kept ones of the same season, where there are any.

    `distance` is Kolmogorov and Smirnov's: the largest gap between the two distributions.
    """

    feature: str
    distance: float
    median_before: float
    median_now: float
    drifted: bool


def find_drift(kept: Examples, new: Examples, layout: Sequence[Input]) -> list[Drift]:
    """Compare each reading, the most changed first."""
    if (season := _same_season(kept, new)).sum() >= _FEWEST_ROWS:
        kept = kept[season]
    chance = _CRITICAL * np.sqrt(1 / _independent_rows(kept) + 1 / _independent_rows(new))
    found = []
    for column, each in enumerate(layout):
        before, now = kept.matrix[:, column], new.matrix[:, column]
        known, now = ~np.isnan(before), np.sort(now[~np.isnan(now)])
        if each.sensors != (each.name,) or not known.any() or not len(now):
            continue
        order = np.argsort(before[known])
        before, shares = before[known][order], np.append(0, np.cumsum(kept.weights[known][order]))
        shares /= shares[-1]
        steps = np.concatenate([before, now])
        gaps = shares[np.searchsorted(before, steps, "right")] - np.searchsorted(
            now, steps, "right"
        ) / len(now)
        distance = float(np.abs(gaps).max())
        medians = before[np.searchsorted(shares[1:], 0.5)], np.median(now)
        rounded = (float(f"{median:.5g}") for median in medians)
        found.append(
            Drift(
                each.name,
                distance,
                next(rounded),
                next(rounded),
                bool(distance > max(chance, _LEAST_DISTANCE)),
            )
        )
    return sorted(found, key=lambda drift: -drift.distance)


def _same_season(kept: Examples, new: Examples) -> Booleans:
    if kept.time is None or new.time is None:
        return np.ones(len(kept), np.bool_)
    reach = np.arange(-_SEASON_REACH_DAYS, _SEASON_REACH_DAYS + 1)
    days = np.add.outer(np.unique(_day_of_year(new.time)), reach) % np.ceil(_YEAR_DAYS)
    return np.isin(_day_of_year(kept.time), days)


def _day_of_year(time: Floats) -> Floats:
    return np.floor(time / DAY % _YEAR_DAYS)


def _independent_rows(examples: Examples) -> int:
    """Count days, since one day's readings say little more than any one of them."""
    return (
        len(examples) if examples.time is None else len(np.unique(examples.time // _WEATHER_MEMORY))
    )
