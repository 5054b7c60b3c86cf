"""Exact nearest neighbours within one set of rows, for SMOTE.

Rows are sorted into compact tiles, and 64 tiles make a region. A search measures 64 rows or boxes
in one vector step, and skips every box that is farther than the neighbours it already holds.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.compiling import compiled, step
from spanwatch.learn.lanes import (
    WIDTH,
    filled,
    first_lane,
    lanes_below,
    load,
    multiply_add,
    where_greater,
)
from spanwatch.learn.tiles import as_tiles, keep_nearest, squared_distances


class _Boxes(NamedTuple):
    size: int
    lows: Reals
    highs: Reals


class _Search(NamedTuple):
    points: Floats
    tiles: Reals
    tile_boxes: _Boxes
    region_boxes: _Boxes
    tile_distances: Floats
    best_distances: Floats
    nearest: Integers


def nearest_neighbours(rows: Floats, wanted: Booleans, count: int) -> Integers:
    """Return the `count` nearest other rows of each wanted row, nearest first."""
    order = KDTree(rows, leafsize=WIDTH // 2, balanced_tree=False).indices
    points = rows.take(order, axis=0)
    search = _Search(
        points,
        as_tiles(points),
        tile_boxes=_boxes_around(points, WIDTH),
        region_boxes=_boxes_around(points, WIDTH * WIDTH),
        tile_distances=np.empty(WIDTH),
        best_distances=np.empty(count),
        nearest=np.zeros((len(rows), count), np.int64),
    )
    _search_all(search, np.flatnonzero(wanted[order]))
    nearest = np.empty_like(search.nearest)
    nearest[order] = order[search.nearest]
    return nearest


def _boxes_around(points: Floats, size: int) -> _Boxes:
    starts = np.arange(0, len(points), size)
    lows, highs = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    return _Boxes(len(starts), as_tiles(lows), as_tiles(highs))


@step
def _near_boxes(search: _Search, boxes: _Boxes, group: int, point: int) -> int:
    """Return a mask of the boxes, in one group of 64, that could hold a nearer neighbour."""
    features = search.points.shape[1]
    distances = filled(boxes.lows, 0)
    for feature in range(features):
        start, value = (group * features + feature) * WIDTH, search.points[point, feature]
        below, above = load(boxes.lows, start) - value, value - load(boxes.highs, start)
        offsets = where_greater(below, above, below, above)
        offsets = where_greater(offsets, 0, offsets, 0)
        distances = multiply_add(offsets, offsets, distances)
    return int(lanes_below(distances, search.best_distances[-1]))


@step
def _search_tile(search: _Search, tile: int, point: int) -> None:
    distances = squared_distances(search.tiles, tile, search.points, point)
    best, nearest = search.best_distances, search.nearest[point]
    keep_nearest(distances, tile, len(search.points), point, best, nearest, search.tile_distances)


@step
def _search_region(search: _Search, region: int, point: int) -> None:
    tiles = _near_boxes(search, search.tile_boxes, region, point)
    while tiles:
        tile = region * WIDTH + first_lane(tiles)
        tiles &= tiles - 1
        if tile != point // WIDTH and tile < search.tile_boxes.size:
            _search_tile(search, tile, point)


@compiled
def _search_all(search: _Search, points: Integers) -> None:
    for point in points:
        for rank in range(len(search.best_distances)):
            search.best_distances[rank] = np.inf
        # Its own tile and region come first, as they rule out most of the rest.
        own_region = point // (WIDTH * WIDTH)
        _search_tile(search, point // WIDTH, point)
        _search_region(search, own_region, point)
        for group in range(len(search.region_boxes.lows)):
            regions = _near_boxes(search, search.region_boxes, group, point)
            while regions:
                region = group * WIDTH + first_lane(regions)
                regions &= regions - 1
                if region != own_region and region < search.region_boxes.size:
                    _search_region(search, region, point)
