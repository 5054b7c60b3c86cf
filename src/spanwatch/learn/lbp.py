"""From a grey picture to histograms of local binary patterns (Ojala and others, 2002)."""

import functools
from itertools import pairwise, product
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spanwatch.arrays import Floats, Integers, Pixels
from spanwatch.learn.compiling import compiled, step

type Patterns = Literal["uniform", "rotation_invariant"]

# A diagonal sample exceeds the centre by a multiple of corner + (√2 - 1)(both sides), each less the
# centre. For 8-bit pixels this fraction gives the exact sign, so no tie is left to rounding.
_SIDE_WEIGHT, _CORNER_WEIGHT = 408, 985
_TALLIES = 4  # neighbours often share a code, and one counter would make each wait for the last


def lbp_features(grey: ArrayLike, *, regions: int = 3, patterns: Patterns = "uniform") -> Floats:
    """Stretch the contrast, take 3 by 3 medians, and return each region's share of each pattern.

    Parameters
    ----------
    regions
        The picture is cut into this many each way. They are returned row by row.
    patterns
        ``uniform`` has 58 patterns and one bin for all others: 531 values for nine regions.
        ``rotation_invariant`` has 36.
    """
    picture = np.asarray(grey)
    if picture.ndim != 2 or picture.dtype.kind not in "biuf":
        raise ValueError(f"A grey picture is a 2-D array of numbers; got shape {picture.shape}.")
    if regions < 1 or min(picture.shape) < regions + 2:
        raise ValueError(f"A picture of shape {picture.shape} cannot be cut {regions} ways.")
    bins = _bins(patterns)
    codes = lbp_codes(median_filtered(stretched(picture)))
    rows, columns = (pairwise(np.arange(regions + 1) * size // regions) for size in codes.shape)
    counts = np.array(
        [
            np.bincount(bins, _count_codes(codes, *down, *across))
            for down, across in product(rows, columns)
        ]
    )
    return np.ravel(counts / counts.sum(axis=1, keepdims=True))


def stretched(grey: NDArray[Any]) -> Pixels:
    """Map the darkest value to 0 and the brightest to 255."""
    darkest, brightest = float(grey.min()), float(grey.max())
    if not np.isfinite(brightest - darkest):
        raise ValueError("The picture holds NaN or infinity.")
    values = np.ascontiguousarray(grey, np.uint8 if grey.dtype == np.uint8 else np.float64)
    return _rescaled(values.ravel(), darkest, 255 / (brightest - darkest or 1)).reshape(grey.shape)


@functools.cache
def _bins(patterns: Patterns) -> Integers:
    """Return the bin of each of the 256 codes. Bins rise with their least code."""
    codes = np.arange(256)
    turned = np.array([(codes >> turn | codes << 8 - turn) & 255 for turn in range(8)])
    if patterns == "uniform":
        kinds = np.where(np.bitwise_count(codes ^ turned[1]) <= 2, codes, 256)
    elif patterns == "rotation_invariant":
        kinds = turned.min(axis=0)
    else:
        raise ValueError(f"patterns must be 'uniform' or 'rotation_invariant'; got {patterns!r}.")
    return np.unique(kinds, return_inverse=True)[1]


@compiled
def _rescaled(values: NDArray[Any], darkest: float, scale: float) -> Pixels:
    scaled = np.empty(len(values), np.uint8)
    for place in range(len(values)):
        scaled[place] = np.int32(np.rint((values[place] - darkest) * scale))
    return scaled


@step
def _middle(first: int, second: int, third: int) -> int:
    return max(min(first, second), min(max(first, second), third))


@compiled
def median_filtered(grey: Pixels) -> Pixels:
    """Return the median of each 3 by 3 window, with the picture's edge as it was."""
    height, width = grey.shape
    filtered = grey.copy()
    low, mid, high = np.empty(width, np.uint8), np.empty(width, np.uint8), np.empty(width, np.uint8)
    for row in range(1, height - 1):
        above, level, below, inside = grey[row - 1], grey[row], grey[row + 1], filtered[row, 1:]
        for x in range(width):
            low[x] = min(above[x], level[x], below[x])
            mid[x] = _middle(above[x], level[x], below[x])
            high[x] = max(above[x], level[x], below[x])
        for x in range(width - 2):
            inside[x] = _middle(
                max(low[x], low[x + 1], low[x + 2]),
                _middle(mid[x], mid[x + 1], mid[x + 2]),
                min(high[x], high[x + 1], high[x + 2]),
            )
    return filtered


@step
def _diagonal(corner: int, one_side: int, other_side: int, centre: int) -> bool:
    sample = _CORNER_WEIGHT * np.int32(corner) + _SIDE_WEIGHT * (
        np.int32(one_side) + np.int32(other_side)
    )
    return bool(
        np.int32(sample) >= np.int32((_CORNER_WEIGHT + 2 * _SIDE_WEIGHT) * np.int32(centre))
    )


@compiled
def lbp_codes(grey: Pixels) -> Pixels:
    """Return the code of each pixel inside the edge, from eight samples on a circle of radius 1.

    Bit 0 is east, and the bits run anticlockwise. A sample that equals the centre counts as 1.
    """
    height, width = grey.shape
    codes = np.empty((height - 2, width - 2), np.uint8)
    for row in range(height - 2):
        above, level, below, own = grey[row], grey[row + 1], grey[row + 2], codes[row]
        for x in range(width - 2):
            north, south = above[x + 1], below[x + 1]
            west, centre, east = level[x], level[x + 1], level[x + 2]
            own[x] = (
                (east >= centre)
                | _diagonal(above[x + 2], north, east, centre) << 1
                | (north >= centre) << 2
                | _diagonal(above[x], north, west, centre) << 3
                | (west >= centre) << 4
                | _diagonal(below[x], south, west, centre) << 5
                | (south >= centre) << 6
                | _diagonal(below[x + 2], south, east, centre) << 7
            )
    return codes


@compiled
def _count_codes(codes: Pixels, top: int, bottom: int, left: int, right: int) -> Integers:
    tallies = np.zeros((_TALLIES, 256), np.int64)
    for row in range(top, bottom):
        own = codes[row, left:right]
        for x in range(len(own)):
            tallies[x & (_TALLIES - 1), own[x]] += 1
    total: Integers = tallies.sum(axis=0)
    return total
