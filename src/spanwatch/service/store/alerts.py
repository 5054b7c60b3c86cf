"""Alerts, their history, and the webhook messages that each change leaves in the outbox."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import sqlalchemy as sa
from pydantic_core import to_json

from spanwatch.service.errors import NotFoundError
from spanwatch.service.store.schema import alert_events, alerts, outbox
from spanwatch.service.store.tokens import digest
from spanwatch.service.times import public_times, stamp

type Kind = Literal["level", "galloping", "silent", "fault"]
type Event = Literal["raised", "escalated", "acknowledged", "ended", "reopened", "merged"]

IS_OPEN = alerts.c.ended_at.is_(None)
IS_WAITING = alerts.c.acknowledged_at.is_(None)


def public(alert: sa.Row[Any]) -> dict[str, Any]:
    """Return an alert as the API and webhooks give it."""
    own = alert._asdict()
    source = own.pop("subject").split()[0]
    return public_times(own) | {"source": source, "open": alert.ended_at is None}


def find(connection: sa.Connection, alert: int) -> sa.Row[Any]:
    """Return an alert."""
    if not (row := connection.execute(sa.select(alerts).where(alerts.c.id == alert)).first()):
        raise NotFoundError(f"There is no alert {alert}.")
    return row


def open_by_kind(connection: sa.Connection) -> dict[str, int]:
    """Count the open alerts."""
    counts = sa.select(alerts.c.kind, sa.func.count()).where(IS_OPEN).group_by(alerts.c.kind)
    return dict.fromkeys(get_args(Kind.__value__), 0) | dict(connection.execute(counts).all())


def history(connection: sa.Connection, alert: int) -> list[dict[str, Any]]:
    """Return what happened to an alert, in order."""
    query = sa.select(alert_events).where(alert_events.c.alert == alert).order_by(alert_events.c.id)
    return [
        {"event": row.event, "time": stamp(row.time), "by": row.made_by, "note": row.note}
        for row in connection.execute(query)
    ]


@dataclass(frozen=True)
class Ledger:
    """Changes alerts. A change, its history and its messages are stored together or not at all."""

    connection: sa.Connection
    now: float
    webhooks: Sequence[str]

    def start(self, **values: Any) -> sa.Row[Any]:
        """Raise an alert."""
        row = self.connection.execute(alerts.insert().returning(alerts), values).one()
        self._record(row, "raised")
        return row

    def change(self, alert: int, event: Event | None, **values: Any) -> sa.Row[Any]:
        """Change an alert, and announce it if it is an `event`."""
        if event in ("escalated", "reopened"):
            values |= {"acknowledged_by": None, "acknowledged_at": None}
        note = values.pop("note", None)
        change = alerts.update().where(alerts.c.id == alert).values(values)
        row = self.connection.execute(change.returning(alerts)).one()
        if event:
            self._record(row, event, note)
        return row

    def acknowledge(self, alert: int, by: str, note: str | None) -> sa.Row[Any]:
        """Record who has taken an alert up. The first to do so stands."""
        change = alerts.update().where(alerts.c.id == alert, IS_WAITING).returning(alerts)
        taken = self.connection.execute(change.values(acknowledged_by=by, acknowledged_at=self.now))
        if row := taken.first():
            self._record(row, "acknowledged", note)
        return row or find(self.connection, alert)

    def _record(self, alert: sa.Row[Any], event: Event, note: str | None = None) -> None:
        by = alert.acknowledged_by if event == "acknowledged" else None
        entry = {"alert": alert.id, "event": event, "time": self.now, "made_by": by, "note": note}
        number = self.connection.scalar(alert_events.insert().returning(alert_events.c.id), entry)
        if not self.webhooks:
            return
        body = {"type": f"alert.{event}", "timestamp": stamp(self.now), "sequence": number}
        message = {
            "message": "msg_" + secrets.token_hex(16),
            "body": to_json(body | {"data": public(alert)}).decode(),
            "attempts": 0,
            "due": 0,
        }
        # A webhook's address is often its password too, so it is not stored.
        rows = [message | {"target": digest(url)} for url in self.webhooks]
        self.connection.execute(outbox.insert(), rows)
