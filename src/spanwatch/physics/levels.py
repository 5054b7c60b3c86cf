"""The health value, from 0 to 1 with higher being worse, and its seven levels.

The LPR-MLP paper has such a scale, but its thresholds could not be obtained. These are ours.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Amounts, Floats, Integers
from spanwatch.errors import InputError

THRESHOLDS = (0.05, 0.30, 0.50, 0.70, 0.85, 1.0)
"""The health at which each of levels 1 to 6 begins."""
TENSION_LIMIT = 0.6
"""Of rated strength. It is US practice under ice and wind; California allows only half."""
WARNING_RANK = 3
"""A galloping warning ranks with this level, since a line can gallop at level 0."""
GALLOPING_ACTION = "Expect repeated trips; review automatic reclosing; inspect fittings afterwards"
UNKNOWN = -1


class Level(NamedTuple):
    """What a level is called, and what to do at it."""

    name: str
    action: str


LEVELS = (
    Level("Clear", "None"),
    Level("Light", "Watch the trend and the galloping index"),
    Level("Moderate", "Raise the current; prepare de-icing"),
    Level("Heavy", "Start de-icing"),
    Level("Severe", "De-ice now; study the loss of the line"),
    Level("Critical", "Move load away; keep crews from under the line"),
    Level("Beyond design", "Follow the emergency plan; inspect afterwards"),
)


def margin_used(*, rise: Amounts, margin: Amounts) -> Floats:
    """Return the share of a margin that a rise takes up. With no margin left it is infinite."""
    return np.where(margin <= 0, np.inf, rise / np.where(margin <= 0, 1, margin))


def level_of(*, ratio: Amounts, thresholds: Sequence[float] = THRESHOLDS) -> Integers:
    """Return the level of an unclipped health ratio, or `UNKNOWN` for NaN."""
    levels = np.zeros(np.shape(ratio), np.int8)
    for threshold in thresholds:
        levels += ratio >= threshold - 1e-9  # 3 mm of 10 is 0.3, whatever the rounding
    return np.where(np.isnan(ratio), np.int8(UNKNOWN), levels)


def checked_thresholds(given: str | Sequence[float] | None) -> tuple[float, ...]:
    """Return a user's six thresholds, or ours."""
    try:
        values = tuple(
            map(float, given.split(",") if isinstance(given, str) else given or THRESHOLDS)
        )
    except ValueError:
        values = ()
    if len(values) != len(THRESHOLDS) or not (np.diff([0, *values]) > 0).all() or values[-1] > 1:
        raise InputError(
            f"--levels needs six rising values up to 1, as in {','.join(map(str, THRESHOLDS))}."
        )
    return values
