"""The dashboard's pages: the map, one span, and the alerts."""

import itertools
from typing import Any

import polars as pl
import sqlalchemy as sa
from fastapi import APIRouter, Request, Response

from spanwatch.learn.splits import HOUR
from spanwatch.quantities import QUANTITIES
from spanwatch.service.board import View
from spanwatch.service.grid import Span
from spanwatch.service.operating import Name
from spanwatch.service.store import alerts, marks, pictures, readings, schema
from spanwatch.service.web import span_chart
from spanwatch.service.web.asking import After, Filter, Parts, allow, may, newest_first
from spanwatch.service.web.rendering import page
from spanwatch.service.web.span_map import draw_map

_ROWS, _ALERTS_ON_TOP, _READINGS, _MOST_COLUMNS, _MOST_LINES_LISTED = 50, 4, 12, 12, 300
_NEEDS_THE_DESK = alerts.IS_OPEN | alerts.IS_WAITING
_BY_URGENCY = (
    alerts.IS_WAITING.desc(),
    alerts.IS_OPEN.desc(),
    sa.case(
        {"galloping": 3, "level": schema.alerts.c.level}, value=schema.alerts.c.kind, else_=0
    ).desc(),
    schema.alerts.c.id.desc(),
)

router = APIRouter(include_in_schema=False)


@router.get("/")
def overview(request: Request, by: View = "now", line: str = "", after: After = 0) -> Response:
    """The map and the list of spans, the worst first."""
    parts, _ = allow(request, "read")
    grid = parts.context.grid
    line = line and grid.line_named(line)
    with parts.context.database.reading() as connection:
        common, scene = _common(request, connection), parts.desk.scene(connection)
        waiting = sa.select(schema.alerts).where(alerts.IS_WAITING).order_by(*_BY_URGENCY)
        urgent = connection.execute(waiting.limit(_ALERTS_ON_TOP)).all()
    spans = scene.ranked(by, line)
    if (by, line) not in scene.drawn:
        scene.drawn[by, line] = draw_map(grid, spans, by)
    lines = grid.spans["line"].unique(maintain_order=True)
    return page(
        "overview.html",
        **common,
        by=by,
        line=line,
        lines=lines.to_list() if len(lines) <= _MOST_LINES_LISTED else None,
        counts=dict(spans["level" if by == "now" else "peak_level"].value_counts().rows()),
        map=scene.drawn[by, line],
        spans=spans.slice(after, _ROWS).to_dicts(),
        total=spans.height,
        after=after,
        rows=_ROWS,
        alerts=list(map(alerts.public, urgent)),
    )


@router.get("/span")
def span_page(request: Request, span: Name, line: Filter = None, alert: After = 0) -> Response:
    """One span. With `alert`, the form for a mark starts with that alert's period."""
    parts, _ = allow(request, "read")
    own, now, desk = parts.context.grid.span(line, span), parts.context.now(), parts.desk
    with parts.context.database.reading() as connection:
        sensors = desk.sensors_on(connection, own)
        measured = desk.measured_ice(connection, sensors["id"].to_list(), now - span_chart.PAST_S)
        marked = alerts.find(connection, alert) if alert else None
        return page(
            "span.html",
            **_common(request, connection),
            span=desk.scene(connection).of(own),
            chart=span_chart.draw_chart(desk.hours(connection, own), measured, now),
            sensors=sensors.to_dicts(),
            **_readings(connection, sensors, now),
            **_records(parts, connection, own, sensors),
            start=marked.started_at if marked else now - HOUR,
            end=(marked and marked.ended_at) or now,
            now=now,
        )


@router.get("/alerts")
def alert_list(request: Request, show: str = "", after: After = 0) -> Response:
    """The alerts that are open or not yet acknowledged, or with ``show=all`` every one."""
    parts, _ = allow(request, "read")
    query = sa.select(schema.alerts)
    with parts.context.database.reading() as connection:
        if show == "all":
            rows, following = newest_first(connection, query, after, _ROWS)
        else:
            query = query.where(_NEEDS_THE_DESK).order_by(*_BY_URGENCY).offset(after)
            found = connection.execute(query.limit(_ROWS + 1)).all()
            rows, following = found[:_ROWS], after + _ROWS if found[_ROWS:] else None
        return page(
            "alerts.html",
            **_common(request, connection),
            alerts=list(map(alerts.public, rows)),
            show=show,
            following=following,
        )


def _common(request: Request, connection: sa.Connection) -> dict[str, Any]:
    parts, caller = allow(request, "read")
    waiting = sa.select(sa.func.count()).where(alerts.IS_WAITING)
    return {
        "status": parts.desk.status(connection),
        "caller": caller,
        "may_operate": may(caller, "operate"),
        "unacknowledged": connection.scalar(waiting),
        "here": request.url.path + f"?{request.url.query}" * bool(request.url.query),
        "speed": parts.context.settings.clock.speed,
    }


def _readings(connection: sa.Connection, sensors: pl.DataFrame, now: float) -> dict[str, Any]:
    rows = []
    for sensor in sensors.head(_READINGS).iter_rows(named=True):
        last = readings.latest(connection, sensor["id"], now + HOUR, _READINGS)
        rows += [
            {"time": row.time, "sensor": sensor, "content": content}
            for row, content in zip(last, readings.content_of(last), strict=True)
        ]
    rows = sorted(rows, key=lambda row: -row["time"])[:_READINGS]
    given = set(itertools.chain.from_iterable(row["content"] for row in rows))
    columns = [
        (name, quantity.stem.replace("_", " ").capitalize(), quantity.unit)
        for name, quantity in QUANTITIES.items()
        if name in given
    ]
    return {"readings": rows, "columns": columns[:_MOST_COLUMNS]}


def _records(
    parts: Parts, connection: sa.Connection, span: Span, sensors: pl.DataFrame
) -> dict[str, Any]:
    ids, taken, raised, made = (
        sensors["id"].to_list(),
        schema.pictures.c,
        schema.alerts.c,
        schema.marks.c,
    )
    seen = pictures.LISTED.where(taken.sensor.in_(ids), taken.time <= parts.context.now() + HOUR)
    subjects = [f"{source} {sensor}" for sensor in ids for source in ("sensor", "camera")]
    here = raised.subject.in_(subjects) | ((raised.line == span.line) & (raised.span == span.span))
    sites = parts.context.grid.spans.filter(line=span.line, span=span.span)["site", "to_site"].row(
        0
    )
    covers = (
        (made.span == span.span)
        | made.site.in_(sites)
        | (made.span.is_(None) & made.site.is_(None))
    )
    found = newest_first(connection, sa.select(schema.alerts).where(here), 0, _READINGS)[0]
    return {
        "picture": connection.execute(seen.order_by(taken.time.desc()).limit(1)).first(),
        "alerts": list(map(alerts.public, found)),
        "marks": newest_first(
            connection, marks.IN_FORCE.where(made.line == span.line, covers), 0, _READINGS
        )[0],
    }
