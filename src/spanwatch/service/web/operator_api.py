"""Routes for what operators and administrators do: alerts, marks, de-icings and tokens."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, Literal

import anyio.to_thread
import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from spanwatch.service import operating
from spanwatch.service.export import Source, export
from spanwatch.service.store import alerts, marks, schema, tokens
from spanwatch.service.times import Moment
from spanwatch.service.web import shapes
from spanwatch.service.web.asking import (
    PAGE_ROWS,
    After,
    Filter,
    Id,
    Limit,
    allow,
    newest_first,
    paged,
)
from spanwatch.service.web.rendering import as_json
from spanwatch.service.web.shapes import shaped

router = APIRouter(prefix="/api")


@router.get("/alerts", tags=["Alerts"], response_model=list[shapes.Alert])
def list_alerts(
    request: Request,
    open: bool | None = None,
    acknowledged: bool | None = None,
    kind: alerts.Kind | None = None,
    line: Filter = None,
    after: After = 0,
    limit: Limit = PAGE_ROWS,
) -> Response:
    """List alerts, the last raised first."""
    parts, _ = allow(request, "read")
    columns, query = schema.alerts.c, sa.select(schema.alerts)
    for wanted, holds in (open, alerts.IS_OPEN), (acknowledged, ~alerts.IS_WAITING):
        query = query if wanted is None else query.where(holds if wanted else ~holds)
    query = query.where(columns.kind == kind) if kind else query
    query = query.where(columns.line == parts.context.grid.line_named(line)) if line else query
    with parts.context.database.reading() as connection:
        rows, last = newest_first(connection, query, after, limit)
    return paged(request, list(map(alerts.public, rows)), last)


@router.get("/alerts/{alert}", tags=["Alerts"], response_model=shapes.AlertRecord)
def get_alert(request: Request, alert: Id) -> Response:
    """Return an alert with its history."""
    parts, _ = allow(request, "read")
    with parts.context.database.reading() as connection:
        found = alerts.public(alerts.find(connection, alert))
        return as_json(found | {"history": alerts.history(connection, alert)})


@router.post("/alerts/{alert}/acknowledge", tags=["Alerts"], response_model=shapes.Alert)
def acknowledge(
    request: Request, alert: Id, said: operating.Acknowledgement | None = None
) -> Response:
    """Record that the token's holder has taken an alert up."""
    parts, caller = allow(request, "operate")
    with parts.context.ledger() as ledger:
        row = ledger.acknowledge(alert, caller.name, said.note if said else None)
    return as_json(alerts.public(row))


@router.post("/marks", tags=["Marks"], response_model=shapes.Mark)
def post_mark(request: Request, asked: operating.NewMark) -> Response:
    """Say what really happened: whether it galloped, the true level, or both."""
    parts, caller = allow(request, "operate")
    return as_json(shaped(shapes.Mark, operating.mark(parts.context, asked, caller.name)._asdict()))


@router.get("/marks", tags=["Marks"], response_model=list[shapes.Mark])
def list_marks(request: Request, after: After = 0, limit: Limit = PAGE_ROWS) -> Response:
    """List marks, the latest first, with those that were withdrawn."""
    return _listed(request, schema.marks, shapes.Mark, after, limit)


@router.get(
    "/marks/export",
    tags=["Marks"],
    response_class=FileResponse,
    responses={200: {"content": {"*/*": {}}}},
)
async def export_marks(
    request: Request,
    format: Literal["csv", "parquet", "xlsx", "zip"] = "csv",
    source: Source | None = None,
    since: Moment | None = None,
) -> Response:
    """Return a table for `galloping train`, `galloping update` and `health train`.

    A `zip` has the pictures too. Rows that no mark covers have empty labels.
    """
    parts, _ = allow(request, "read")
    out = Path(scratch := tempfile.mkdtemp(), f"marks.{format}")
    try:
        await anyio.to_thread.run_sync(
            export,
            parts.context,
            out,
            source,
            since.timestamp() if since else 0,
            limiter=parts.heavy,
        )
    except BaseException:
        shutil.rmtree(scratch)
        raise
    return FileResponse(out, filename=out.name, background=BackgroundTask(shutil.rmtree, scratch))


@router.delete("/marks/{mark:int}", tags=["Marks"], response_model=shapes.Mark)
def withdraw_mark(request: Request, mark: Id) -> Response:
    """Take a mark out of use. It stays on record."""
    parts, caller = allow(request, "operate")
    with parts.context.database.writing() as connection:
        row = marks.withdraw(connection, mark, caller.name, parts.context.now())
    return as_json(shaped(shapes.Mark, row._asdict()))


@router.post("/de-icings", tags=["Marks"], response_model=shapes.DeIcing)
def post_de_icing(request: Request, asked: operating.NewDeIcing) -> Response:
    """Record a de-icing, from which the outlook starts again."""
    parts, caller = allow(request, "operate")
    row = operating.de_ice(parts.context, asked, caller.name)
    return as_json(shaped(shapes.DeIcing, row._asdict()))


@router.get("/de-icings", tags=["Marks"], response_model=list[shapes.DeIcing])
def list_de_icings(request: Request, after: After = 0, limit: Limit = PAGE_ROWS) -> Response:
    """List de-icings, the latest first."""
    return _listed(request, schema.de_icings, shapes.DeIcing, after, limit)


@router.post("/tokens", tags=["Tokens"], response_model=shapes.Token)
def post_token(request: Request, asked: operating.NewToken) -> Response:
    """Make a token. This answer is the only place where it is ever shown."""
    parts, _ = allow(request, "admin")
    row, secret = operating.make_token(parts.context, asked)
    return as_json(_token(row) | {"token": secret})


@router.get("/tokens", tags=["Tokens"], response_model=list[shapes.Token])
def list_tokens(request: Request, after: After = 0, limit: Limit = PAGE_ROWS) -> Response:
    """List tokens, the latest first."""
    parts, _ = allow(request, "admin")
    with parts.context.database.reading() as connection:
        rows, last = newest_first(connection, sa.select(schema.tokens), after, limit)
    return paged(request, list(map(_token, rows)), last)


@router.delete("/tokens/{token}", tags=["Tokens"], response_model=shapes.Token)
def revoke_token(request: Request, token: Id) -> Response:
    """End a token at once, and its sign-ins with it."""
    parts, _ = allow(request, "admin")
    with parts.context.database.writing() as connection:
        return as_json(_token(tokens.revoke(connection, token)))


def _listed(
    request: Request,
    table: sa.Table,
    shape: type[shapes.Mark | shapes.DeIcing],
    after: int,
    limit: int,
) -> Response:
    parts, _ = allow(request, "read")
    with parts.context.database.reading() as connection:
        rows, last = newest_first(connection, sa.select(table), after, limit)
    return paged(request, [shaped(shape, row._asdict()) for row in rows], last)


def _token(row: sa.Row[Any]) -> dict[str, Any]:
    sites = list(row.sites.values()) or [operating.EVERY_SITE] * (row.role == "post")
    return shaped(shapes.Token, row._asdict()) | {"sites": sites}
