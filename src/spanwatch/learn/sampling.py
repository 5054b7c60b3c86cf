"""Balances the classes of a training set. Never apply these to rows that are used for testing."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from spanwatch.arrays import Floats, Integers
from spanwatch.errors import TooFewRowsError
from spanwatch.learn.compiling import compiled
from spanwatch.learn.neighbours import nearest_neighbours

type Seed = int | np.random.Generator | np.random.RandomState | None


class _Sampler(BaseEstimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Check the input and note its classes; ``fit_resample`` does the work."""
        self._group(X, y)
        return self

    def _group(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any], list[Integers]]:
        # Floats, or points between whole-numbered rows would be cut back to whole numbers.
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        if labels.dtype.kind not in "biu":  # whole numbers are classes, and the check is slow
            check_classification_targets(labels)
        self.classes_ = np.unique(labels, return_counts=True)[0]  # sorting beats hashing here
        if len(self.classes_) < 2:
            raise ValueError("Balancing needs two classes or more; got 1 class.")
        return rows, labels, [np.flatnonzero(labels == label) for label in self.classes_]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class SMOTE(_Sampler):
    """Raise every class to the largest one's size with points between neighbouring rows.

    Chawla, Bowyer, Hall and Kegelmeyer, JAIR 16 (2002). Scale the features first.

    Parameters
    ----------
    k_neighbors
        A new point lies between a row and one of this many nearest rows of its class. A class
        with too few rows uses all that it has.
    random_state
        Seed for the choice of rows, neighbours and places.

    Attributes
    ----------
    k_neighbors_
        For each class that was raised, the number of neighbours really used.

    Examples
    --------
    >>> SMOTE().fit_resample([[0], [1], [2], [8], [9]], [0, 0, 0, 1, 1])[1].tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(self, k_neighbors: int = 5, random_state: Seed = None) -> None:
        self.k_neighbors = k_neighbors
        self.random_state = random_state

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any]]:
        """Return the given rows and labels, followed by the new ones."""
        if not isinstance(self.k_neighbors, Integral) or self.k_neighbors < 1:
            raise ValueError(f"k_neighbors must be 1 or more; got {self.k_neighbors!r}.")
        rows, labels, groups = self._group(X, y)
        random = np.random.default_rng(self.random_state)
        largest = max(map(len, groups))
        balanced = np.empty((largest * len(groups), rows.shape[1]))
        balanced[: len(rows)] = rows
        start = len(rows)
        self.k_neighbors_: dict[Any, int] = {}
        for label, group in zip(self.classes_.tolist(), groups, strict=True):
            if len(group) == largest:
                continue
            if len(group) == 1:
                raise TooFewRowsError(f"Class {label!r} has 1 row, and SMOTE needs at least 2.")
            self.k_neighbors_[label] = neighbours = min(self.k_neighbors, len(group) - 1)
            end = start + largest - len(group)
            _interpolate(rows.take(group, axis=0), neighbours, random, out=balanced[start:end])
            start = end
        added = np.repeat(self.classes_, [largest - len(group) for group in groups])
        return balanced, np.concatenate([labels, added])


def _interpolate(rows: Floats, neighbours: int, random: np.random.Generator, out: Floats) -> None:
    parents = random.integers(len(rows), size=len(out))
    drawn = np.bincount(parents, minlength=len(rows)) > 0
    nearest = nearest_neighbours(rows, drawn, neighbours)
    partners = nearest.take(parents * neighbours + random.integers(neighbours, size=len(out)))
    _fill_between(out, rows, parents, partners, random.random(len(out)))


@compiled
def _fill_between(
    out: Floats, rows: Floats, starts: Integers, ends: Integers, shares: Floats
) -> None:
    for new in range(len(out)):
        start, end = rows[starts[new]], rows[ends[new]]
        for feature in range(len(start)):
            out[new, feature] = start[feature] + shares[new] * (end[feature] - start[feature])


class RandomUnderSampler(_Sampler):
    """Cut every class to the smallest one's size by dropping rows at random.

    Attributes
    ----------
    sample_indices_
        The numbers of the rows kept, in their given order.
    """

    def __init__(self, random_state: Seed = None) -> None:
        self.random_state = random_state

    def fit_resample(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, NDArray[Any]]:
        """Return the rows and labels that were kept."""
        rows, labels, groups = self._group(X, y)
        random = np.random.default_rng(self.random_state)
        smallest = min(map(len, groups))
        kept = [random.choice(group, smallest, replace=False) for group in groups]
        self.sample_indices_ = np.sort(np.concatenate(kept))
        return rows[self.sample_indices_], labels[self.sample_indices_]
