"""Writes each wire's peaks as GeoJSON, for a map."""

import json

import polars as pl

from spanwatch.files import PathLike, write_text
from spanwatch.line.spans import Line
from spanwatch.outlook.motion import ALERTS
from spanwatch.physics.levels import UNKNOWN
from spanwatch.tables.write import stamps_as_text

SUFFIXES = (".geojson", ".json")


def public_spans(wires: pl.DataFrame) -> pl.DataFrame:
    """Return the ranked wires as users see them: unknown is empty, and alerts are words."""
    alert = pl.col("alert").replace_strict(dict(enumerate(ALERTS)), default=None)
    is_unknown = pl.col("level") == UNKNOWN
    return (
        wires.with_columns(
            pl.col("level", "level_high").replace(UNKNOWN, None),
            pl.col(pl.Float64).round(3),
            alert=alert,
            cause=pl.when(is_unknown)
            .then("unknown: " + pl.col("problem").fill_null("no weather"))
            .otherwise("cause"),
        )
        .rename({"alert": "galloping_alert"})
        .drop("row", "problem", "after_gap", "warning_possible")
    )


def write_geojson(line: Line, wires: pl.DataFrame, simulated: bool, path: PathLike) -> None:
    """Write one line feature for each wire, whole or not at all."""
    spans = public_spans(wires.sort("row")).with_columns(simulated=simulated)
    spans = spans.with_columns(stamps_as_text(each) for each in spans if each.dtype == pl.Datetime)
    ends = line.wires.select("longitude", "latitude", "to_longitude", "to_latitude").iter_rows()
    features = (
        json.dumps(
            {
                "type": "Feature",
                "geometry": None
                if None in at
                else {"type": "LineString", "coordinates": [at[:2], at[2:]]},
                "properties": properties,
            },
            allow_nan=False,
        )
        for at, properties in zip(ends, spans.iter_rows(named=True), strict=True)
    )
    write_text(
        path, '{"type": "FeatureCollection", "features": [\n' + ",\n".join(features) + "\n]}\n"
    )
