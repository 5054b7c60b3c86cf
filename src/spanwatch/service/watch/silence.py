"""Raises an alert for each sensor that has stopped reporting, and ends it when it is back."""

import itertools

import polars as pl
import sqlalchemy as sa

from spanwatch.service.context import Context
from spanwatch.service.store.alerts import IS_OPEN
from spanwatch.service.store.schema import alerts
from spanwatch.service.times import spoken
from spanwatch.service.watch.sensors import alert_about

_ALERTS_A_TRANSACTION = 50


def follow_silence(context: Context, sensors: pl.DataFrame) -> None:
    """A sensor whose readings still wait to be assessed is left as it is."""
    query = sa.select(alerts.c.subject, alerts.c.id).where(IS_OPEN, alerts.c.kind == "silent")
    with context.database.reading() as connection:
        raised = dict(connection.execute(query).all())
    subject = pl.format("sensor {}", "id").alias("subject")
    is_silent = pl.col("silent") & ~pl.col("retired")
    changed = sensors.with_columns(subject).filter(
        ~pl.col("waiting"), is_silent != pl.col("subject").is_in(list(raised))
    )
    for some in itertools.batched(changed.to_dicts(), _ALERTS_A_TRANSACTION, strict=False):
        with context.ledger() as ledger:
            for sensor in some:
                if alert := raised.get(sensor["subject"]):
                    ledger.change(alert, "ended", ended_at=ledger.now)
                    continue
                since = f"nothing since {spoken(sensor['last_at'])}" if sensor["last_at"] else None
                ahead = sensor["due"] and f"it stamps readings ahead, at {spoken(sensor['due'])}"
                ledger.start(
                    **alert_about(context, sensor),
                    subject=sensor["subject"],
                    kind="silent",
                    message="Silent sensor: " + "; ".join(filter(None, (since, ahead))),
                    started_at=sensor["silent_at"] or ledger.now,
                )
