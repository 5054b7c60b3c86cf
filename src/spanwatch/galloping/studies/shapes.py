"""Figures 3 and 4: how the two classes lie along one feature, and in the plane of two."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from spanwatch.arrays import Booleans, Floats

_BINS = 30
_POINTS_OF_A_KIND = 400
_MOST_PLANES = 3


@dataclass(frozen=True)
class Distribution:
    """Each class's share of rows by bin, and the KL divergence of galloping from quiet in nats."""

    feature: str
    edges: Sequence[float]
    galloping: Sequence[float]
    quiet: Sequence[float]
    kl_divergence: float


@dataclass(frozen=True)
class Plane:
    """Test rows by two features: a sample of the hits, misses, false alarms and quiet rows."""

    x: str
    y: str
    points: Mapping[str, Sequence[tuple[float, float]]]
    rows: Mapping[str, int]
    """How many rows of each kind there are in all."""


def distribution(feature: str, values: Floats, positive: Booleans) -> Distribution:
    """Bin a feature evenly. The end bins take in the outer half-percent of each class."""
    ends = [np.quantile(values[rows], [0.005, 0.995]) for rows in (positive, ~positive)]
    low, high = float(np.min(ends)), float(np.max(ends))
    values = np.clip(values, low, high)
    levels = np.unique(values)
    # Bins of a whole number of the sensor's steps, or rounding would draw a comb.
    step = float(np.median(np.diff(levels))) if len(levels) > 1 else 1.0
    width = step * max(1, np.ceil((high - low) / step / _BINS))
    edges = low - step / 2 + width * np.arange((high - low + step / 2) // width + 2)
    counts = np.array([np.histogram(values[rows], edges)[0] for rows in (positive, ~positive)])
    shares = counts / counts.sum(axis=1, keepdims=True)
    # One imagined row, spread like all the rows, keeps an empty bin from making it infinite.
    smoothed = counts + counts.sum(axis=0) / counts.sum()
    smoothed /= smoothed.sum(axis=1, keepdims=True)
    divergence = float(rel_entr(*smoothed).sum())
    return Distribution(feature, edges.tolist(), shares[0].tolist(), shares[1].tolist(), divergence)


def planes(
    readings: Mapping[str, Floats], positive: Booleans, predicted: Booleans, seed: int
) -> list[Plane]:
    """Return the planes of the first three of `readings`."""
    kinds = {
        "quiet": ~positive & ~predicted,
        "hit": positive & predicted,
        "false alarm": ~positive & predicted,
        "miss": positive & ~predicted,
    }
    random = np.random.default_rng(seed)
    shown = {
        kind: random.permutation(np.flatnonzero(rows))[:_POINTS_OF_A_KIND]
        for kind, rows in kinds.items()
    }
    return [
        Plane(
            x,
            y,
            {
                kind: list(zip(readings[x][rows].tolist(), readings[y][rows].tolist(), strict=True))
                for kind, rows in shown.items()
            },
            {kind: int(rows.sum()) for kind, rows in kinds.items()},
        )
        for x, y in itertools.combinations(list(readings)[:_MOST_PLANES], 2)
    ]
