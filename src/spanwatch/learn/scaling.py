"""Puts features on one scale, so that no unit or spike rules the distances between rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanwatch.arrays import Floats, Reals

_RANK_KNOTS = 33


@dataclass(frozen=True)
class Scaling:
    """A broken line for each feature. A missing value becomes 0, the middle of the scale.

    Beyond the training range a value counts as the range's end. A Gaussian SVM would otherwise
    fall back on its bias there, and so call the wildest weather quiet.
    """

    knots: Floats
    levels: Floats

    @classmethod
    def standard(cls, rows: Reals, weights: Floats) -> Self:
        """Scale complete rows to zero mean and unit variance."""
        mean = np.average(rows, axis=0, weights=weights)
        spread = np.sqrt(np.average((rows - mean) ** 2, axis=0, weights=weights))
        knots = np.column_stack([rows.min(axis=0), rows.max(axis=0)]).astype(np.float64)
        return cls(knots, (knots - mean[:, None]) / np.where(spread > 0, spread, 1)[:, None])

    @classmethod
    def by_rank(cls, rows: Reals, weights: Floats) -> Self:
        """Spread each feature evenly, with unit variance, which tames skew and spikes."""
        shares = np.linspace(0, 1, _RANK_KNOTS)
        knots, levels = np.zeros((2, rows.shape[1], _RANK_KNOTS))
        for feature, column in enumerate(rows.T):
            if (known := ~np.isnan(column)).any():
                knots[feature] = np.quantile(
                    column[known], shares, weights=weights[known], method="inverted_cdf"
                )
                ties = np.unique(knots[feature], return_inverse=True)[1]
                middle_ranks = np.bincount(ties, shares) / np.bincount(ties)
                levels[feature] = (middle_ranks[ties] - 0.5) * np.sqrt(12)
        return cls(knots, levels)

    def __call__(self, rows: Reals) -> Floats:
        """Return `rows` scaled."""
        scaled = np.empty(rows.shape)
        for feature, line in enumerate(zip(self.knots, self.levels, strict=True)):
            scaled[:, feature] = np.interp(rows[:, feature], *line)
        return np.nan_to_num(scaled, copy=False)

    def undone(self, scaled: Floats) -> Floats:
        """Return scaled rows in their own units."""
        return Scaling(self.levels, self.knots)(scaled)
