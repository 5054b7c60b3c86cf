"""Rows stored as ``[tile, feature, lane]``, so that one vector holds one feature of 64 rows."""

import math

import numpy as np
from numpy.typing import DTypeLike

from spanwatch.arrays import Integers, Reals
from spanwatch.learn.compiling import step
from spanwatch.learn.lanes import (
    WIDTH,
    Lanes,
    filled,
    first_lane,
    lanes_below,
    load,
    multiply_add,
    store,
)

_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Reals:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def as_tiles(points: Reals) -> Reals:
    """Return `points` as tiles; the last is padded with zeros."""
    tiles = aligned_zeros((-(-len(points) // WIDTH), points.shape[1], WIDTH), points.dtype)
    whole, rest = divmod(len(points), WIDTH)
    by_row = tiles.transpose(0, 2, 1)
    by_row[:whole] = points[: whole * WIDTH].reshape(whole, WIDTH, points.shape[1])
    by_row[whole:, :rest] = points[whole * WIDTH :]
    return tiles


@step
def squared_distances(tiles: Reals, tile: int, points: Reals, point: int) -> Lanes:
    """Return the squared distances from one point to the rows of one tile."""
    return distances_over(tiles, tile, points, point, 0, points.shape[1])


@step
def distances_over(
    tiles: Reals, tile: int, points: Reals, point: int, first: int, end: int
) -> Lanes:
    """Return the part of the squared distances that lies along a run of features."""
    features = points.shape[1]
    distances = filled(tiles, 0)
    for feature in range(first, end):
        offsets = load(tiles, (tile * features + feature) * WIDTH) - points[point, feature]
        distances = multiply_add(offsets, offsets, distances)
    return distances


@step
def keep_nearest(
    distances: Lanes,
    tile: int,
    rows: int,
    itself: int,
    best: Reals,
    nearest: Integers,
    scratch: Reals,
) -> None:
    """Merge a tile into a point's `nearest` rows, which rise by their distances in `best`."""
    candidates = lanes_below(distances, best[-1])
    store(scratch, 0, distances)
    while candidates:
        lane = first_lane(candidates)
        candidates &= candidates - 1
        row, distance = tile * WIDTH + lane, scratch[lane]
        if distance < best[-1] and row != itself and row < rows:
            rank = len(best) - 1
            while rank and best[rank - 1] > distance:
                best[rank], nearest[rank] = best[rank - 1], nearest[rank - 1]
                rank -= 1
            best[rank], nearest[rank] = distance, row
