"""Decides which place's weather each span gets."""

import numpy as np
import polars as pl

from spanwatch.arrays import Floats, Integers
from spanwatch.errors import InputError
from spanwatch.line.geometry import SWAPPED_HINT, nearest
from spanwatch.line.spans import Line
from spanwatch.outlook.readings import Readings
from spanwatch.sources.open_meteo import MAX_PLACES
from spanwatch.tables.names import fold_name

GREATEST_DISTANCE_KM = 50.0
NOWHERE = -1
_GRIDS_DEG = (0.1, 0.2, 0.25, 0.5, 1.0)


def place_of_each_wire(
    line: Line, weather: Readings, greatest_km: float
) -> tuple[Integers, list[str]]:
    """Return each wire's place, or `NOWHERE`, and what to tell users about the match."""
    places, wires, source = weather.places, line.wires, weather.table.source
    if not places["latitude"].count():
        if places.height == 1:
            return np.zeros(wires.height, np.int64), []
        if not places["site"].count():
            return _by_line(line, places, source)
        places = _at_towers(line, places)
    located = places.drop_nulls(["latitude", "longitude"]).filter(pl.col("latitude").abs() <= 90)
    if located.is_empty():
        raise InputError(
            f"{source}: its places have no usable coordinates, and are not towers of"
            f" {line.source}. Add latitude and longitude."
        )
    north, east = _middles(line)
    among = located["latitude"].to_numpy(), located["longitude"].to_numpy()
    found, distance_m = nearest(north, east, *among)
    sound = wires["problem"].is_null().to_numpy()
    near = sound & (distance_m <= greatest_km * 1000)
    if not near.any():
        swapped = (nearest(east, north, *among)[1] <= greatest_km * 1000).any()
        raise InputError(
            f"{source}: the weather misses the line. Its nearest place is"
            f" {np.nanmin(distance_m[sound]) / 1000:,.0f} km from"
            f" any span of {line.source}, and the limit is {greatest_km:g} km. "
            + (SWAPPED_HINT if swapped else "Get weather for the line, or raise --max-distance-km.")
        )
    notes = [
        "Each span takes the nearest place's weather, from at most"
        f" {distance_m[near].max() / 1000:.1f} km away (the limit is {greatest_km:g} km)."
    ]
    if far := int((sound & ~near).sum()):
        notes.append(f"Unknown: {far:,} wires have no weather within {greatest_km:g} km.")
    return np.where(near, located["code"].to_numpy()[found], NOWHERE), notes


def places_to_fetch(line: Line) -> list[tuple[float, float]]:
    """Return one place for each cell of a grid that the line passes, about 10 km wide if it can."""
    middles = np.column_stack(_middles(line))[line.wires["problem"].is_null().to_numpy()]
    for size in _GRIDS_DEG:
        if len(cells := np.unique(np.round(middles / size), axis=0)) <= MAX_PLACES:
            break
    return [(north, (east + 180) % 360 - 180) for north, east in (cells * size).tolist()]


def _middles(line: Line) -> tuple[Floats, Floats]:
    north, east, to_north, to_east = (
        line.wires[name].to_numpy()
        for name in ("latitude", "longitude", "to_latitude", "to_longitude")
    )
    return (north + to_north) / 2, east + ((to_east - east + 180) % 360 - 180) / 2


def _at_towers(line: Line, places: pl.DataFrame) -> pl.DataFrame:
    keys = ["line", "site"] if places["line"].count() else ["site"]
    folded = [fold_name(key) for key in keys]
    towers = line.towers.select(*folded, "latitude", "longitude").unique(keys, keep="none")
    return places.drop("latitude", "longitude").with_columns(folded).join(towers, keys)


def _by_line(line: Line, places: pl.DataFrame, source: str) -> tuple[Integers, list[str]]:
    codes = dict(places.select(fold_name("line"), "code").iter_rows())
    named = line.wires.select(fold_name("line")).to_series()
    found = named.replace_strict(codes, default=NOWHERE).to_numpy()
    if (found == NOWHERE).all():
        raise InputError(
            f"{source}: the weather misses the line. It names no line of {line.source}."
        )
    lacking = int((found == NOWHERE).sum())
    return found, [
        f"Unknown: {lacking:,} wires are on lines that the weather does not name."
    ] * bool(lacking)
