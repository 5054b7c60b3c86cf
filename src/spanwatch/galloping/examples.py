"""Labelled rows as the learners see them."""

from dataclasses import dataclass, replace

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers, Keys
from spanwatch.galloping.inputs import Matrix
from spanwatch.learn import splits
from spanwatch.learn.splits import Split

FEWEST_TO_FIT = 2
"""Rows of each class that one fit needs, since SMOTE draws a line between two."""

_FEWEST_SITES_AS_BLOCKS = 10
_RUNS = 30


@dataclass(frozen=True)
class Examples:
    """Rows in time order, or else in the order given."""

    matrix: Matrix
    positive: Booleans
    has_history: Booleans
    time: Floats | None
    series: Keys
    keys: Keys
    """Tells each row from any other, in whichever file it comes."""
    weights: Floats
    """How many real rows each one stands for."""

    def __len__(self) -> int:
        return len(self.positive)

    def __getitem__(self, rows: Integers | Booleans) -> Examples:
        parts = vars(self).items()
        return replace(self, **{name: each[rows] for name, each in parts if each is not None})

    def joined(self, later: Examples) -> Examples:
        """Return these rows followed by the `later` ones."""
        parts = [name for name, each in vars(self).items() if each is not None]
        return replace(self, **{n: np.concatenate([vars(self)[n], vars(later)[n]]) for n in parts})

    def with_columns(self, columns: Integers) -> Examples:
        """Return the same rows with fewer inputs."""
        return replace(self, matrix=self.matrix.take(columns, axis=1))

    def thinned(self, most: int | None, seed: int) -> Examples:
        """Return at most `most` rows, weighted to stand for them all."""
        if most is None or len(self) <= most:
            return self
        rows, stands_for = splits.thinned(self.positive, most, seed)
        return replace(self[rows], weights=self.weights[rows] * stands_for)

    def blocks(self) -> Integers:
        """Group rows that may be near copies: by time, else by site, else by place in the file."""
        if self.time is not None and np.ptp(self.time) > 0:
            return splits.time_blocks(self.time)
        sites, codes = np.unique(self.series, return_inverse=True)
        if len(sites) >= _FEWEST_SITES_AS_BLOCKS:
            return codes
        return splits.order_blocks(self.positive, _RUNS)

    def folds(self, count: int, gap: float) -> list[Split]:
        """Return folds of whole blocks or, if the rare rows lie in too few, of runs of rows."""
        count = min(count, rarer_count(self.positive))
        runs = splits.order_blocks(self.positive, count)
        for blocks, kept_apart in (self.blocks(), gap), (runs, gap), (runs, 0):
            folds = splits.block_folds(blocks, self.positive, count)
            if self.time is not None:
                folds = [splits.with_gap(fold, self.time, kept_apart) for fold in folds]
            if all(rarer_count(self.positive[training]) >= FEWEST_TO_FIT for training, _ in folds):
                return folds
        return splits.block_folds(splits.order_blocks(self.positive, 3), self.positive, 3)


def rarer_count(positive: Booleans) -> int:
    """Return the number of rows in the smaller class."""
    galloping = int(positive.sum())
    return min(galloping, len(positive) - galloping)
