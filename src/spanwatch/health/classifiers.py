"""Fitted classifiers, as plain arrays. The field names are part of the file format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from spanwatch.arrays import Floats, Integers
from spanwatch.learn.forest import Forest

_LEAST_PROBABILITY = 1e-6
_SLOPE_PENALTY = 0.01  # keeps a ladder finite where the levels do not overlap
_LEAST_RUNG = 0.05


@dataclass(frozen=True)
class Network:
    """Layers with rectifiers between them. With one layer it is a linear model."""

    weights: Sequence[Floats]
    biases: Sequence[Floats]

    @classmethod
    def of(cls, fitted: Any) -> Self:
        """Copy scikit-learn's MLP or linear model."""
        if hasattr(fitted, "coefs_"):
            return cls(fitted.coefs_, fitted.intercepts_)
        return cls([np.atleast_2d(fitted.coef_).T.copy()], [np.atleast_1d(fitted.intercept_)])

    def outputs(self, matrix: Floats) -> Floats:
        """Return the last layer's values."""
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            matrix = (np.maximum(matrix, 0) if layer else matrix) @ weights + biases
        return matrix

    def __call__(self, matrix: Floats) -> Floats:
        """Return each class's probability."""
        outputs = self.outputs(matrix)
        logits = np.hstack([0 * outputs, outputs]) if outputs.shape[1] == 1 else outputs
        return np.asarray(softmax(logits, axis=1))


@dataclass(frozen=True)
class Trees:
    """A forest for each class against the others."""

    forests: Sequence[Forest]

    def __call__(self, matrix: Floats) -> Floats:
        """Return each class's probability."""
        chances = expit(np.column_stack([forest(matrix) for forest in self.forests]))
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Ladder:
    """Proportional odds (McCullagh, 1980) on several estimates of the level as a number.

    All levels share one scale, so the few rows of a high level borrow from the rest.
    """

    estimators: Sequence[Network | Forest]
    slopes: Floats
    rungs: Floats

    def __call__(self, matrix: Floats) -> Floats:
        """Return each level's probability."""
        height = estimates(self.estimators, matrix) @ self.slopes
        return np.asarray(-np.diff(expit(height[:, None] - self.rungs), prepend=1, append=0))


type Classifier = Network | Trees | Ladder


def estimates(estimators: Sequence[Network | Forest], matrix: Floats) -> Floats:
    """Return each regression's estimate, as a column."""
    return np.column_stack(
        [each.outputs(matrix) if isinstance(each, Network) else each(matrix) for each in estimators]
    )


def fit_ladder(estimated: Floats, codes: Integers) -> tuple[Floats, Floats]:
    """Return the likeliest slopes and rungs. An estimate that adds nothing gets a slope of zero."""
    count, steps = estimated.shape[1], int(codes.max())

    def loss(guess: Floats) -> tuple[float, Floats]:
        slopes, rungs = guess[:count], np.array([-np.inf, *np.cumsum(guess[count:]), np.inf])
        reached, passed = (expit(estimated @ slopes - rungs[codes + up]) for up in (0, 1))
        chance = reached - passed + _LEAST_PROBABILITY
        lower, upper = (each * (1 - each) / chance for each in (reached, passed))
        by_rung = np.bincount(codes, lower)[1:] - np.bincount(codes, upper)[:-1]
        by_slope = (upper - lower) @ estimated + 2 * _SLOPE_PENALTY * slopes
        value = _SLOPE_PENALTY * slopes @ slopes - np.log(chance).sum()
        return float(value), np.append(by_slope, np.cumsum(by_rung[::-1])[::-1])

    bounds = [*[(0, np.inf)] * count, (-np.inf, np.inf), *[(_LEAST_RUNG, np.inf)] * (steps - 1)]
    start = np.append(np.full(count, 1 / count), np.ones(steps))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count], np.cumsum(best[count:])


def sharpened(probability: Floats, sharpness: float) -> Floats:
    """Return probabilities raised to a power, and again summing to one."""
    logits = sharpness * np.log(np.maximum(probability, _LEAST_PROBABILITY))
    return np.asarray(softmax(logits, axis=1))
