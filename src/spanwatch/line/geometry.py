"""Distances and bearings on the WGS 84 ellipsoid."""

from typing import Any

import numpy as np
import pyproj
lazy from scipy.spatial import KDTree

from spanwatch.arrays import Amounts, Floats, Integers

SWAPPED_HINT = "Are latitude and longitude swapped? GeoJSON puts longitude first."
_PAIRS_QUICKER_THAN_AN_IMPORT = 1_000_000
_EARTH: Any = pyproj.Geod(ellps="WGS84")


def azimuth_and_distance(
    from_north: Amounts, from_east: Amounts, to_north: Amounts, to_east: Amounts
) -> tuple[Floats, Floats]:
    """Return the bearing in degrees and the distance in metres; NaN for an impossible place."""
    ends = (np.asarray(each).tolist() for each in (from_east, from_north, to_east, to_north))
    azimuth, _, distance = _EARTH.inv(*ends)
    return np.asarray(azimuth) % 360, np.asarray(distance)


def distance_m(
    from_north: Amounts, from_east: Amounts, to_north: Amounts, to_east: Amounts
) -> Floats:
    """Return the distance between places."""
    return azimuth_and_distance(from_north, from_east, to_north, to_east)[1]


def nearest(
    north: Floats, east: Floats, among_north: Floats, among_east: Floats
) -> tuple[Integers, Floats]:
    """Return, for each place, the nearest of the others and its distance in metres."""
    places, among = _on_a_sphere(north, east), _on_a_sphere(among_north, among_east)
    if len(places) * len(among) <= _PAIRS_QUICKER_THAN_AN_IMPORT:
        found = np.square(places[:, None] - among).sum(axis=2).argmin(axis=1)
    else:
        found = np.asarray(KDTree(among).query(places)[1], np.int64)
    return found, distance_m(north, east, among_north[found], among_east[found])


def _on_a_sphere(north: Floats, east: Floats) -> Floats:
    north, east = np.radians(np.nan_to_num(north)), np.radians(np.nan_to_num(east))
    return np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
