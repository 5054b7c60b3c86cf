"""What the dashboard's forms post: signing in and out, acknowledging, marking and de-icing."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from spanwatch.errors import InputError
from spanwatch.service import operating
from spanwatch.service.store import marks, tokens
from spanwatch.service.store.sensors import retire
from spanwatch.service.web.asking import Id, Parts, allow, in_words, may
from spanwatch.service.web.guard import COOKIE, SIGN_IN, refuse_other_sites
from spanwatch.service.web.rendering import page

_OWN_PAGE = re.compile(r"/(span|alerts|docs)?(\?[!-~]*)?(#\w+)?")
_TIMES = ("start", "end", "time")

router = APIRouter(include_in_schema=False)


async def _fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=20) as form:
        return {name: value for name, value in form.items() if value and isinstance(value, str)}


Fields = Annotated[dict[str, str], Depends(_fields)]


@router.get(SIGN_IN)
def sign_in_page(next: str = "/") -> Response:
    """Ask for a token."""
    return page("sign_in.html", next=next, why=None)


@router.post(SIGN_IN)
async def sign_in(request: Request, fields: Fields) -> Response:
    """Exchange a token for a cookie that scripts cannot read."""
    parts: Parts = request.app.state.parts
    refuse_other_sites(request)
    caller = await parts.gate.bearer(request, fields.get("token", "").strip())
    if caller is None or not may(caller, "read"):
        why = "That token can only post." if caller else "That token is not valid."
        return page("sign_in.html", 401, next=fields.get("next", "/"), why=why)

    def start() -> str:
        with parts.context.database.writing() as connection:
            return tokens.sign_in(connection, caller, parts.gate.first_token)

    answer = _back(fields)
    answer.set_cookie(
        COOKIE,
        await run_in_threadpool(start),
        max_age=tokens.SIGN_IN_S,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return answer


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    """End this browser's sign-in."""
    parts, _ = allow(request, "read")
    with parts.context.database.writing() as connection:
        tokens.sign_out(connection, request.cookies.get(COOKIE, ""), parts.gate.first_token)
    answer = RedirectResponse(SIGN_IN, 303)
    answer.delete_cookie(COOKIE)
    return answer


@router.post("/alerts/{alert}/acknowledge")
def acknowledge(request: Request, alert: Id, fields: Fields) -> Response:
    """Take an alert up."""
    parts, caller = allow(request, "operate")
    with parts.context.ledger() as ledger:
        ledger.acknowledge(alert, caller.name, None)
    return _back(fields)


@router.post("/sensors/{sensor}/retire")
def retire_sensor(request: Request, sensor: Id, fields: Fields) -> Response:
    """Leave a sensor out until it is sound again."""
    parts, caller = allow(request, "operate")
    with parts.context.ledger() as ledger:
        retire(ledger, sensor, caller.name)
    return _back(fields)


@router.post("/marks")
def mark(request: Request, fields: Fields) -> Response:
    """Say what really happened."""
    parts, caller = allow(request, "operate")
    operating.mark(parts.context, _filled(operating.NewMark, fields), caller.name)
    return _back(fields)


@router.post("/marks/{mark}/withdraw")
def withdraw(request: Request, mark: Id, fields: Fields) -> Response:
    """Take a mark back."""
    parts, caller = allow(request, "operate")
    with parts.context.database.writing() as connection:
        marks.withdraw(connection, mark, caller.name, parts.context.now())
    return _back(fields)


@router.post("/de-icings")
def de_ice(request: Request, fields: Fields) -> Response:
    """Record a de-icing."""
    parts, caller = allow(request, "operate")
    operating.de_ice(parts.context, _filled(operating.NewDeIcing, fields), caller.name)
    return _back(fields)


def _filled[Asked: BaseModel](asked: type[Asked], fields: dict[str, str]) -> Asked:
    """The forms' times are in UTC, and say so beside each."""
    given: dict[str, Any] = {
        name: value + "Z" * (name in _TIMES) for name, value in fields.items() if name != "next"
    }
    try:
        return asked.model_validate(given)
    except ValidationError as error:
        raise InputError(in_words(error.errors())) from None


def _back(fields: dict[str, str]) -> Response:
    """Go only to a page of ours, whatever the form says."""
    wanted = fields.get("next", "/")
    return RedirectResponse(wanted if _OWN_PAGE.fullmatch(wanted) else "/", 303)
