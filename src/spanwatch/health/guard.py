"""Raises or withholds a grade where the inputs that a row has cannot rule out a high level."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers

HIGH_LEVEL = 3
_ALWAYS_WORRYING = 0.2
_NEVER_WORRYING = 0.05  # of the high rows' share, or one wrong label could raise every grade


@dataclass(frozen=True)
class Guard:
    """No row is graded two or more under a high level that it has a worrying chance of reaching.

    The field names are part of the file format.

    Attributes
    ----------
    levels
        The level of each of the classifier's classes.
    losses
        Each row marks the sensor columns that one rehearsed failure takes away.
    worrying
        The chance that counts as worrying after each failure.
    withholds
        Whether a grade that is too bold is withheld, and not raised. From weather alone, half of a
        winter would be raised to a level that calls for de-icing.
    """

    levels: Integers
    losses: Booleans
    worrying: Floats
    withholds: bool

    @classmethod
    def rehearsed(
        cls,
        levels: Integers,
        codes: Integers,
        losses: Booleans,
        grade: Callable[[Integers], tuple[Floats, Integers]],
        *,
        too_low: float,
        withholds: bool,
    ) -> Self:
        """Find the chances that leave at most `too_low` of the high rows two or more too low.

        `grade` returns the probabilities and classes that some rows get from classifiers that have
        not seen them, after each of the `losses`.
        """
        high = np.flatnonzero(levels[codes] >= HIGH_LEVEL)
        probability, picked = grade(high)
        chances = at_least(probability)[:, np.arange(len(high)), codes[high]]
        chances[levels[picked] >= levels[codes[high]] - 1] = 1
        needed = np.sort(chances)[:, min(int(too_low * len(high)), len(high) - 1)]
        least = 0 if withholds else _NEVER_WORRYING * len(high) / len(codes)
        needed = np.clip(needed, least, _ALWAYS_WORRYING)
        # Losing more must never make the model bolder.
        worrying = np.where(_within(losses, losses), needed[:, None], 1).min(axis=0)
        return cls(levels, losses, worrying, withholds)

    def floors(self, probability: Floats, missing: Booleans) -> Integers:
        """Return each row's lowest allowed class, by the mildest failure that covers its gaps."""
        covering = np.where(_within(missing, self.losses), self.worrying, self.worrying.min())
        worried = at_least(probability) >= covering.max(axis=1, keepdims=True)
        one_under = np.searchsorted(self.levels, self.levels - 1)
        return np.asarray((one_under * (worried & (self.levels >= HIGH_LEVEL))).max(axis=1))


def losses_to_rehearse(
    columns: Sequence[str], needed: Sequence[str], groups: Sequence[Sequence[str]]
) -> Booleans:
    """Return no loss, each column's, each group's, and those that spare one `needed` column."""
    singles, is_needed = np.eye(len(columns), dtype=np.bool_), np.isin(columns, needed)
    grouped = [np.isin(columns, group) for group in ((), *groups)]
    losses = np.vstack(
        [*grouped, singles, ~is_needed, ~singles[is_needed], ~singles[is_needed] & is_needed]
    )
    return np.unique(losses[(is_needed & ~losses).any(axis=1)], axis=0) if needed else losses[:1]


def at_least(probability: Floats) -> Floats:
    """Return the chance of each level or a higher one."""
    return np.cumsum(probability[..., ::-1], axis=-1)[..., ::-1]


def _within(gaps: Booleans, losses: Booleans) -> Booleans:
    """Tell, as ``[gaps, loss]``, whether a loss takes away all that is missing."""
    return ~(gaps @ ~losses.T)
