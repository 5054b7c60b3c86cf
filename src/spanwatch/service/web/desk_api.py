"""Routes that tell the state: of spans, of sensors, and of the service itself."""

from typing import Any

import polars as pl
import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from spanwatch.service.board import View
from spanwatch.service.operating import Name
from spanwatch.service.store import alerts, readings
from spanwatch.service.store.schema import sensors, snapshots
from spanwatch.service.store.sensors import retire, states
from spanwatch.service.web import metrics, shapes
from spanwatch.service.web.asking import PAGE_ROWS, After, Filter, Id, Limit, Parts, allow, paged
from spanwatch.service.web.rendering import as_json
from spanwatch.service.web.shapes import shaped

router = APIRouter()


@router.get("/api/spans", tags=["Spans"], response_model=list[shapes.SpanState])
def list_spans(
    request: Request,
    line: Filter = None,
    span: Filter = None,
    by: View = "now",
    after: After = 0,
    limit: Limit = PAGE_ROWS,
) -> Response:
    """List spans, the worst first: by their state now, or by their peak ahead."""
    parts, _ = allow(request, "read")
    grid = parts.context.grid
    with parts.context.database.reading() as connection:
        scene = parts.desk.scene(connection)
    spans = scene.ranked(by, line and grid.line_named(line))
    spans = spans.filter(pl.col("span").str.to_lowercase() == span.lower()) if span else spans
    rows = spans.slice(after, limit).with_columns(simulated=scene.simulated).to_dicts()
    following = after + limit if after + limit < spans.height else None
    return paged(request, [shaped(shapes.SpanState, row) for row in rows], following)


@router.get("/api/outlook", tags=["Spans"], response_model=list[dict[str, Any]])
def get_outlook(request: Request, span: Name, line: Filter = None) -> Response:
    """Return a span's rows of the outlook, as `spanwatch outlook` writes them."""
    parts, _ = allow(request, "read")
    with parts.context.database.reading() as connection:
        return as_json(parts.desk.hours(connection, parts.context.grid.span(line, span)).to_dicts())


@router.get("/api/sensors", tags=["Spans"], response_model=list[shapes.Sensor])
def list_sensors(
    request: Request,
    site: Filter = None,
    line: Filter = None,
    after: After = 0,
    limit: Limit = PAGE_ROWS,
) -> Response:
    """List each sensor's last reading, with its ice and level."""
    parts, _ = allow(request, "read")
    query = readings.sensors_named(line, site).where(sensors.c.id > after).order_by(sensors.c.id)
    with parts.context.database.reading() as connection:
        found = states(connection, query.limit(limit + 1), parts.context.now())
    return paged(
        request,
        _public(found.head(limit)),
        found["id"][limit - 1] if found.height > limit else None,
    )


@router.post("/api/sensors/{sensor}/retire", tags=["Spans"], response_model=shapes.Sensor)
def retire_sensor(request: Request, sensor: Id) -> Response:
    """Leave a sensor out, and end its alerts, until it gives a sound reading again."""
    parts, caller = allow(request, "operate")
    with parts.context.ledger() as ledger:
        retire(ledger, sensor, caller.name)
        found = states(
            ledger.connection, sensors.select().where(sensors.c.id == sensor), ledger.now
        )
    return as_json(_public(found)[0])


@router.get("/api/status", tags=["Service"], response_model=shapes.Status)
def get_status(request: Request) -> Response:
    """Tell whether the spans are up to date, and what is wrong if anything is."""
    parts, _ = allow(request, "read")
    with parts.context.database.reading() as connection:
        return as_json(parts.desk.status(connection))


@router.get(
    "/healthz", tags=["Service"], response_model=dict[str, str], openapi_extra={"security": []}
)
def get_health(request: Request) -> Response:
    """Answer 200 if the database does, and 503 if not. It needs no token."""
    parts: Parts = request.app.state.parts
    with parts.context.database.reading() as connection:
        connection.execute(sa.select(snapshots.c.name).limit(1)).all()
    return as_json({"status": "ok"})


@router.get(
    "/metrics",
    tags=["Service"],
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
)
def get_metrics(request: Request) -> Response:
    """Return figures for Prometheus."""
    parts, _ = allow(request, "read")
    with parts.context.database.reading() as connection:
        status, scene = parts.desk.status(connection), parts.desk.scene(connection)
        raised = alerts.open_by_kind(connection)
    levels = dict(scene.spans["level"].value_counts().rows())
    return Response(metrics.exposition(status, levels, raised), media_type=CONTENT_TYPE_LATEST)


def _public(found: pl.DataFrame) -> list[dict[str, Any]]:
    hidden = found.with_columns(
        pl.when(~pl.col("silent")).then(pl.col("level", "galloping")),
        reason=pl.when("silent").then(pl.lit("silent")).otherwise("reason"),
    )
    return [shaped(shapes.Sensor, row) for row in hidden.to_dicts()]
