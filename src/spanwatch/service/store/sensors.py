"""Sensors' states as a table, and the retiring of one that has been taken down."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from spanwatch.service.errors import NotFoundError
from spanwatch.service.store.alerts import IS_OPEN, Ledger
from spanwatch.service.store.readings import note_changes
from spanwatch.service.store.schema import alerts, sensors
from spanwatch.service.times import CLOCK_SLACK_S

_SCHEMA = {each.name: each.type.python_type for each in sensors.c}


def states(connection: sa.Connection, query: sa.Select[Any], now: float) -> pl.DataFrame:
    """Return the selected sensors, each marked `waiting`, `silent` and `retired` or not."""
    with connection.execute(query) as result:
        rows = pl.DataFrame(result.cursor.fetchall(), _SCHEMA, orient="row")
    is_ahead = pl.col("due") >= now + CLOCK_SLACK_S
    is_back = pl.max_horizontal("sound_at", "camera_at") > pl.col("retired_at")
    return rows.with_columns(
        waiting=~is_ahead.fill_null(True),
        silent=pl.coalesce(pl.col("silent_at") < now, is_ahead, False),
        retired=pl.col("retired_at").is_not_null() & ~is_back.fill_null(False),
    )


def retire(ledger: Ledger, sensor: int, by: str) -> None:
    """Leave a sensor out, and end its alerts, until it gives a sound reading again."""
    change = sensors.update().where(sensors.c.id == sensor)
    if not ledger.connection.execute(change.values(retired_at=ledger.now, retired_by=by)).rowcount:
        raise NotFoundError(f"There is no sensor {sensor}.")
    note_changes(ledger.connection, {})
    own = alerts.c.subject.in_([f"sensor {sensor}", f"camera {sensor}"])
    for alert in ledger.connection.scalars(sa.select(alerts.c.id).where(own, IS_OPEN)).all():
        ledger.change(alert, "ended", ended_at=ledger.now, note=f"{by} retired the sensor.")
