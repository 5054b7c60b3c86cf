"""Sensors and their readings. A reading's content is JSON, and equal readings have equal text."""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa
from pydantic_core import from_json, to_json

from spanwatch.service.grid import Place, folded
from spanwatch.service.store.database import insert
from spanwatch.service.store.schema import changes, readings, sensors

type Stored = tuple[int, float, int, str]
"""A row of `readings`."""

KEYS_A_QUERY = 5000
_INTO_SQLITE = "INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?)"
_INTO_POSTGRESQL = (
    "INSERT INTO readings SELECT * FROM unnest(%b::int[], %b::float8[], %b::int8[], %b::text[])"
    " ON CONFLICT DO NOTHING"
)
_NOTE_CHANGES = changes.insert().inline()


class Cursor(NamedTuple):
    """The last row of a page."""

    sensor: int
    time: float
    digest: int


def sensor_ids(connection: sa.Connection, places: Collection[Place]) -> dict[str, int]:
    """Return the sensors' numbers by their keys, and enrol those that are new."""
    found: dict[str, int] = {}
    by_key = {place.key: place for place in places}
    for keys in itertools.batched(sorted(by_key), KEYS_A_QUERY, strict=False):
        known = sa.select(sensors.c.key, sensors.c.id).where(sensors.c.key.in_(keys))
        found |= dict(connection.execute(known).all())
        if new := [by_key[key] for key in keys if key not in found]:
            site_keys = folded([place.site for place in new])
            connection.execute(
                insert(connection, sensors).on_conflict_do_nothing(),
                [p._asdict() | {"site_key": key} for p, key in zip(new, site_keys, strict=True)],
            )
            found |= dict(connection.execute(known).all())
    return found


def add(connection: sa.Connection, rows: list[Stored]) -> int:
    """Store the rows that are not there yet, and return how many they were."""
    rows.sort()  # so that two batches cannot each wait for a row of the other
    if connection.dialect.name == "sqlite":
        stored = connection.exec_driver_sql(_INTO_SQLITE, rows).rowcount
    else:
        columns = tuple(map(list, zip(*rows, strict=True)))
        stored = connection.exec_driver_sql(_INTO_POSTGRESQL, [columns]).rowcount
    if stored:
        note_changes(connection, {row[0]: row[1] for row in reversed(rows)})
    return stored


def note_changes(connection: sa.Connection, earliest: Mapping[int, float]) -> None:
    """Tell the watcher from when each sensor must be assessed again."""
    connection.execute(_NOTE_CHANGES, {"earliest": to_json(earliest).decode()})


def sensors_named(line: str | None, site: str | None, wire: str | None = None) -> sa.Select[Any]:
    """Select the sensors with these names, however they are spelled."""
    query, (line_key, site_key) = sa.select(sensors), folded([line, site])
    if site:
        query = query.where(sensors.c.site_key == site_key)
    if line:
        opening = to_json([line_key]).decode().removesuffix("]") + ","
        query = query.where(sensors.c.tower.startswith(opening, autoescape=True))
    if wire:
        query = query.where(sa.func.lower(sensors.c.wire) == sa.func.lower(wire))
    return query


def page(
    connection: sa.Connection,
    among: sa.Select[Any],
    period: tuple[float, float],
    after: Cursor | None,
    size: int,
) -> list[sa.Row[Any]]:
    """Return the next readings of these sensors, by sensor and then by time."""
    other = readings.alias()
    conflicts = sa.exists().where(
        other.c.sensor == readings.c.sensor,
        other.c.time == readings.c.time,
        other.c.digest != readings.c.digest,
    )
    query = (
        sa.select(readings, conflicts.label("conflicts"))
        .where(readings.c.time.between(*period))
        .order_by(readings.c.sensor, readings.c.time, readings.c.digest)
    )
    found: list[sa.Row[Any]] = []
    ids = among.with_only_columns(sensors.c.id)
    if after:
        place = sa.tuple_(readings.c.time, readings.c.digest) > (after.time, after.digest)
        own = readings.c.sensor.in_(ids.where(sensors.c.id == after.sensor))
        found += connection.execute(query.where(own, place).limit(size))
        ids = ids.where(sensors.c.id > after.sensor)
    if len(found) < size:
        later = query.where(readings.c.sensor.in_(ids))
        found += connection.execute(later.limit(size - len(found)))
    return found


def latest(connection: sa.Connection, sensor: int, until: float, count: int) -> list[sa.Row[Any]]:
    """Return a sensor's last readings, the newest first."""
    query = sa.select(readings).where(readings.c.sensor == sensor, readings.c.time <= until)
    return list(connection.execute(query.order_by(readings.c.time.desc()).limit(count)))


def between(
    connection: sa.Connection, ids: Sequence[int], start: float, end: float, most: int | None = None
) -> pl.DataFrame:
    """Return `sensor`, `time` and `content` from `start` until just before `end`."""
    query = (
        sa.select(readings.c.sensor, readings.c.time, readings.c.content)
        .where(readings.c.sensor.in_(ids), readings.c.time >= start, readings.c.time < end)
        .order_by(readings.c.sensor, readings.c.time, readings.c.digest)
    )
    schema = {"sensor": pl.Int64, "time": pl.Float64, "content": pl.String}
    with connection.execute(query.limit(most)) as result:
        return pl.DataFrame(result.cursor.fetchall(), schema, orient="row")


def content_of(rows: Iterable[sa.Row[Any]]) -> list[dict[str, Any]]:
    """Return the rows' values."""
    return list(from_json("[" + ",".join(row.content for row in rows) + "]"))
