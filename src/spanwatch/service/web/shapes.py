"""The shapes of the API's answers, for its OpenAPI pages. Tests hold the routes to them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from spanwatch.service.store.alerts import Event, Kind
from spanwatch.service.store.tokens import Role
from spanwatch.service.times import public_times

type Galloping = Literal["none", "watch", "warning"] | None


class _Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Refusal(_Shape):
    """Why a request failed, and what to do."""

    detail: str


class StoredReading(BaseModel):
    """A reading, with the values that were posted."""

    model_config = ConfigDict(extra="allow")

    time: datetime
    line: str | None
    site: str
    wire: str | None
    flags: str | None


class Sensor(_Shape):
    """A sensor's last reading, as `health assess` gives it. A silent one has no level."""

    id: int
    line: str | None
    site: str
    wire: str | None
    last_at: datetime | None
    level: int | None
    radial_ice_mm: float | None
    growth_mm_h: float | None
    hours_to_limit: float | None
    health: float | None
    cause: str | None
    galloping: Galloping
    reason: str | None
    flags: str | None
    camera_level: int | None
    camera_at: datetime | None
    silent: bool
    retired: bool


class Picture(_Shape):
    """`level` is the health model's grade, if there is a model."""

    id: int
    line: str | None
    site: str
    wire: str | None
    time: datetime
    media_type: str
    level: int | None
    flags: str | None


class Forecast(_Shape):
    """A forecast that was posted or fetched."""

    id: int
    received_at: datetime
    source: str
    first_at: datetime
    last_at: datetime


class SpanState(_Shape):
    """A span now, and its `peak` from now on. Null is unknown, never clear."""

    line: str
    span: str
    level: int | None
    basis: Literal["measured", "picture", "forecast"] | None
    radial_ice_mm: float | None
    cause: str | None
    galloping: Galloping
    action: str
    stale: bool
    reason: str | None
    measured_level: int | None
    measured_at: datetime | None
    camera_level: int | None
    forecast_level: int | None
    peak_level: int | None
    peak_level_high: int | None
    peak_health: float | None
    peak_ice_mm: float | None
    peak_cause: str | None
    peak_at: datetime | None
    peak_galloping: Galloping
    galloping_at: datetime | None
    simulated: bool


class Alert(_Shape):
    """One episode. `level` is the highest that it has reached."""

    id: int
    kind: Kind
    source: Literal["sensor", "camera", "forecast"]
    line: str | None
    site: str | None
    wire: str | None
    span: str | None
    level: int | None
    message: str
    simulated: bool
    open: bool
    started_at: datetime
    ended_at: datetime | None
    acknowledged_by: str | None
    acknowledged_at: datetime | None


class Happening(_Shape):
    """One step in an alert's history."""

    event: Event
    time: datetime
    by: str | None
    note: str | None


class AlertRecord(Alert):
    """An alert with its history."""

    history: list[Happening]


class DeIcing(_Shape):
    """A recorded de-icing."""

    id: int
    line: str
    span: str | None
    time: datetime
    made_by: str
    made_at: datetime


class Mark(_Shape):
    """What an operator said had happened."""

    id: int
    line: str
    span: str | None
    site: str | None
    started_at: datetime
    ended_at: datetime
    galloping: bool | None
    level: int | None
    note: str | None
    made_by: str
    made_at: datetime
    withdrawn_by: str | None
    withdrawn_at: datetime | None


class Token(_Shape):
    """`token` is given only when it is made."""

    id: int
    name: str
    role: Role
    sites: list[str]
    made_at: datetime
    revoked_at: datetime | None
    token: str | None = None


class Status(_Shape):
    """`up_to_date` is true once all that was posted shows in the spans and alerts."""

    time: datetime
    simulated: bool
    up_to_date: bool
    assessed_s_ago: float | None
    spans: int
    sensors: int
    silent_sensors: int
    waiting_sensors: int
    waiting_webhooks: int
    forecast_source: str | None
    forecast_received_at: datetime | None
    forecast_last_at: datetime | None
    problems: list[str]
    assumed: list[str]
    not_assessed: list[str]


class Scored(_Shape):
    """The posted rows with a model's results, as `predict` writes them."""

    simulated: bool
    notes: list[str]
    rows: list[dict[str, Any]]


def shaped(shape: type[BaseModel], row: dict[str, Any]) -> dict[str, Any]:
    """Return what a shape has of a stored row, with its times in ISO 8601."""
    return public_times({name: row[name] for name in shape.model_fields if name in row})
