"""Puts the routes together behind the guard."""

from importlib.metadata import version
from typing import Any

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from spanwatch.errors import SpanwatchError
from spanwatch.service.context import Context
from spanwatch.service.desk import Desk
from spanwatch.service.errors import NotAllowedError, NotFoundError, TooLargeError
from spanwatch.service.intake import Intake
from spanwatch.service.web import (
    desk_api,
    field_api,
    forms,
    operator_api,
    pages,
    scoring_api,
    shapes,
)
from spanwatch.service.web.asking import Parts, in_words
from spanwatch.service.web.guard import Gate, Guard
from spanwatch.service.web.rendering import refusal

_HEAVY_JOBS = 2
_STATUSES: dict[type, int] = {NotAllowedError: 403, NotFoundError: 404, TooLargeError: 413}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": shapes.Refusal, "description": meaning}
    for status, meaning in {
        400: "The body cannot be parsed",
        401: "No valid token",
        403: "The token may not do this",
        404: "Nothing has that name",
        413: "Past a limit of size",
        422: "Bad input; nothing was stored",
        429: "Past the rate limit",
        503: "The database is out of reach or full; send it again",
    }.items()
}


def create_app(context: Context, first_token: str = "") -> FastAPI:
    """Return the ASGI application. It assesses nothing by itself; that is the watcher's job."""
    app: FastAPI = FastAPIOffline(
        title="spanwatch",
        version=version("spanwatch"),
        description="Live readings, span states and alerts. Null is unknown, never clear.",
        redoc_url=None,
        responses=_REFUSALS,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
    )
    gate = Gate(context, first_token)
    app.state.parts = Parts(
        context, Intake(context), Desk(context), gate, anyio.CapacityLimiter(_HEAVY_JOBS)
    )
    for module in field_api, desk_api, operator_api, scoring_api, pages, forms:
        app.include_router(module.router)
    for expected in SpanwatchError, RequestValidationError, HTTPException:
        app.add_exception_handler(expected, _refused)
    app.add_middleware(Guard, gate=gate)
    describe = app.openapi

    def with_the_token() -> dict[str, Any]:
        described = describe()
        described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return described | {"security": [{"token": []}]}

    app.openapi = with_the_token  # type: ignore[method-assign]
    return app


async def _refused(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        return refusal(request, 422, in_words(error.errors()))
    return refusal(request, _STATUSES.get(type(error), 422), str(error))
