"""Scores of yes-or-no predictions, with intervals that respect how alike neighbouring rows are."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
lazy from sklearn.metrics import average_precision_score

from spanwatch.arrays import Booleans, Floats, Integers

type Interval = tuple[float, float]
"""The ends of a 95% interval."""

_RESAMPLES = 1000
_FEWEST_BLOCKS = 5
_RANK_LEVELS = 1000
_CURVE_POINTS = 200
_PROBABILITY_EDGES = (0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class Confusion:
    """Rows by truth and prediction."""

    hits: int
    misses: int
    false_alarms: int
    quiet: int


@dataclass(frozen=True)
class CalibrationBin:
    """Rows of like probability, and the share of them that were positive."""

    probability: float
    observed: float
    interval: Interval | None
    rows: int


@dataclass(frozen=True)
class Scores:
    """How predictions fared. A score that the rows leave undefined is None."""

    rows: int
    positives: int
    precision: float | None
    recall: float | None
    f1: float | None
    pr_auc: float | None
    """Average precision. Guessing scores the share of positive rows."""
    intervals: Mapping[str, Interval | None]
    blocks: int
    confusion: Confusion
    mean_probability: float
    brier: float
    precision_recall_curve: list[tuple[float, float]]
    """Pairs of recall and precision."""
    calibration: list[CalibrationBin]


class BlockBootstrap:
    """Resamples whole blocks of rows. Every figure comes as an array whose first entry is the
    value on the rows themselves, so that differences between two figures are paired."""

    def __init__(self, blocks: Integers, seed: int = 0) -> None:
        names, self._blocks = np.unique(blocks, return_inverse=True)
        self.count = len(names)
        chances = np.full(self.count, 1 / self.count)
        resamples = _RESAMPLES if self.count >= _FEWEST_BLOCKS else 0
        draws = np.random.default_rng(seed).multinomial(self.count, chances, resamples)
        self._draws = np.vstack([np.ones(self.count), draws])

    def total(self, values: Floats | Booleans) -> Floats:
        """Return the sum of `values` over each resample."""
        by_block = np.bincount(self._blocks, values, self.count)
        return np.asarray(np.einsum("rb,b->r", self._draws, by_block))

    def histogram(self, bins: Integers, size: int, counted: Booleans) -> Floats:
        """Return how many `counted` rows fall in each bin, in each resample."""
        cells = np.bincount((self._blocks * size + bins)[counted], minlength=self.count * size)
        return np.asarray(self._draws @ cells.reshape(self.count, size))

    def precision_recall_f1(self, positive: Booleans, predicted: Booleans) -> dict[str, Floats]:
        """Return the three scores of paper 1."""
        hits, alarms, positives = map(self.total, (positive & predicted, predicted, positive))
        return {
            "precision": ratio(hits, alarms),
            "recall": ratio(hits, positives),
            "f1": ratio(2 * hits, alarms + positives),
        }


def ratio(top: Floats, bottom: Floats) -> Floats:
    """Divide, giving NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def interval_of(figure: Floats) -> Interval | None:
    """Return the middle 95% of a bootstrapped figure, if enough resamples define it."""
    defined = figure[~np.isnan(figure)]
    if np.isnan(figure[0]) or len(defined) < _RESAMPLES / 2:
        return None
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(min(low, figure[0])), float(max(high, figure[0]))


def value_of(figure: Floats) -> float | None:
    """Return a bootstrapped figure's own value."""
    return None if np.isnan(figure[0]) else float(figure[0])


def pr_auc(positive: Booleans, scores: Floats, weights: Floats | None = None) -> float:
    """Return the average precision of a ranking."""
    return float(average_precision_score(positive, scores, sample_weight=weights))


def score(positive: Booleans, probability: Floats, predicted: Booleans, blocks: Integers) -> Scores:
    """Score predictions, with intervals from resampling whole `blocks`."""
    bootstrap = BlockBootstrap(blocks)
    figures = bootstrap.precision_recall_f1(positive, predicted)
    figures["pr_auc"], curve = _ranking(bootstrap, positive, probability)
    cells = np.bincount(2 * ~positive + ~predicted, minlength=4)
    return Scores(
        rows=len(positive),
        positives=int(positive.sum()),
        precision=value_of(figures["precision"]),
        recall=value_of(figures["recall"]),
        f1=value_of(figures["f1"]) if positive.any() else None,
        pr_auc=value_of(figures["pr_auc"]),
        intervals={
            name: interval_of(figure) if positive.any() else None
            for name, figure in figures.items()
        },
        blocks=bootstrap.count,
        confusion=Confusion(*cells.tolist()),
        mean_probability=float(probability.mean()),
        brier=float(np.mean((probability - positive) ** 2)),
        precision_recall_curve=curve,
        calibration=_calibration(bootstrap, positive, probability),
    )


def _ranking(
    bootstrap: BlockBootstrap, positive: Booleans, scores: Floats
) -> tuple[Floats, list[tuple[float, float]]]:
    """Return the bootstrapped PR-AUC and the curve. Only cuts at positive rows matter to either."""
    if not positive.any():
        return np.array([np.nan]), []
    cuts = np.unique(
        np.quantile(-scores[positive], np.linspace(0, 1, _RANK_LEVELS), method="higher")
    )
    levels = np.searchsorted(cuts, -scores)
    reached = levels < len(cuts)
    found = bootstrap.histogram(levels, len(cuts), positive)
    alarms = bootstrap.histogram(levels, len(cuts), reached).cumsum(axis=1)
    hits = found.cumsum(axis=1)
    precision = hits / np.maximum(alarms, 1)
    areas = ratio((precision * found).sum(axis=1), hits[:, -1])
    areas[0] = pr_auc(positive, scores)
    shown = np.unique(np.linspace(0, len(cuts) - 1, _CURVE_POINTS).astype(np.int64))
    points = zip((hits[0, shown] / hits[0, -1]).tolist(), precision[0, shown].tolist(), strict=True)
    return areas, list(points)


def _calibration(
    bootstrap: BlockBootstrap, positive: Booleans, probability: Floats
) -> list[CalibrationBin]:
    bins = np.digitize(probability, _PROBABILITY_EDGES) - 1
    rows = bootstrap.histogram(bins, len(_PROBABILITY_EDGES), np.ones(len(bins), np.bool_))
    observed = ratio(bootstrap.histogram(bins, len(_PROBABILITY_EDGES), positive), rows)
    return [
        CalibrationBin(
            probability=float(probability[bins == each].mean()),
            observed=float(observed[0, each]),
            interval=interval_of(observed[:, each]),
            rows=int(rows[0, each]),
        )
        for each in np.flatnonzero(rows[0])
    ]
