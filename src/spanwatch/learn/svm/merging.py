"""Merges repeated rows, which is exact and pays well on quantised sensor readings."""

import numpy as np
from numpy.typing import NDArray

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.learn.compiling import compiled

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_HALF_WORD = np.uint64(32)


def merge_rows(rows: Floats, positive: Booleans, bounds: Floats) -> tuple[Integers, Floats]:
    """Return one index for each distinct row of non-zero bound, and the sum of its bounds.

    Sorting by a hash brings equal rows together. It also shuffles the rows, as the solver's
    buckets need, into an order that does not depend on the order given.
    """
    with np.errstate(over="ignore"):
        words = (rows.astype(np.float32) + np.float32(0)).view(np.uint32)  # -0 becomes 0
    keys = np.empty(len(rows), np.uint64)
    _hash_rows(words, positive, keys)
    # The row number rides in the low bits: sorting values is much faster than sorting indices.
    number_mask = np.uint64((1 << len(rows).bit_length()) - 1)
    keys = (keys & ~number_mask) | np.arange(len(rows), dtype=np.uint64)
    keys.sort()
    order = (keys & number_mask).view(np.int64)
    merged = np.empty(len(rows))
    count = _merge_neighbours(rows, positive, bounds, order, merged)
    return order[:count], merged[:count]


@compiled
def _hash_rows(words: NDArray[np.uint32], positive: Booleans, keys: NDArray[np.uint64]) -> None:
    for row in range(len(keys)):
        key = _GOLDEN_RATIO if positive[row] else _HALF_WORD
        for feature in range(words.shape[1]):
            key = (key ^ words[row, feature]) * _GOLDEN_RATIO
            key ^= key >> _HALF_WORD
        keys[row] = key * _GOLDEN_RATIO


@compiled
def _merge_neighbours(
    rows: Floats, positive: Booleans, bounds: Floats, order: Integers, merged: Floats
) -> int:
    """Gather the distinct rows at the front of `order`, and return their count."""
    count = kept = 0
    for row in order:
        if bounds[row] == 0:
            continue
        repeated = count > 0 and positive[row] == positive[kept]
        for feature in range(rows.shape[1]):
            repeated &= rows[row, feature] == rows[kept, feature]
        if repeated:
            merged[count - 1] += bounds[row]
        else:
            order[count] = kept = row
            merged[count] = bounds[row]
            count += 1
    return count
