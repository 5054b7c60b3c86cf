"""GeoJSON lines and points, as one row for each vertex. OpenStreetMap's tags are understood."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from spanwatch.errors import InputError
from spanwatch.tables.cells import Cells
from spanwatch.tables.formats.json_records import as_cells
from spanwatch.tables.options import ReadOptions

WAYS = "GeoJSON lines"
_NAMES = ("line", "name", "ref", "@id", "id")


def from_json(document: Any, options: ReadOptions) -> Cells | None:
    """Return the vertices of the lines or, if there is no line, the points."""
    if not isinstance(document, dict) or document.get("type") not in (
        "FeatureCollection",
        "Feature",
        "LineString",
        "MultiLineString",
    ):
        return None
    skipped: Counter[str] = Counter()
    try:
        features = document.get(
            "features", [document if "geometry" in document else {"geometry": document}]
        )
        has_ways = any(
            "LineString" in (each["geometry"] or {}).get("type", "") for each in features
        )
        rows = list((_vertices if has_ways else _points)(features, options, skipped))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            "the GeoJSON has a feature that cannot be read. Export it again."
        ) from error
    account = ", ".join(f"{count:,} {what}" for what, count in skipped.items())
    if not rows:
        raise InputError(
            f"it holds no power line (skipped: {account or 'nothing'}). --power chooses other"
            " kinds."
        )
    cells = as_cells(rows)
    return replace(
        cells,
        format=WAYS if has_ways else "GeoJSON points",
        place_word="vertex",
        notes=(f"Skipped {account}.",) * bool(account),
    )


def _vertices(
    features: list[Any], options: ReadOptions, skipped: Counter[str]
) -> Iterator[dict[str, Any]]:
    wanted = [kind.strip().lower() for kind in (options.power or "line").split(",")]
    used: Counter[str] = Counter()
    for number, feature in enumerate(features, 1):
        geometry, tags = feature["geometry"] or {}, dict(feature.get("properties") or {})
        if "LineString" not in geometry.get("type", ""):
            skipped["features that are not lines"] += 1
        elif "power" in tags and str(tags["power"]).strip().lower() not in wanted:
            skipped[f"ways with power={tags['power']}"] += 1
        else:
            name = str(next((tags[key] for key in _NAMES if tags.get(key)), f"Line {number}"))
            if "power" in tags and (volts := re.findall(r"\d+", str(tags.pop("voltage", "")))):
                tags["voltage_kv"] = max(map(int, volts)) / 1000
            paths = (
                geometry["coordinates"]
                if geometry["type"] == "MultiLineString"
                else [geometry["coordinates"]]
            )
            for path in paths:
                used[name] += 1
                line = name if used[name] == 1 else f"{name} #{used[name]}"
                yield from ({**tags, "line": line, **_place(vertex)} for vertex in path)


def _points(features: list[Any], _: ReadOptions, skipped: Counter[str]) -> Iterator[dict[str, Any]]:
    for feature in features:
        if (geometry := feature["geometry"] or {}).get("type") == "Point":
            yield {**(feature.get("properties") or {}), **_place(geometry["coordinates"])}
        else:
            skipped["features that are not points"] += 1


def _place(position: list[Any]) -> dict[str, float]:
    """A third number is left out: files differ on whether it is the ground's or the wire's."""
    return {"longitude": float(position[0]), "latitude": float(position[1])}
