"""ReliefF: weighs each feature by how well it tells a row from its neighbours in other classes."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.compiling import compiled, step
from spanwatch.learn.lanes import (
    WIDTH,
    Lanes,
    filled,
    lane_count,
    lanes_below,
    load,
    magnitude,
    store,
    where_greater,
)
from spanwatch.learn.tiles import as_tiles, keep_nearest
from spanwatch.parallel import map_jobs

_ROWS_A_JOB = 256
_TRIALS = 24


class ReliefF(SelectorMixin, BaseEstimator):
    """Select features by their ReliefF weights (Kononenko, 1994), from every row.

    Parameters
    ----------
    n_neighbors
        The nearest rows taken from each class. A smaller class gives all that it has.
    discrete_features
        Indices or a mask of the features whose values are only equal or not. The others are
        scaled by their range.
    n_features_to_select, threshold
        ``transform`` keeps at most this many features, and only those that weigh at least this.

    Attributes
    ----------
    feature_importances_
        The weights, from -1 to 1.
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        discrete_features: ArrayLike | None = None,
        *,
        n_features_to_select: int | None = None,
        threshold: float | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.discrete_features = discrete_features
        self.n_features_to_select = n_features_to_select
        self.threshold = threshold

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Weigh the features."""
        for name in "n_neighbors", "n_features_to_select":
            count = getattr(self, name)
            is_optional = count is None and name == "n_features_to_select"
            if not is_optional and (not isinstance(count, Integral) or count < 1):
                raise ValueError(f"{name} must be 1 or more; got {count!r}.")
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        classes = np.unique(labels, return_inverse=True)[1]
        if not classes.any():
            raise ValueError("ReliefF needs two classes or more; got 1 class.")
        discrete = self._discrete_mask()
        order = np.argsort(discrete, kind="stable")
        self.feature_importances_ = np.empty(len(order))
        self.feature_importances_[order] = _weights(
            _comparable(rows, discrete)[:, order], classes, int((~discrete).sum()), self.n_neighbors
        )
        return self

    def _discrete_mask(self) -> Booleans:
        mask = np.zeros(self.n_features_in_, np.bool_)
        if self.discrete_features is not None and np.size(self.discrete_features):
            try:
                mask[np.asarray(self.discrete_features)] = True
            except IndexError as error:
                raise ValueError(
                    f"discrete_features must be indices or a mask of the {len(mask)} features;"
                    f" got {self.discrete_features!r}."
                ) from error
        return mask

    def _get_support_mask(self) -> Booleans:
        check_is_fitted(self)
        weights = self.feature_importances_
        kept = np.zeros(len(weights), np.bool_)
        kept[np.argsort(-weights, kind="stable")[: self.n_features_to_select]] = True
        return kept if self.threshold is None else kept & (weights >= self.threshold)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _comparable(rows: Floats, discrete: Booleans) -> Floats:
    """Scale to 0 to 1, but number discrete values, so that unequal ones differ by 1 or more."""
    spread = np.ptp(rows, axis=0)
    scaled: Floats = (rows - rows.min(axis=0)) / np.where(spread > 0, spread, 1)
    for feature in np.flatnonzero(discrete):
        scaled[:, feature] = np.unique(rows[:, feature], return_inverse=True)[1]
    return scaled


def _weights(rows: Floats, classes: Integers, continuous: int, neighbours: int) -> Floats:
    """The first `continuous` features are continuous, and the rest discrete."""
    members = [
        np.ascontiguousarray(rows[classes == each], np.float32) for each in range(classes.max() + 1)
    ]
    tiles = [as_tiles(each) for each in members]
    shares = np.bincount(classes) / len(classes)

    def weigh(job: tuple[int, int]) -> Floats:
        own, start = job
        points = members[own][start : start + _ROWS_A_JOB]
        total = np.zeros(rows.shape[1])
        for other, candidates in enumerate(members):
            is_own = other == own
            if count := min(neighbours, len(candidates) - is_own):
                itself = start if is_own else -_ROWS_A_JOB
                found = _differences(points, itself, candidates, tiles[other], continuous, count)
                total += found / count * (-1 if is_own else shares[other] / (1 - shares[own]))
        return total

    jobs = [
        (own, start)
        for own, each in enumerate(members)
        for start in range(0, len(each), _ROWS_A_JOB)
    ]
    return np.asarray(np.sum(map_jobs(weigh, jobs), axis=0) / len(rows))


@step
def _distances(tiles: Reals, tile: int, points: Reals, point: int, continuous: int) -> Lanes:
    features = points.shape[1]
    first = tile * features * WIDTH
    distances = filled(tiles, 0)
    for feature in range(continuous):
        distances += magnitude(load(tiles, first + feature * WIDTH) - points[point, feature])
    for feature in range(continuous, features):
        offsets = magnitude(load(tiles, first + feature * WIDTH) - points[point, feature])
        distances += where_greater(offsets, 1, 1, offsets)
    return distances


@step
def _ceiling(distances: Lanes, rows: int, wanted: int, scratch: Reals) -> float:
    """Return a distance that `wanted` rows of the first tile are under, which rules out most."""
    ceiling = np.float32(np.inf)
    if rows >= WIDTH:
        store(scratch, 0, distances)
        for lane in range(_TRIALS):
            enough = lane_count(lanes_below(distances, scratch[lane])) >= wanted
            ceiling = min(ceiling, scratch[lane] if enough else ceiling)
    return float(ceiling)


@compiled
def _differences(
    points: Reals, itself: int, candidates: Reals, tiles: Reals, continuous: int, count: int
) -> Floats:
    """Sum each feature's differences from the points to their nearest candidates.

    The first point is candidate number `itself`, and no point is its own neighbour.
    """
    best = np.full((len(points), count), np.inf, np.float32)
    nearest = np.zeros((len(points), count), np.int64)
    scratch = np.empty(WIDTH, np.float32)
    for tile in range(len(tiles)):  # outermost, so that a tile stays in the nearest cache
        for point in range(len(points)):
            distances = _distances(tiles, tile, points, point, continuous)
            if not tile:
                best[point] = _ceiling(distances, len(candidates), count + 1, scratch)
            keep_nearest(
                distances,
                tile,
                len(candidates),
                itself + point,
                best[point],
                nearest[point],
                scratch,
            )
    total = np.zeros(points.shape[1])
    for point in range(len(points)):
        own = points[point]
        for row in nearest[point]:
            other = candidates[row]
            for feature in range(len(total)):
                offset = np.abs(own[feature] - other[feature])
                total[feature] += offset if offset < 1 else 1
    return total
