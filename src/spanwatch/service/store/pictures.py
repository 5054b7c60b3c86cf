"""Pictures, kept as they were sent, each with a small copy for pages."""

import hashlib
from typing import Any

import sqlalchemy as sa

from spanwatch.service.errors import NotFoundError
from spanwatch.service.store.database import insert
from spanwatch.service.store.readings import note_changes
from spanwatch.service.store.schema import picture_files, pictures, sensors

LISTED = sa.select(pictures, sensors.c.line, sensors.c.site, sensors.c.wire).join(
    sensors, sensors.c.id == pictures.c.sensor
)


def add(
    connection: sa.Connection,
    sensor: int,
    time: float,
    content: bytes,
    media_type: str,
    preview: bytes,
) -> sa.Row[Any]:
    """Store a picture, once however often it is sent."""
    key = {"sensor": sensor, "time": time, "digest": hashlib.sha256(content).hexdigest()}
    for table, row in (
        (picture_files, {"digest": key["digest"], "content": content, "preview": preview}),
        (pictures, key | {"media_type": media_type}),
    ):
        connection.execute(insert(connection, table).on_conflict_do_nothing(), row)
    note_changes(connection, {sensor: time})
    same = (pictures.c[name] == value for name, value in key.items())
    return connection.execute(LISTED.where(*same)).one()


def content(connection: sa.Connection, picture: int, *, small: bool = False) -> tuple[bytes, str]:
    """Return a picture's bytes and their media type."""
    query = sa.select(
        picture_files.c.preview if small else picture_files.c.content, pictures.c.media_type
    ).join(pictures, pictures.c.digest == picture_files.c.digest)
    if not (row := connection.execute(query.where(pictures.c.id == picture)).first()):
        raise NotFoundError(f"There is no picture {picture}.")
    return row[0], "image/jpeg" if small else row.media_type


def between(
    connection: sa.Connection, ids: list[int], start: float, end: float
) -> list[sa.Row[Any]]:
    """Return these sensors' pictures from `start` until just before `end`, in time order."""
    query = LISTED.where(
        pictures.c.sensor.in_(ids), pictures.c.time >= start, pictures.c.time < end
    )
    return list(connection.execute(query.order_by(pictures.c.time, pictures.c.digest)))
