"""The watcher's results by name: some facts, and perhaps a table."""

import io
import time
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

from spanwatch.service.store.database import put
from spanwatch.service.store.schema import snapshots


class Snapshot(NamedTuple):
    """`made_at` is by the real clock."""

    made_at: float
    about: dict[str, Any]
    content: bytes

    @property
    def table(self) -> pl.DataFrame:
        """The content, if it is a table."""
        return pl.read_parquet(self.content)


def as_bytes(table: pl.DataFrame) -> bytes:
    """Return a table as Parquet."""
    table.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def save(connection: sa.Connection, name: str, about: dict[str, Any], content: bytes = b"") -> None:
    """Replace a snapshot."""
    row = {"name": name, "made_at": time.time(), "about": about, "content": content}
    put(connection, snapshots, [row])


def load(connection: sa.Connection, name: str, *, unless_of: float = -1) -> Snapshot | None:
    """Return a snapshot, if there is one and it was not made at the time `unless_of`."""
    query = sa.select(snapshots.c.made_at, snapshots.c.about, snapshots.c.content).where(
        snapshots.c.name == name, snapshots.c.made_at != unless_of
    )
    row = connection.execute(query).first()
    return Snapshot(*row) if row else None
