"""Routes for what comes from the field: readings, pictures and forecasts."""

import math
from typing import Annotated, Any

import anyio.to_thread
import sqlalchemy as sa
from fastapi import APIRouter, Query, Request, Response

from spanwatch.errors import InputError
from spanwatch.quantities import QUANTITIES
from spanwatch.service import forecasts
from spanwatch.service.errors import NotAllowedError
from spanwatch.service.intake import PLAIN_ROWS, Receipt, open_upload
from spanwatch.service.operating import Name
from spanwatch.service.store import pictures, readings
from spanwatch.service.store.schema import sensors
from spanwatch.service.times import LATEST, Moment, stamp
from spanwatch.service.web import metrics, shapes
from spanwatch.service.web.asking import (
    PAGE_ROWS,
    After,
    Filter,
    Id,
    Limit,
    Reading,
    allow,
    newest_first,
    paged,
    takes_a_file,
    upload,
)
from spanwatch.service.web.rendering import as_json
from spanwatch.service.web.shapes import shaped

_SMALL_BYTES = 1 << 20
_ROWS = {"type": "array", "items": PLAIN_ROWS.json_schema()["$defs"]["Reading"]}
_CURSOR = r"^\d{1,9}_\d{1,10}(\.\d{1,20})?(e-\d\d)?_-?\d{1,19}$"
_RANGES = {name: each.valid for name, each in QUANTITIES.items() if math.isfinite(each.valid[0])}

router = APIRouter(prefix="/api")


@router.post(
    "/readings", tags=["Readings"], response_model=Receipt, openapi_extra=takes_a_file(_ROWS)
)
async def post_readings(request: Request, how: Annotated[Reading, Query()]) -> Response:
    """Store a JSON list of rows, or a file. The answer comes once all are on the disk."""
    parts, caller = allow(request, "post")
    given = await upload(request)
    is_light = len(given.content) < _SMALL_BYTES and given.content.startswith(b"[")
    receipt = await anyio.to_thread.run_sync(
        parts.intake.readings,
        given,
        caller,
        how.options(),
        limiter=None if is_light else parts.heavy,
    )
    metrics.READINGS.inc(receipt.stored)
    return as_json(receipt)


@router.get("/readings", tags=["Readings"], response_model=list[shapes.StoredReading])
def list_readings(
    request: Request,
    site: Filter = None,
    line: Filter = None,
    wire: Filter = None,
    start: Moment | None = None,
    end: Moment | None = None,
    after: Annotated[str | None, Query(pattern=_CURSOR)] = None,
    limit: Limit = PAGE_ROWS,
) -> Response:
    """List readings by sensor and then by time. The `Link` header leads to the next page."""
    parts, _ = allow(request, "read")
    among = readings.sensors_named(line, site, wire)
    period = start.timestamp() if start else 0, (end or LATEST).timestamp()
    with parts.context.database.reading() as connection:
        found = readings.page(connection, among, period, _cursor(after), limit + 1)
        rows, own = found[:limit], sensors.c.id.in_({row.sensor for row in found})
        named = sa.select(sensors.c.id, sensors.c.line, sensors.c.site, sensors.c.wire).where(own)
        keys = {s: {"line": a, "site": b, "wire": c} for s, a, b, c in connection.execute(named)}
    listed = [
        {"time": stamp(row.time), **keys[row.sensor], **values}
        | {"flags": flags_of(values, row.conflicts)}
        for row, values in zip(rows, readings.content_of(rows), strict=True)
    ]
    return paged(request, listed, "_".join(map(str, rows[-1][:3])) if found[limit:] else None)


@router.post(
    "/pictures", tags=["Pictures"], response_model=shapes.Picture, openapi_extra=takes_a_file()
)
async def post_picture(
    request: Request, site: Name, time: Moment, line: Filter = None, wire: Filter = None
) -> Response:
    """Store a picture that was taken at a tower."""
    parts, caller = allow(request, "post")
    content = (await upload(request)).content
    row = await anyio.to_thread.run_sync(
        parts.intake.picture, content, (line, site, wire), time.timestamp(), caller,
        limiter=parts.heavy,
    )  # fmt: skip
    return as_json(shaped(shapes.Picture, row._asdict()))


@router.get("/pictures", tags=["Pictures"], response_model=list[shapes.Picture])
def list_pictures(
    request: Request,
    site: Filter = None,
    line: Filter = None,
    after: After = 0,
    limit: Limit = PAGE_ROWS,
) -> Response:
    """List pictures, the last received first."""
    parts, _ = allow(request, "read")
    among = readings.sensors_named(line, site).whereclause
    query = pictures.LISTED if among is None else pictures.LISTED.where(among)
    with parts.context.database.reading() as connection:
        rows, last = newest_first(connection, query, after, limit)
    return paged(request, [shaped(shapes.Picture, row._asdict()) for row in rows], last)


@router.get(
    "/pictures/{picture}",
    tags=["Pictures"],
    response_class=Response,
    responses={200: {"content": {"image/*": {}}}},
)
def get_picture(request: Request, picture: Id, small: bool = False) -> Response:
    """Return a picture as it was posted, or a small JPEG of it."""
    parts, _ = allow(request, "read")
    with parts.context.database.reading() as connection:
        content, media_type = pictures.content(connection, picture, small=small)
    return Response(content, media_type=media_type)


@router.post(
    "/forecasts",
    tags=["Forecasts"],
    response_model=shapes.Forecast,
    openapi_extra=takes_a_file({"type": "array", "items": {"type": "object"}}),
)
async def post_forecast(request: Request, how: Annotated[Reading, Query()]) -> Response:
    """Store weather in any format that `outlook` reads. It replaces the same places and hours."""
    parts, caller = allow(request, "post")
    if caller.towers:
        raise NotAllowedError("A token for named sites may not post forecasts.")
    given, context = await upload(request), parts.context
    row = await anyio.to_thread.run_sync(
        lambda: forecasts.store_forecast(context, open_upload(context, given, how.options())),
        limiter=parts.heavy,
    )
    return as_json(shaped(shapes.Forecast, row._asdict()))


@router.get("/forecasts", tags=["Forecasts"], response_model=list[shapes.Forecast])
def list_forecasts(request: Request, after: After = 0, limit: Limit = PAGE_ROWS) -> Response:
    """List the forecasts that were posted or fetched, the latest first."""
    parts, _ = allow(request, "read")
    with parts.context.database.reading() as connection:
        rows, last = newest_first(connection, forecasts.LISTED, after, limit)
    return paged(request, [shaped(shapes.Forecast, row._asdict()) for row in rows], last)


def flags_of(values: dict[str, Any], conflicts: bool) -> str | None:
    """Return what can be told of one stored reading by itself."""
    found = [
        f"{name} out of range"
        for name, value in values.items()
        if (valid := _RANGES.get(name))
        and type(value) is float
        and not valid[0] <= value <= valid[1]
    ]
    return "; ".join(found + ["conflicting row"] * bool(conflicts)) or None


def _cursor(after: str | None) -> readings.Cursor | None:
    if after is None:
        return None
    sensor, time, digest = after.split("_")
    if abs(int(digest)) >= 2**63:
        raise InputError("after: take it from a Link header.")
    return readings.Cursor(int(sensor), float(time), int(digest))
