"""Turns a classifier's scores into probabilities, and probabilities into alarms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.optimize import minimize

from spanwatch.arrays import Booleans, Floats

_RARE_ROWS_PER_BEND = 100
_MOST_BENDS = 4
_STIFFNESS = 2.0


@dataclass(frozen=True)
class Calibration:
    """Log-odds as a rising broken line in the score. With no bends it is Platt's sigmoid.

    A margin classifier's scores pile up near its margins, which one sigmoid fits badly, while
    isotonic steps would tie rows that the classifier could tell apart.
    """

    bends: tuple[float, ...]
    slopes: tuple[float, ...]
    intercept: float

    def __post_init__(self) -> None:
        if len(self.slopes) != len(self.bends) + 1:
            raise ValueError("A calibration has one slope more than it has bends.")

    @classmethod
    def fit(cls, scores: Floats, positive: Booleans, weights: Floats) -> Self:
        """Fit on scores of real rows that the classifier never saw, weighted to their real rate."""
        counts = int(positive.sum()), int((~positive).sum())
        count = min(_MOST_BENDS, min(counts) // _RARE_ROWS_PER_BEND)
        balanced = np.where(positive, 1 / counts[0], 1 / counts[1])
        levels = np.linspace(0, 1, count + 2)[1:-1]
        bends = tuple(np.quantile(scores, levels, weights=balanced, method="inverted_cdf").tolist())
        spread = float(scores.std()) or 1.0
        ramps = _ramps(scores, bends) / spread
        weights = weights / weights.mean()
        # Platt's targets stop short of certainty by as much as the count of rows warrants.
        totals = weights[positive].sum(), weights[~positive].sum()
        targets = np.where(positive, (totals[0] + 1) / (totals[0] + 2), 1 / (totals[1] + 2))

        def loss(parameters: Floats) -> tuple[float, Floats]:
            log_odds = parameters[0] + np.einsum("k,kn->n", parameters[1:], ramps)
            softplus = np.logaddexp(0, log_odds)
            errors = weights * (np.exp(log_odds - softplus) - targets)
            kinks = np.diff(parameters[1:])
            value = (weights * (softplus - targets * log_odds)).sum() + _STIFFNESS * (
                kinks**2
            ).sum() / 2
            by_slope = np.einsum("kn,n->k", ramps, errors) - _STIFFNESS * np.diff(
                kinks, prepend=0, append=0
            )
            return float(value), np.append(errors.sum(), by_slope)

        start = np.append(np.log(totals[0] / totals[1]), np.ones(count + 1))
        bounds = [(None, None), *[(0.01, None)] * (count + 1)]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(bends, tuple((best[1:] / spread).tolist()), float(best[0]))

    def log_odds(self, scores: Floats) -> Floats:
        """Return the log-odds of the positive class."""
        log_odds = np.full(scores.shape, self.intercept)
        for slope, ramp in zip(self.slopes, _ramps(scores, self.bends), strict=True):
            log_odds += slope * ramp
        return log_odds

    def __call__(self, scores: Floats) -> Floats:
        """Return the probability of the positive class."""
        return np.exp(-np.logaddexp(0, -self.log_odds(scores)))


def _ramps(scores: Floats, bends: tuple[float, ...]) -> Floats:
    stretches = zip((-np.inf, *bends), (*bends, np.inf), strict=True)
    return np.array([np.clip(scores, low, high) - np.clip(0, low, high) for low, high in stretches])


def best_threshold(probability: Floats, positive: Booleans, weights: Floats) -> float:
    """Return the cut on calibrated probabilities that gives the best F1.

    That cut is half of the best F1 (Lipton, Elkan and Narayanaswamy, 2014), which is far steadier
    than the place of the curve's peak.
    """
    return float(f"{f1_by_cut(probability, positive, weights)[1].max() / 2:.3g}")


def best_cut(scores: Floats, positive: Booleans, weights: Floats) -> float:
    """Return the value that uncalibrated scores must exceed for the best F1 on these rows."""
    levels, f1 = f1_by_cut(scores, positive, weights)
    lowest = int(f1.argmax())
    return float(levels[lowest - 1 : lowest + 1].mean()) if lowest else float(levels[0]) - 1


def f1_by_cut(scores: Floats, positive: Booleans, weights: Floats) -> tuple[Floats, Floats]:
    """Return the distinct scores, rising, and the F1 of an alarm from each one upward."""
    levels, places = np.unique(scores, return_inverse=True)
    hits, alarms = (
        np.bincount(places, each)[::-1].cumsum()[::-1] for each in (weights * positive, weights)
    )
    return levels, 2 * hits / (alarms + hits[0])
