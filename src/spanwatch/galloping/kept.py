"""The bounded sample of training rows that a model keeps, so that it can learn more later.

Each class keeps the rows whose keys are smallest. That is a fair sample of all rows ever given,
whatever their order, and a row given twice has the same key both times.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spanwatch.arrays import Booleans, Floats, Keys
from spanwatch.galloping.examples import Examples


@dataclass(frozen=True)
class KeptRows:
    """The sample, and the shares of all quiet and of all galloping rows that it holds."""

    examples: Examples
    shares: tuple[float, float]

    @classmethod
    def of(cls, examples: Examples, most: int, shares: tuple[float, float] = (1.0, 1.0)) -> Self:
        """Keep at most `most` rows. A class yields to the other only down to half of them."""
        ranks, positive = _as_shares(examples.keys), examples.positive
        classes = [np.sort(ranks[(positive == each) & (ranks < shares[each])]) for each in (0, 1)]
        rooms = [max(most // 2, most - len(other)) for other in reversed(classes)]
        quiet, galloping = (
            float(own[room]) if len(own) > room else share
            for own, room, share in zip(classes, rooms, shares, strict=True)
        )
        limits = np.where(positive, galloping, quiet)
        kept = ranks < limits
        return cls(replace(examples[kept], weights=1 / limits[kept]), (quiet, galloping))

    def with_more(self, new: Examples, most: int) -> Self:
        """Take in new rows. A row that is already here stays as it is, but for its label."""
        old = self.examples
        _, ours, theirs = np.intersect1d(old.keys, new.keys, return_indices=True)
        positive = old.positive.copy()
        positive[ours] = new.positive[theirs]
        merged = replace(old, positive=positive).joined(new[~np.isin(new.keys, old.keys)])
        if merged.time is not None:
            merged = merged[np.lexsort((merged.keys, merged.time))]
        return self.of(merged, most, self.shares)

    def share_seen(self, examples: Examples) -> float:
        """Estimate the share of `examples` that the model has learned from."""
        would_be_kept = self._covers(examples)
        weights = 1 / np.take(self.shares, examples.positive[would_be_kept])
        seen = np.isin(examples.keys[would_be_kept], self.examples.keys)
        return float(np.average(seen, weights=weights)) if len(seen) else 0.0

    def _covers(self, examples: Examples) -> Booleans:
        return _as_shares(examples.keys) < np.take(self.shares, examples.positive)


def _as_shares(keys: Keys) -> Floats:
    return (keys >> np.uint64(11)).astype(np.float64) / 2.0**53
